"""A network's inputs, derived from an observation: a row for each rank, and one for the table.

Stored models depend on every figure here and in choices.py. A change is a new model format.
"""

from typing import NamedTuple

import numpy as np

from tenpennies_env.agents.network.choices import CHOICES, RANK_ROWS, Choices, list_choices
from tenpennies_env.core.observation.hand_measures import contract_shortfall, loose_cards, wilds_in
from tenpennies_env.core.observation.layout import View, Views, number
from tenpennies_env.core.observation.reading import (
    as_views,
    later_rounds,
    round_of,
    top_discard,
    unseen,
)
from tenpennies_env.core.rules.cards import (
    CARDS,
    COPIES_IN_DECK,
    JOKER,
    NO_CARD,
    POINTS,
    RANK_POINTS,
    SUIT_COUNT,
    SUITS,
)
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SETS,
    CONTRACT_SIZE,
    IS_WILD_RANK,
    ROUNDS,
    SMALLEST_SET,
    WILD_LIMIT,
)
from tenpennies_env.core.rules.options import MAX_PLAYERS
from tenpennies_env.core.rules.scoring import points_of
from tenpennies_env.core.rules.state import OFFER, Bytes, Integers
from tenpennies_env.core.runtime.compiling import compiled, inlined, kernel
from tenpennies_env.core.runtime.intrinsics import clear, copy_to

RANK_FEATURES = 32
TABLE_FEATURES = 96
# Features are fixed-point bytes, a quarter the size of floats: this many steps make 1.0.
ONE = 32

_GAME, _OWN, _OFFER, _LEFT, _RIGHT, _FIELD = 0, 28, 54, 64, 73, 82
_UNLIMITED_AS = 40

# Counts of each card, in rows that have room for four jokers' suits.
_HELD, _HIDDEN, _DRAWABLE, _PLACES, _IN_PILE, _SEEN = range(6)
_COUNTS = (6, 64)
_COPIES = COPIES_IN_DECK.astype(np.int8)
_MANY = 64
_ALL = 0x01010101
_POINTS_FIGURE = (RANK_POINTS / 20 * ONE).astype(np.int8)
_SHARE = (np.arange(MAX_PLAYERS) / np.arange(MAX_PLAYERS).clip(1)[:, None] * ONE).astype(np.int64)


class Encoded(NamedTuple):
    ranks: Bytes
    table: Bytes
    choices: Choices


def empty_encoding(rows: int) -> Encoded:
    return Encoded(
        np.empty((rows, RANK_ROWS, RANK_FEATURES), np.int8),
        np.empty((rows, TABLE_FEATURES), np.int8),
        np.empty((rows, CHOICES), np.int16),
    )


def encode(observations: Bytes, masks: Bytes, rows: Integers | None = None) -> Encoded:
    """Encode checked observations: all of them, or the given rows."""
    rows = np.arange(len(masks)) if rows is None else rows
    encoded = empty_encoding(len(rows))
    _encode(as_views(observations), masks, rows, np.empty(_COUNTS, np.int8), *encoded)
    return encoded


@kernel
def _encode(
    views: Views,
    masks: Bytes,
    rows: Integers,
    counts: Bytes,
    ranks: Bytes,
    table: Bytes,
    choices: Choices,
) -> None:
    for index in range(len(rows)):
        view, figures = views[rows[index]], table[index]
        pool = _count_cards(view, counts)
        _describe_ranks(view, counts, pool, ranks[index])
        _describe_interest(view, counts[_SEEN], ranks[index])
        clear(figures)
        _describe_game(view, figures[_GAME:])
        _describe_own_seat(view, counts[_DRAWABLE], pool, figures[_OWN:])
        _describe_offer(view, figures[_OFFER:])
        _describe_rival(view, 1, figures[_LEFT:])
        _describe_rival(view, view.players - 1, figures[_RIGHT:])
        _describe_field(view, figures[_FIELD:])
        list_choices(view, masks[rows[index]], choices[index])


@inlined
def _fixed(value: float) -> int:
    return max(-127, min(127, int(value * ONE)))


@inlined
def _flag(holds: bool) -> int:
    return ONE if holds else 0


@inlined
def _pennies(view: View, seat: int) -> int:
    return _UNLIMITED_AS if view.unlimited_pennies else number(view.pennies[seat])


@inlined
def _sets_owed(view: View) -> int:
    return int(max(0, CONTRACT_SETS[round_of(view)] - number(view.sets_owned[0])))


@compiled
def _count_cards(view: View, counts: Bytes) -> int:
    """Fill `counts[figure, card]`, and return how many cards may be in the stock."""
    clear(counts)
    hidden, drawable, places = counts[_HIDDEN], counts[_DRAWABLE], counts[_PLACES]
    copy_to(counts[_HELD], view.hand)
    copy_to(counts[_IN_PILE], view.discards)
    copy_to(places, view.open_places)
    decks, reshuffled, pool = view.decks, view.reshuffles_used > 0, 0
    seen = counts[_SEEN]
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
def _describe_ranks(view: View, counts: Bytes, pool: int, ranks: Bytes) -> None:
    round_number, offer = round_of(view), top_discard(view)
    size = SMALLEST_SET if view.down[0] else CONTRACT_SIZE[round_number]
    spare_wilds = min(wilds_in(view.hand, round_number), WILD_LIMIT[round_number])
    per_deck, per_draw = 0.5 / view.decks, 10 / pool
    for rank in range(RANK_ROWS):
        is_wild = IS_WILD_RANK[round_number, rank]
        copies, hidden = _suits(counts[_HELD], rank), _suits(counts[_HIDDEN], rank)
        drawable = _suits(counts[_DRAWABLE], rank)
        places = 0 if is_wild else _suits(counts[_PLACES], rank)
        is_wanted = _ALL if is_wild else _ALL - _above(copies, 0)
        has_room = _above(places, copies)

        held, suits = _sum(copies), _sum(_above(copies, 0))
        live_suits = _sum(is_wanted & _above(hidden, 0))
        length = held if is_wild else suits
        short = 0 if is_wild else max(0, size - suits - spare_wilds)

        row = ranks[rank]
        for level in range(4):
            row[level] = _flag(length > level)
        row[4] = _halves(held - length)
        row[5] = _flag(_sum(_above(copies, _ALL)) > 1)
        row[6] = _POINTS_FIGURE[rank]
        row[7] = _flag(is_wild)
        row[8] = live_suits * ONE // 4
        row[9] = _fixed(_sum(_only(hidden, is_wanted)) * per_deck)
        row[10] = _fixed(_sum(_only(drawable, is_wanted)) * per_draw)
        row[11] = _fixed(_sum(_suits(counts[_IN_PILE], rank)) * per_deck)
        row[12] = _halves(_sum(places))
        row[13] = _halves(_sum(_only(copies, has_room) + _only(places, _ALL - has_room)))
        row[14] = _fixed(_sum(_only(drawable, has_room)) * per_draw)
        row[15] = _fixed(_sum(hidden - drawable) * per_deck)
        row[16] = short * ONE // 3
        row[17] = _flag((short == 0) & (suits > 0) & (not is_wild))
        row[18] = _flag(short == 1)
        row[19] = _flag(suits + live_suits + WILD_LIMIT[round_number] >= size)
        row[20] = row[21] = row[22] = 0
        row[23] = _flag(view.second_discard[0] == rank + 1)
    if offer != NO_CARD:
        row, is_wild = ranks[offer // SUITS], IS_WILD_RANK[round_number, offer // SUITS]
        row[20] = ONE
        row[21] = _flag(view.hand[offer] == 0)
        row[22] = _flag(not is_wild and view.open_places[offer] > view.hand[offer])


@compiled
def _describe_interest(view: View, scratch: Bytes, ranks: Bytes) -> None:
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


@compiled
def _describe_game(view: View, out: Bytes) -> None:
    round_number, stock = round_of(view), number(view.stock_size)
    reshuffles_left = view.reshuffle_limit - view.reshuffles_used
    pile = 0
    for card in range(CARDS):
        pile += view.discards[card]
    for index in range(ROUNDS):
        out[index] = _flag(index + 1 == round_number)
        out[ROUNDS + index] = _flag(index >= round_number and view.plays_round[index] > 0)
    out[14] = _fixed(later_rounds(view) / 6)
    out[15] = _flag(view.phase[OFFER] > 0)
    out[16] = _flag(view.turn == 0)
    out[17] = _fixed((view.players - view.turn) % view.players / 4)
    out[18] = _flag(view.players == 2)
    out[19] = _fixed(view.players / 8)
    out[20] = _fixed(2 * view.decks / view.players)
    out[21] = _fixed(stock / (15 * view.players))
    out[22] = _flag(stock <= view.players)
    out[23] = _fixed(min(reshuffles_left, 4) / 3)
    out[24] = _flag(view.reshuffles_used > 0)
    out[25] = _fixed(2 * view.players / (2 * view.players + stock + reshuffles_left * pile))
    out[26] = _fixed(pile / (10 * view.players))
    out[27] = _fixed(min(number(view.wild_places), 6) / 3)


@compiled
def _describe_own_seat(view: View, drawable: Bytes, pool: int, out: Bytes) -> None:
    round_number, pennies = round_of(view), _pennies(view, 0)
    cards = number(view.hand_size[0])
    wilds = wilds_in(view.hand, round_number)
    short = contract_shortfall(view.hand, round_number, _sets_owed(view))
    loose = loose_cards(view.hand, round_number, view.open_places)
    layable_draws = 0
    for card in range(JOKER):
        layable_draws += (view.open_places[card] > view.hand[card]) * drawable[card]
    for level in range(4):
        out[level] = _flag(wilds > level)
        out[4 + level] = _flag(short > level)
        out[8 + level] = _flag(loose > level)
    out[12] = _flag(view.down[0] > 0)
    out[13] = _flag(not view.down[0] and number(view.sets_owned[0]) > 0)
    out[14] = _fixed(cards / 11)
    out[15] = _fixed(2 / (1 + cards))
    out[16] = _fixed(points_of(view.hand) / 100)
    out[17] = _fixed(wilds / 4)
    out[18] = _fixed(loose / 8)
    out[19] = _fixed(min(pennies, 20) / 8)
    out[20] = _flag(pennies > 0)
    out[21] = _flag(pennies > 1)
    out[22] = _fixed(pennies / (2 + 2 * later_rounds(view)))
    out[23] = _fixed(5 * layable_draws / pool)
    out[24] = _fixed(5 * wilds_in(drawable, round_number) / pool)
    out[25] = _flag(number(view.wild_places) > wilds)


@compiled
def _describe_offer(view: View, out: Bytes) -> None:
    card = top_discard(view)
    if card == NO_CARD or not view.phase[OFFER]:
        return
    out[0] = _fixed(POINTS[card] / 20)
    if IS_WILD_RANK[round_of(view), card // SUITS]:
        out[1] = ONE
        return
    out[2] = _flag(view.open_places[card] > view.hand[card])
    out[3] = _flag(view.hand[card] > 0)
    suits = live_suits = 0
    for other in range(card - card % SUITS, card - card % SUITS + SUITS):
        suits += view.hand[other] > 0
        live_suits += other != card and view.hand[other] == 0 and unseen(view, other) > 0
    if view.hand[card] == 0:
        for level in range(3):
            out[4 + level] = _flag(suits > level)
    out[7] = _fixed(live_suits / 2)
    out[8] = _fixed(unseen(view, card) / view.decks)
    out[9] = _flag(view.turn == 1)


@compiled
def _describe_rival(view: View, seat: int, out: Bytes) -> None:
    cards, pennies = number(view.hand_size[seat]), _pennies(view, seat)
    out[0] = _flag(view.down[seat] > 0)
    out[1] = _fixed(cards / 11)
    out[2] = _fixed(2 / (1 + cards))
    out[3] = _flag(cards <= 2)
    out[4] = _fixed(min(pennies, 20) / 8)
    out[5] = _flag(pennies > 0)
    out[6] = _fixed(pennies / (2 + 2 * later_rounds(view)))
    out[7] = _fixed(wilds_in(view.known[seat], round_of(view)) / 2)
    out[8] = _fixed((number(view.scores[seat]) - number(view.scores[0])) / 200)


@compiled
def _describe_field(view: View, out: Bytes) -> None:
    """All the other seats together."""
    others, own_score = view.players - 1, number(view.scores[0])
    down = cards = pennies = buyers = scores = ahead = last_cards = 0
    fewest_cards, best_score = 1000, 1 << 20
    for seat in range(1, view.players):
        held, score = number(view.hand_size[seat]), number(view.scores[seat])
        down += view.down[seat]
        cards += held
        last_cards += held <= 2
        pennies += min(_pennies(view, seat), 20)
        buyers += _pennies(view, seat) > 0
        scores += score
        ahead += score < own_score
        fewest_cards, best_score = min(fewest_cards, held), min(best_score, score)
    lead = best_score - own_score
    out[0] = _fixed(down / others)
    out[1] = _flag(down > 0)
    out[2] = _fixed(cards / (11 * others))
    out[3] = _fixed(fewest_cards / 11)
    out[4] = _fixed(2 / (1 + fewest_cards))
    out[5] = _fixed(last_cards / 2)
    out[6] = _fixed(pennies / (8 * others))
    out[7] = _fixed(buyers / others)
    out[8] = _fixed(ahead / others)
    out[9] = _fixed((scores / others - own_score) / 200)
    out[10] = _fixed(lead / 200)
    out[11] = _fixed(lead / (60 + 20 * later_rounds(view) + abs(lead) / 2))
    out[12] = _fixed(max(-2.0, min(2.0, lead / 50))) if later_rounds(view) == 0 else 0
    out[13] = _fixed(number(view.wild_places) / view.players)
