"""What the page asks of the person who is to act, and the advice that it can give."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from tenpennies_env.agents.search.advice import (
    adviser,
    chances_after,
    cost_between,
    likeliest_moves,
)
from tenpennies_env.core.game import Game
from tenpennies_env.core.rules.actions import (
    BUY,
    DISCARD,
    DRAW,
    LAY_OFF,
    MELD,
    action_id,
    action_name,
    meld_cards,
)
from tenpennies_env.core.rules.cards import CARD_NAMES, RANK_LABELS, SUITS, card_id
from tenpennies_env.core.rules.contracts import contract_name, is_wild_in
from tenpennies_env.core.view.fields import is_down, sets_that_take
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.records.view import View
from tenpennies_env.render.scene import Phrase
from tenpennies_env.web.selection import plan_for, why_not
from tenpennies_env.web.table_json import Json, move_json, phrase_json

# How much an offered card has to do with the hand. The page can pass the dull ones unasked.
UNRELATED, MATCHES, HELPS = range(3)
_WORLDS_FOR_A_HINT = 256


def decision_json(view: View) -> Json | None:
    legal = [action_id(move) for move in view.moves]
    if not legal:
        return None
    if BUY in legal:
        return {
            "kind": "draw" if DRAW in legal else "pass",
            "prompt": phrase_json(_offer_prompt(view, DRAW in legal)),
            "interest": _interest(view),
            "lays": [],
        }
    ranks = sorted({meld_cards(action)[0] // SUITS for action in legal if MELD <= action < LAY_OFF})
    lays = [view.parse(f"meld {RANK_LABELS[rank]}") for rank in ranks]
    lays += [action for action in legal if LAY_OFF <= action < DISCARD]
    return {
        "kind": "play",
        "prompt": [_play_prompt(view, bool(lays))],
        "lays": [_move(action, view) for action in lays],
    }


def hint_json(view: View) -> Json:
    """The legend's few likeliest moves, with what each costs beside its first."""
    if not view.moves:
        raise BadValueError("a hint is for your own decisions")
    _, (win_chance,) = adviser().assess([view.obs["observation"]], [view.obs["action_mask"]])
    moves = [move for move, _ in likeliest_moves(view.obs, least=0)]
    chances = chances_after(view.obs, moves, _WORLDS_FOR_A_HINT, seed=0)
    costs = [cost_between(chances[0], each) for each in chances]
    return {
        "moves": [
            _move(move, view) | {"cost": round(cost.mean, 3) if cost.is_clear else 0}
            for move, cost in zip(moves, costs, strict=True)
        ],
        "winChance": float(win_chance),
    }


def plan_json(game: Game, view: View, selected: Any, melds: bool) -> Json:
    """The moves for some selected cards. With a `warning`, the person must see them first."""
    if not isinstance(selected, list) or Counter(map(str, selected)) - Counter(view.hand):
        raise BadValueError("select cards from your hand")
    cards = [card_id(name) for name in selected]
    plan = plan_for(game, view, cards, melds)
    warning = None
    if plan.unselected:
        warning = "The rules fill a set with your costliest wilds, so this would be laid:"
    # The page has marked the set for the first move only.
    elif any(len(sets_that_take(*lay)) > 1 for lay in _lay_offs(plan.moves[1:])):
        warning = "A card goes to the oldest set that takes it, so this would be laid:"
    remark, is_half_down = None, not is_down(plan.view, view.observer)
    if left := sorted(plan.left.elements()):
        reason = why_not(plan.view, left, melds=is_half_down)
        remark = phrase_json(("Not laid:", *left, f"({reason})"))
        # What is left over may have been meant as a set, or as the contract's second.
        if not warning and (is_half_down or not melds):
            warning = f"Not all of these can be laid: {reason}. This would be laid:"
    moves = [_move(action, before) for before, action in plan.moves]
    return {"moves": moves, "warning": warning, "remark": remark}


def _lay_offs(moves: Sequence[tuple[View, int]]) -> list[tuple[View, int]]:
    return [(view, action - LAY_OFF) for view, action in moves if action >= LAY_OFF]


def _move(action: int, view: View) -> Json:
    move: Json = {"move": action_name(action), "phrase": move_json(view, action)}
    if LAY_OFF <= action < DISCARD:
        card = action - LAY_OFF
        first, *others = sets_that_take(view, card)
        move |= {"card": CARD_NAMES[card], "set": first}
        # A hand may have a dozen of these, and most have only one set to go to.
        move["phrase"] = move["phrase"] if others else move["phrase"][:2]
    return move


def _sets_laid(view: View) -> int:
    return sum(laid.owner == view.observer for laid in view.sets)


def _offer_prompt(view: View, is_own_turn: bool) -> Phrase:
    card = card_id(view.discards[-1])
    if is_own_turn:
        return ("Your turn. Draw a card, or pay a penny for", card, "and two more cards.")
    return ("Out of turn, you may pay a penny for", card, "and two more cards.")


def _play_prompt(view: View, can_lay: bool) -> str:
    contract = contract_name(view.round)
    if is_down(view, view.observer):
        if can_lay:
            return "Lay what you like, and then discard to end your turn."
        return "Nothing fits the sets. Select a card, and discard it."
    if _sets_laid(view):
        return "Meld the contract's second set."
    if can_lay:
        return f"You can meld the contract, {contract}. Or keep it, and discard."
    return f"You are collecting {contract}. Select a card that you can spare, and discard it."


def _interest(view: View) -> int:
    card = card_id(view.discards[-1])
    last = next(event for event in reversed(view.events) if event.kind != "pass")
    if last.kind == "discard" and last.seat == view.seat:
        return UNRELATED
    if is_wild_in(view.round, card) or (
        is_down(view, view.observer) and sets_that_take(view, card)
    ):
        return HELPS
    held = {each for each in map(card_id, view.hand) if each // SUITS == card // SUITS}
    return UNRELATED if card in held else min(len(held), HELPS)
