"""The features of each rank."""

import numpy as np

from tenpennies_env.agents.network.choices import RANK_ROWS
from tenpennies_env.agents.network.fixed_point import ONE, NamedFigures, figures, fixed, flag
from tenpennies_env.core.observation.hand_measures import wilds_in
from tenpennies_env.core.observation.layout import Obs
from tenpennies_env.core.observation.reading import round_of, top_discard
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
from tenpennies_env.core.runtime.compiling import compiled, inlined, pasted
from tenpennies_env.core.runtime.intrinsics import clear, copy_to

# Counts of each card, in rows that have room for four jokers' suits.
_HELD, _HIDDEN, DRAWABLE, _PLACES, _IN_PILE, SEEN = range(6)
COUNTS = (6, 64)
_COPIES = COPIES_IN_DECK.astype(np.int8)
_MANY = 64
_ALL = 0x01010101
_POINTS_FIGURE = (RANK_POINTS / 20 * ONE).astype(np.int8)
_SHARE = (np.arange(MAX_PLAYERS) / np.arange(MAX_PLAYERS).clip(1)[:, None] * ONE).astype(np.int64)


@pasted
def count_cards(obs: Obs, counts: Bytes) -> int:
    """Fill `counts[figure, card]`, and return how many cards may be in the stock."""
    clear(counts)
    hidden, drawable, places = counts[_HIDDEN], counts[DRAWABLE], counts[_PLACES]
    copy_to(counts[_HELD], obs.hand)
    copy_to(counts[_IN_PILE], obs.discards)
    copy_to(places, obs.open_places)
    decks, reshuffled, pool = obs.decks, obs.reshuffles_used > 0, 0
    seen = counts[SEEN]
    copy_to(seen, obs.hand)
    for seat in range(1, obs.players):
        for card in range(CARDS):
            seen[card] = min(seen[card] + obs.known[seat, card], _MANY)
    for card in range(CARDS):
        left = decks * _COPIES[card] - seen[card] - obs.discards[card] - obs.laid[card]
        hidden[card] = max(0, left)
        drawable[card] = min(hidden[card], obs.recycled[card] if reshuffled else _MANY)
        pool += drawable[card]
    return max(1, pool)


RANK_ROW = figures(
    "length_over:4 duplicates two_doubled points is_wild live_suits wanted_unseen wanted_draws "
    "in_discards open_places layable layable_draws in_other_hands short makes_set one_short "
    "can_make_set on_top top_is_new top_is_layable under_top own_bought own_discarded left_bought "
    "left_discarded right_bought right_discarded most_bought share_discarded"
)


@compiled
def describe_ranks(obs: Obs, counts: Bytes, pool: int, ranks: NamedFigures) -> None:
    round_number, offer = round_of(obs), top_discard(obs)
    size = SMALLEST_SET if obs.down[0] else CONTRACT_SIZE[round_number]
    spare_wilds = min(wilds_in(obs.hand, round_number), WILD_LIMIT[round_number])
    per_deck, per_draw = 0.5 / obs.decks, 10 / pool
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
            row.length_over[level] = flag(length > level)
        row.duplicates = _halves(held - length)
        row.two_doubled = flag(_sum(_above(copies, _ALL)) > 1)
        row.points = _POINTS_FIGURE[rank]
        row.is_wild = flag(is_wild)
        row.live_suits = live_suits * ONE // 4
        row.wanted_unseen = fixed(_sum(_only(hidden, is_wanted)) * per_deck)
        row.wanted_draws = fixed(_sum(_only(drawable, is_wanted)) * per_draw)
        row.in_discards = fixed(_sum(_suits(counts[_IN_PILE], rank)) * per_deck)
        row.open_places = _halves(_sum(places))
        row.layable = _halves(_sum(_only(copies, has_room) + _only(places, _ALL - has_room)))
        row.layable_draws = fixed(_sum(_only(drawable, has_room)) * per_draw)
        row.in_other_hands = fixed(_sum(hidden - drawable) * per_deck)
        row.short = short * ONE // 3
        row.makes_set = flag((short == 0) & (suits > 0) & (not is_wild))
        row.one_short = flag(short == 1)
        row.can_make_set = flag(suits + live_suits + WILD_LIMIT[round_number] >= size)
        row.on_top = row.top_is_new = row.top_is_layable = 0
        row.under_top = flag(obs.second_discard[0] == rank + 1)
    if offer != NO_CARD:
        row, is_wild = ranks[offer // SUITS], IS_WILD_RANK[round_number, offer // SUITS]
        row.on_top = ONE
        row.top_is_new = flag(obs.hand[offer] == 0)
        row.top_is_layable = flag(not is_wild and obs.open_places[offer] > obs.hand[offer])


@pasted
def describe_interest(obs: Obs, scratch: Bytes, ranks: NamedFigures) -> None:
    """Who has bought and who has discarded each rank."""
    right = obs.players - 1
    for rank in range(RANK_ROWS):
        ranks[rank].most_bought = ranks[rank].share_discarded = 0
    for seat in range(obs.players):
        copy_to(scratch, obs.known[seat])
        is_rival, is_collecting = seat > 0, (seat > 0) & (obs.down[seat] == 0)
        for rank in range(RANK_ROWS):
            row = ranks[rank]
            bought = _halves(2 * _sum(_suits(scratch, rank)))
            discarded = _halves(SUIT_COUNT[np.uint8(obs.discarded[seat, rank])])
            if seat == 0:
                row.own_bought, row.own_discarded = bought, discarded
            elif seat == 1:
                row.left_bought, row.left_discarded = bought, discarded
            row.right_bought, row.right_discarded = bought, discarded  # the last seat's stay
            row.most_bought = max(row.most_bought, bought * is_collecting)
            row.share_discarded += is_rival & (discarded > 0)
    for rank in range(RANK_ROWS):
        row = ranks[rank]
        row.share_discarded = _SHARE[right, np.uint8(row.share_discarded)]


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
