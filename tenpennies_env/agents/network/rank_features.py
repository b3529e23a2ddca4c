"""The features of each rank. `feature_names` says what they mean."""

import numpy as np

from tenpennies_env.agents.network.choices import RANK_ROWS
from tenpennies_env.agents.network.fixed_point import ONE, fixed, flag
from tenpennies_env.core.observation.hand_measures import wilds_in
from tenpennies_env.core.observation.layout import View
from tenpennies_env.core.observation.reading import (
    round_of,
    top_discard,
)
from tenpennies_env.core.rules.cards import (
    CARDS,
    COPIES_IN_DECK,
    NO_CARD,
    RANK_POINTS,
    SUIT_COUNT,
    SUITS,
)
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SIZE,
    IS_WILD_RANK,
    SMALLEST_SET,
    WILD_LIMIT,
)
from tenpennies_env.core.rules.options import MAX_PLAYERS
from tenpennies_env.core.rules.state import Bytes
from tenpennies_env.core.runtime.compiling import compiled, inlined
from tenpennies_env.core.runtime.intrinsics import clear, copy_to

# Counts of each card, in rows that have room for four jokers' suits.
_HELD, _HIDDEN, DRAWABLE, _PLACES, _IN_PILE, SEEN = range(6)
COUNTS = (6, 64)
_COPIES = COPIES_IN_DECK.astype(np.int8)
_MANY = 64
_ALL = 0x01010101
_POINTS_FIGURE = (RANK_POINTS / 20 * ONE).astype(np.int8)
_SHARE = (np.arange(MAX_PLAYERS) / np.arange(MAX_PLAYERS).clip(1)[:, None] * ONE).astype(np.int64)


@compiled
def count_cards(view: View, counts: Bytes) -> int:
    """Fill `counts[figure, card]`, and return how many cards may be in the stock."""
    clear(counts)
    hidden, drawable, places = counts[_HIDDEN], counts[DRAWABLE], counts[_PLACES]
    copy_to(counts[_HELD], view.hand)
    copy_to(counts[_IN_PILE], view.discards)
    copy_to(places, view.open_places)
    decks, reshuffled, pool = view.decks, view.reshuffles_used > 0, 0
    seen = counts[SEEN]
    copy_to(seen, view.hand)
    for seat in range(1, view.players):
        for card in range(CARDS):
            seen[card] = min(seen[card] + view.known[seat, card], _MANY)
    for card in range(CARDS):
        left = decks * _COPIES[card] - seen[card] - view.discards[card] - view.laid[card]
        hidden[card] = max(0, left)
        drawable[card] = min(hidden[card], view.recycled[card] if reshuffled else _MANY)
        pool += drawable[card]
    return max(1, pool)


@compiled
def describe_ranks(view: View, counts: Bytes, pool: int, ranks: Bytes) -> None:
    round_number, offer = round_of(view), top_discard(view)
    size = SMALLEST_SET if view.down[0] else CONTRACT_SIZE[round_number]
    spare_wilds = min(wilds_in(view.hand, round_number), WILD_LIMIT[round_number])
    per_deck, per_draw = 0.5 / view.decks, 10 / pool
    for rank in range(RANK_ROWS):
        is_wild = IS_WILD_RANK[round_number, rank]
        copies, hidden = _suits(counts[_HELD], rank), _suits(counts[_HIDDEN], rank)
        drawable = _suits(counts[DRAWABLE], rank)
        places = 0 if is_wild else _suits(counts[_PLACES], rank)
        is_wanted = _ALL if is_wild else _ALL - _above(copies, 0)
        has_room = _above(places, copies)

        held, suits = _sum(copies), _sum(_above(copies, 0))
        live_suits = _sum(is_wanted & _above(hidden, 0))
        length = held if is_wild else suits
        short = 0 if is_wild else max(0, size - suits - spare_wilds)

        row = ranks[rank]
        for level in range(4):
            row[level] = flag(length > level)
        row[4] = _halves(held - length)
        row[5] = flag(_sum(_above(copies, _ALL)) > 1)
        row[6] = _POINTS_FIGURE[rank]
        row[7] = flag(is_wild)
        row[8] = live_suits * ONE // 4
        row[9] = fixed(_sum(_only(hidden, is_wanted)) * per_deck)
        row[10] = fixed(_sum(_only(drawable, is_wanted)) * per_draw)
        row[11] = fixed(_sum(_suits(counts[_IN_PILE], rank)) * per_deck)
        row[12] = _halves(_sum(places))
        row[13] = _halves(_sum(_only(copies, has_room) + _only(places, _ALL - has_room)))
        row[14] = fixed(_sum(_only(drawable, has_room)) * per_draw)
        row[15] = fixed(_sum(hidden - drawable) * per_deck)
        row[16] = short * ONE // 3
        row[17] = flag((short == 0) & (suits > 0) & (not is_wild))
        row[18] = flag(short == 1)
        row[19] = flag(suits + live_suits + WILD_LIMIT[round_number] >= size)
        row[20] = row[21] = row[22] = 0
        row[23] = flag(view.second_discard[0] == rank + 1)
    if offer != NO_CARD:
        row, is_wild = ranks[offer // SUITS], IS_WILD_RANK[round_number, offer // SUITS]
        row[20] = ONE
        row[21] = flag(view.hand[offer] == 0)
        row[22] = flag(not is_wild and view.open_places[offer] > view.hand[offer])


@compiled
def describe_interest(view: View, scratch: Bytes, ranks: Bytes) -> None:
    """Who has bought and who has discarded each rank."""
    right = view.players - 1
    for rank in range(RANK_ROWS):
        ranks[rank, 30] = ranks[rank, 31] = 0
    for seat in range(view.players):
        copy_to(scratch, view.known[seat])
        is_rival, is_collecting = seat > 0, (seat > 0) & (view.down[seat] == 0)
        for rank in range(RANK_ROWS):
            row = ranks[rank]
            bought = _halves(2 * _sum(_suits(scratch, rank)))
            discarded = _halves(SUIT_COUNT[np.uint8(view.discarded[seat, rank])])
            if seat < 2:
                row[24 + 2 * seat], row[25 + 2 * seat] = bought, discarded
            row[28], row[29] = bought, discarded  # the last seat's stay
            row[30] = max(row[30], bought * is_collecting)
            row[31] += is_rival & (discarded > 0)
    for rank in range(RANK_ROWS):
        ranks[rank, 31] = _SHARE[right, np.uint8(ranks[rank, 31])]


@inlined
def _suits(counts: Bytes, rank: int) -> int:
    """A rank's four counts as the four bytes of one number, to work on them all at once."""
    packed = 0
    for suit in range(SUITS):
        packed |= int(np.int64(np.uint8(counts[np.uint64(SUITS * rank + suit)]))) << 8 * suit
    return packed


@inlined
def _above(suits: int, others: int) -> int:
    """1 in each byte in which the first count is the greater."""
    return (suits + 127 * _ALL - others) >> 7 & _ALL


@inlined
def _only(suits: int, chosen: int) -> int:
    return suits & 255 * chosen


@inlined
def _sum(suits: int) -> int:
    return suits * _ALL >> 24 & 255


@inlined
def _halves(count: int) -> int:
    return min(127, count * (ONE // 2))
