"""What the page asks of the person who is to act, and the advice that it can give."""

from tenpennies_env.agents.search.advice import (
    adviser,
    chances_after,
    cost_between,
    likeliest_moves,
)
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
from tenpennies_env.core.rules.cards import CARD_NAMES, RANK_LABELS, SUITS, card_id, card_names
from tenpennies_env.core.rules.contracts import contract_name, is_wild_in
from tenpennies_env.core.view.fields import is_down, new_set_size, sets_that_take, wilds_of_meld
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.records.view import View
from tenpennies_env.render.scene import Phrase
from tenpennies_env.web.selection import sets_owed
from tenpennies_env.web.table_json import Json, move_json, nearest_sets, phrase_json

# How much an offered card has to do with the hand. The page always asks about the last kind.
UNRELATED, MATCHES, HELPS = range(3)
_LIKELY_TO_BUY, _LAST_CARDS = 0.2, 8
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
    """The adviser's few likeliest moves, with the first one's chance, and each one's cost."""
    if not view.moves:
        raise BadValueError("a hint is for your own decisions")
    moves = [move for move, _ in likeliest_moves(view.obs, least=0)]
    chances = chances_after(view.obs, moves, _WORLDS_FOR_A_HINT, seed=0)
    costs = [cost_between(chances[0], each) for each in chances]
    return {
        "moves": [
            _move(move, view) | {"cost": cost.mean if cost.is_clear else 0}
            for move, cost in zip(moves, costs, strict=True)
        ],
        "winChance": float(chances[0].mean()),
    }


def _move(action: int, view: View) -> Json:
    move: Json = {"move": action_name(action), "phrase": move_json(view, action)}
    if MELD <= action < LAY_OFF and sets_owed(view) == 2:
        # Half a contract commits the person to the other half, so the page asks for a plan.
        move["cards"] = card_names(meld_cards(action) + wilds_of_meld(view, action))
    if LAY_OFF <= action < DISCARD:
        card = action - LAY_OFF
        first, *others = sets_that_take(view, card)
        move |= {"card": CARD_NAMES[card], "set": first}
        # A hand may have a dozen of these, and most have only one set to go to.
        move["phrase"] = move["phrase"] if others else move["phrase"][:2]
    return move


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
    if any(laid.owner == view.observer for laid in view.sets):
        return "Meld the contract's second set."
    if can_lay:
        return f"You can meld the contract, {contract}. Or keep it, and discard."
    return f"You are collecting {contract}. Select a card that you can spare, and discard it."


def _interest(view: View) -> int:
    card, hand, owed = card_id(view.discards[-1]), tuple(map(card_id, view.hand)), sets_owed(view)
    # With the last of the stock, any buy may end the round.
    is_ending = view.reshuffles_left == 0 and view.stock_size <= _LAST_CARDS
    if is_ending or adviser().probabilities(view.obs)[BUY] >= _LIKELY_TO_BUY:
        return HELPS
    now, then = (sum(map(len, nearest_sets(h, view.round, owed))) for h in (hand, (*hand, card)))
    if now < then == owed * new_set_size(view):
        return HELPS
    last = next(event for event in reversed(view.events) if event.kind != "pass")
    if last.kind == "discard" and last.seat == view.seat:
        return UNRELATED
    if is_wild_in(view.round, card) or (not owed and sets_that_take(view, card)):
        return HELPS
    held = {each for each in hand if each // SUITS == card // SUITS}
    return UNRELATED if card in held else min(len(held), HELPS)
