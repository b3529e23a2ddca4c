"""Cards: their numbers, names and points. A card is `4 * rank + suit`, and the joker is 52."""

import reprlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.exceptions import BadTypeError, BadValueError

RANK_NAMES = "23456789TJQKA"
RANK_LABELS = tuple("10" if name == "T" else name for name in RANK_NAMES)
SUIT_NAMES = "CDHS"
RANKS = 13
SUITS = 4
TWO = 0
ACE = 12
JOKER = 52
JOKER_RANK = JOKER // SUITS
CARDS = 53
NO_CARD = -1

DECK_SIZE = 54
COPIES_IN_DECK = np.array([1] * JOKER + [2])

RANK_POINTS = np.array([20, 5, 5, 5, 5, 5, 5, 5, 10, 10, 10, 10, 20, 50])
POINTS = RANK_POINTS[np.arange(CARDS) // SUITS]

# A group of suits is a bit mask: C=1, D=2, H=4, S=8.
ALL_SUITS = 15
SUIT_COUNT = np.array([suits.bit_count() for suits in range(ALL_SUITS + 1)])

CARD_NAMES = (*(rank + suit for rank in RANK_NAMES for suit in SUIT_NAMES), "JK")
_CARD_BY_NAME = {name: card for card, name in enumerate(CARD_NAMES)} | {"JOKER": JOKER}
# U+FE0F follows a suit that was typed as an emoji.
_SUIT_LETTERS = str.maketrans("♣♦♥♠♧♢♡♤", SUIT_NAMES * 2, "\ufe0f")


def card_name(card: int) -> str:
    """The name of a card number, such as `"3H"`, `"TS"` or `"JK"`."""
    return CARD_NAMES[whole_number("a card", card, 0, JOKER)]


def card_names(cards: Iterable[int]) -> list[str]:
    return [CARD_NAMES[card] for card in cards]


def counts_of(cards: ArrayLike) -> NDArray[np.int64]:
    """How many copies of each card there are."""
    return np.bincount(np.asarray(cards, np.int64), minlength=CARDS)


def counted_cards(counts: ArrayLike) -> list[int]:
    """Each card, as often as `counts` has it."""
    cards: list[int] = np.repeat(np.arange(CARDS), np.asarray(counts)).tolist()
    return cards


def counted_names(counts: ArrayLike) -> list[str]:
    return card_names(counted_cards(counts))


def card_id(name: str) -> int:
    """The number of a card written as `"3H"`, `"10h"`, `"th"`, `"3♥"`, `"JK"` or `"joker"`."""
    if not isinstance(name, str):
        raise BadTypeError(f"a card's name must be text such as '3H', not {reprlib.repr(name)}")
    card = _CARD_BY_NAME.get(name.strip().upper().translate(_SUIT_LETTERS).replace("10", "T"))
    if card is None:
        raise BadValueError(f"{reprlib.repr(name)} is not a card; write them as 3H, TS or JK")
    return card


def cards_of(rank: int, suits: int) -> list[int]:
    """The cards of one rank in a bit mask of suits."""
    return [SUITS * rank + suit for suit in range(SUITS) if suits >> suit & 1]
