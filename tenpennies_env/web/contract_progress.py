"""How near a hand is to the contract, as the sets that it would lay."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from tenpennies_env.core.rules.cards import SUITS
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SIZE,
    WILD_LIMIT,
    is_wild_in,
    wilds_to_spend,
)

Sets: TypeAlias = list[list[int]]


@functools.lru_cache(maxsize=64)
def nearest_sets(hand: tuple[int, ...], round_number: int, owed: int) -> Sets:
    """The `owed` sets, whole or not, that leave the fewest cards missing and use fewest wilds."""
    naturals = Counter(card for card in hand if not is_wild_in(round_number, card))
    size, limit = int(CONTRACT_SIZE[round_number]), int(WILD_LIMIT[round_number])

    def filled(sets: Sets) -> Sets:
        spare, result = wilds_to_spend(hand, round_number), []
        for cards in sets:
            count = min(limit, max(0, size - len(cards)))
            result.append(cards[:size] + spare[:count])
            del spare[:count]
        return result

    return max(map(filled, _splits(naturals, owed)), key=lambda sets: sum(map(len, sets)))


def _splits(naturals: Counter[int], owed: int) -> Iterator[Sets]:
    """The longest ranks, and then each rank shared between two sets."""
    ranks = sorted({card // SUITS for card in naturals})
    by_rank = [sorted(card for card in naturals if card // SUITS == rank) for rank in ranks]
    longest = sorted(by_rank, key=len, reverse=True)
    yield [*longest, [], []][:owed]
    for cards in longest if owed == 2 else ():
        doubled = [card for card in cards if naturals[card] > 1]
        single = [card for card in cards if naturals[card] == 1]
        yield [sorted(doubled + half) for half in _halves(single)]


def _halves(cards: Sequence[int]) -> Sets:
    return [list(cards[::2]), list(cards[1::2])]
