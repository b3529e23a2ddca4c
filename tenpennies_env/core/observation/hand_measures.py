"""Rough measures of a hand, given as copies of each card. Networks take them as inputs."""

from tenpennies_env.core.observation.reading import suits_in
from tenpennies_env.core.rules.cards import RANKS, SUIT_COUNT, SUITS
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SIZE,
    IS_WILD_RANK,
    SMALLEST_SET,
    WILD_KINDS,
    WILD_LIMIT,
    WILD_ORDER,
)
from tenpennies_env.core.rules.state import Bytes
from tenpennies_env.core.runtime.compiling import compiled


@compiled
def wilds_in(hand: Bytes, round_number: int) -> int:
    wilds = 0
    for kind in range(WILD_KINDS[round_number]):
        wilds += hand[WILD_ORDER[kind]]
    return wilds


@compiled
def contract_shortfall(hand: Bytes, round_number: int, sets_owed: int) -> int:
    """How many more cards the sets still owed need, if built on the longest ranks."""
    longest = second = 0
    for rank in range(RANKS):
        if not IS_WILD_RANK[round_number, rank]:
            suits = twice = 0
            for card in range(SUITS * rank, SUITS * (rank + 1)):
                suits += hand[card] > 0
                twice += hand[card] > 1
            second = max(second, twice, min(longest, suits))
            longest = max(longest, suits)
    wilds = wilds_in(hand, round_number)
    short = 0
    for index in range(sets_owed):
        gap = max(0, CONTRACT_SIZE[round_number] - (second if index else longest))
        filled = min(gap, wilds, WILD_LIMIT[round_number])
        short += gap - filled
        wilds -= filled
    return short


@compiled
def loose_cards(hand: Bytes, round_number: int, open_places: Bytes) -> int:
    """Natural cards that would be left after laying off, and laying each set that needs no wild."""
    loose = 0
    for rank in range(RANKS):
        if not IS_WILD_RANK[round_number, rank]:
            own_place = SUIT_COUNT[suits_in(hand, rank)] >= SMALLEST_SET
            for card in range(SUITS * rank, SUITS * (rank + 1)):
                loose += max(0, hand[card] - open_places[card] - own_place)
    return loose
