"""The 304 actions: their numbers and names."""

import reprlib

from tenpennies_env.core.rules.cards import (
    ALL_SUITS,
    CARD_NAMES,
    CARDS,
    JOKER,
    RANKS,
    SUITS,
    card_id,
    cards_of,
)
from tenpennies_env.core.runtime.checks import suggestion, whole_number
from tenpennies_env.core.runtime.compiling import python_or_compiled
from tenpennies_env.exceptions import BadTypeError, BadValueError

DRAW = 0
PASS = 1
BUY = 2
MELD = 3
LAY_OFF = MELD + RANKS * ALL_SUITS
DISCARD = LAY_OFF + CARDS
ACTIONS = DISCARD + CARDS

_OFFER_NAMES = ("draw", "pass", "buy")
_SEPARATORS = str.maketrans("_-,", "   ")
_CARD_VERBS = {"lay off": LAY_OFF, "discard": DISCARD}


@python_or_compiled
def meld_action(rank: int, suits: int) -> int:
    return MELD + ALL_SUITS * rank + suits - 1


@python_or_compiled
def meld_parts(action: int) -> tuple[int, int]:
    """The rank of a MELD action, and the bit mask of its suits."""
    return (action - MELD) // ALL_SUITS, (action - MELD) % ALL_SUITS + 1


def meld_cards(action: int) -> list[int]:
    """The natural cards of a MELD action."""
    return cards_of(*meld_parts(action))


def action_name(action: int) -> str:
    """An action in words: `"buy"`, `"meld 7C 7H"`, `"lay off JK"`, `"discard KS"`."""
    action = whole_number("an action", action, 0, ACTIONS - 1)
    if action < MELD:
        return _OFFER_NAMES[action]
    if action < LAY_OFF:
        return " ".join(["meld", *(CARD_NAMES[card] for card in meld_cards(action))])
    if action < DISCARD:
        return f"lay off {CARD_NAMES[action - LAY_OFF]}"
    return f"discard {CARD_NAMES[action - DISCARD]}"


_ACTION_BY_NAME = {action_name(action): action for action in range(ACTIONS)}


def action_id(name: str) -> int:
    """The number of an action in words. A meld names its natural cards only, in any order."""
    if not isinstance(name, str):
        raise BadTypeError(f"an action's name must be text such as 'buy', not {reprlib.repr(name)}")
    if name in _ACTION_BY_NAME:
        return _ACTION_BY_NAME[name]
    # The longest name has five words. Any more stay in one piece, which is no card.
    verb, *words = name.lower().translate(_SEPARATORS).split(maxsplit=8) or [""]
    if verb in ("lay", "layoff"):
        verb, words = "lay off", words[1:] if words[:1] == ["off"] else words
    if verb in _OFFER_NAMES:
        if words:
            raise BadValueError(f"{verb!r} names no card, so {reprlib.repr(name)} is not an action")
        return _OFFER_NAMES.index(verb)
    if verb in _CARD_VERBS:
        if len(words) != 1:
            raise BadValueError(f"{verb!r} takes one card, as in '{verb} KS'")
        return _CARD_VERBS[verb] + card_id(words[0])
    if verb == "meld":
        return _meld_id([card_id(word) for word in words])
    hint = suggestion(verb, [*_OFFER_NAMES, "meld", *_CARD_VERBS])
    raise BadValueError(f"{reprlib.repr(name)} is not an action.{hint}")


def _meld_id(cards: list[int]) -> int:
    if len({card // SUITS for card in cards}) != 1 or JOKER in cards:
        raise BadValueError(
            "a meld names natural cards of one rank, as in 'meld 7C 7H'; wilds fill it up"
        )
    if len(set(cards)) != len(cards):
        raise BadValueError("a set cannot hold two identical cards")
    return meld_action(cards[0] // SUITS, sum(1 << card % SUITS for card in cards))
