"""What the page asks of the person who is to act, and the advice that it can give."""

from tenpennies_env.agents.advice import adviser, likeliest_moves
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
from tenpennies_env.core.rules.cards import RANK_LABELS, SUITS, card_id
from tenpennies_env.core.rules.contracts import contract_name, is_wild_in
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.records.view import View
from tenpennies_env.records.view_fields import is_down, wilds_of_meld
from tenpennies_env.render.scene import Phrase, move_phrase
from tenpennies_env.web.table_json import Json, open_places, phrase_json

# How much an offered card has to do with the hand. The page can pass the dull ones unasked.
UNRELATED, MATCHES, HELPS = range(3)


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
    if not view.moves:
        raise BadValueError("a hint is for your own decisions")
    _, (win_chance,) = adviser().assess([view.obs["observation"]], [view.obs["action_mask"]])
    return {
        "moves": [
            _move(move, view) | {"chance": chance} for move, chance in likeliest_moves(view.obs)
        ],
        "winChance": float(win_chance),
    }


def _move(action: int, view: View) -> Json:
    """A meld's name leaves out its wilds, and its button should not."""
    phrase = move_phrase(action)
    if MELD <= action < LAY_OFF:
        phrase = (*phrase, *wilds_of_meld(view, action))
    return {"move": action_name(action), "phrase": phrase_json(phrase)}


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
    sets = [
        [card_id(name) for name in laid.cards] for laid in view.sets if is_down(view, view.observer)
    ]
    if is_wild_in(view.round, card) or any(card in open_places(s, view.round)[0] for s in sets):
        return HELPS
    held = {each for each in map(card_id, view.hand) if each // SUITS == card // SUITS}
    return UNRELATED if card in held else min(len(held), HELPS)
