"""A network's inputs, derived from an observation: a row for each rank, and one for the table.

Stored models depend on every figure here, in `rank_features` and in `choices`, so none may change.
"""

from typing import NamedTuple

import numpy as np

from tenpennies_env.agents.network.choices import CHOICES, RANK_ROWS, Choices, list_choices
from tenpennies_env.agents.network.fixed_point import ONE, fixed, flag
from tenpennies_env.agents.network.rank_features import (
    COUNTS,
    DRAWABLE,
    SEEN,
    count_cards,
    describe_interest,
    describe_ranks,
)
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
    JOKER,
    NO_CARD,
    POINTS,
    SUITS,
)
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SETS,
    IS_WILD_RANK,
    ROUNDS,
)
from tenpennies_env.core.rules.scoring import points_of
from tenpennies_env.core.rules.state import OFFER, Bytes, Integers
from tenpennies_env.core.runtime.compiling import allocating, compiled, inlined, kernel
from tenpennies_env.core.runtime.intrinsics import clear

RANK_FEATURES = 32
TABLE_FEATURES = 96

_GAME, _OWN, _OFFER, _LEFT, _RIGHT, _FIELD = 0, 28, 54, 64, 73, 82
_UNLIMITED_AS = 40


class Encoded(NamedTuple):
    ranks: Bytes
    table: Bytes
    choices: Choices


def encode(observations: Bytes, masks: Bytes, rows: Integers | None = None) -> Encoded:
    """Encode checked observations: all of them, or the given rows."""
    rows = np.arange(len(masks)) if rows is None else rows
    return encode_views(as_views(observations), masks, rows)


@allocating
def encode_views(views: Views, masks: Bytes, rows: Integers) -> Encoded:
    ranks = np.empty((len(rows), RANK_ROWS, RANK_FEATURES), np.int8)
    table = np.empty((len(rows), TABLE_FEATURES), np.int8)
    choices = np.empty((len(rows), CHOICES), np.int16)
    _encode(views, masks, rows, np.empty(COUNTS, np.int8), ranks, table, choices)
    return Encoded(ranks, table, choices)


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
        pool = count_cards(view, counts)
        describe_ranks(view, counts, pool, ranks[index])
        describe_interest(view, counts[SEEN], ranks[index])
        clear(figures)
        _describe_game(view, figures[_GAME:])
        _describe_own_seat(view, counts[DRAWABLE], pool, figures[_OWN:])
        _describe_offer(view, figures[_OFFER:])
        _describe_rival(view, 1, figures[_LEFT:])
        _describe_rival(view, view.players - 1, figures[_RIGHT:])
        _describe_field(view, figures[_FIELD:])
        list_choices(view, masks[rows[index]], choices[index])


@inlined
def _pennies(view: View, seat: int) -> int:
    return _UNLIMITED_AS if view.unlimited_pennies else number(view.pennies[seat])


@inlined
def _sets_owed(view: View) -> int:
    return int(max(0, CONTRACT_SETS[round_of(view)] - number(view.sets_owned[0])))


@compiled
def _describe_game(view: View, out: Bytes) -> None:
    round_number, stock = round_of(view), number(view.stock_size)
    reshuffles_left = view.reshuffle_limit - view.reshuffles_used
    pile = 0
    for card in range(CARDS):
        pile += view.discards[card]
    for index in range(ROUNDS):
        out[index] = flag(index + 1 == round_number)
        out[ROUNDS + index] = flag(index >= round_number and view.plays_round[index] > 0)
    out[14] = fixed(later_rounds(view) / 6)
    out[15] = flag(view.phase[OFFER] > 0)
    out[16] = flag(view.turn == 0)
    out[17] = fixed((view.players - view.turn) % view.players / 4)
    out[18] = flag(view.players == 2)
    out[19] = fixed(view.players / 8)
    out[20] = fixed(2 * view.decks / view.players)
    out[21] = fixed(stock / (15 * view.players))
    out[22] = flag(stock <= view.players)
    out[23] = fixed(min(reshuffles_left, 4) / 3)
    out[24] = flag(view.reshuffles_used > 0)
    out[25] = fixed(2 * view.players / (2 * view.players + stock + reshuffles_left * pile))
    out[26] = fixed(pile / (10 * view.players))
    out[27] = fixed(min(number(view.wild_places), 6) / 3)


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
        out[level] = flag(wilds > level)
        out[4 + level] = flag(short > level)
        out[8 + level] = flag(loose > level)
    out[12] = flag(view.down[0] > 0)
    out[13] = flag(not view.down[0] and number(view.sets_owned[0]) > 0)
    out[14] = fixed(cards / 11)
    out[15] = fixed(2 / (1 + cards))
    out[16] = fixed(points_of(view.hand) / 100)
    out[17] = fixed(wilds / 4)
    out[18] = fixed(loose / 8)
    out[19] = fixed(min(pennies, 20) / 8)
    out[20] = flag(pennies > 0)
    out[21] = flag(pennies > 1)
    out[22] = fixed(pennies / (2 + 2 * later_rounds(view)))
    out[23] = fixed(5 * layable_draws / pool)
    out[24] = fixed(5 * wilds_in(drawable, round_number) / pool)
    out[25] = flag(number(view.wild_places) > wilds)


@compiled
def _describe_offer(view: View, out: Bytes) -> None:
    card = top_discard(view)
    if card == NO_CARD or not view.phase[OFFER]:
        return
    out[0] = fixed(POINTS[card] / 20)
    if IS_WILD_RANK[round_of(view), card // SUITS]:
        out[1] = ONE
        return
    out[2] = flag(view.open_places[card] > view.hand[card])
    out[3] = flag(view.hand[card] > 0)
    suits = live_suits = 0
    for other in range(card - card % SUITS, card - card % SUITS + SUITS):
        suits += view.hand[other] > 0
        live_suits += other != card and view.hand[other] == 0 and unseen(view, other) > 0
    if view.hand[card] == 0:
        for level in range(3):
            out[4 + level] = flag(suits > level)
    out[7] = fixed(live_suits / 2)
    out[8] = fixed(unseen(view, card) / view.decks)
    out[9] = flag(view.turn == 1)


@compiled
def _describe_rival(view: View, seat: int, out: Bytes) -> None:
    cards, pennies = number(view.hand_size[seat]), _pennies(view, seat)
    out[0] = flag(view.down[seat] > 0)
    out[1] = fixed(cards / 11)
    out[2] = fixed(2 / (1 + cards))
    out[3] = flag(cards <= 2)
    out[4] = fixed(min(pennies, 20) / 8)
    out[5] = flag(pennies > 0)
    out[6] = fixed(pennies / (2 + 2 * later_rounds(view)))
    out[7] = fixed(wilds_in(view.known[seat], round_of(view)) / 2)
    out[8] = fixed((number(view.scores[seat]) - number(view.scores[0])) / 200)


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
    out[0] = fixed(down / others)
    out[1] = flag(down > 0)
    out[2] = fixed(cards / (11 * others))
    out[3] = fixed(fewest_cards / 11)
    out[4] = fixed(2 / (1 + fewest_cards))
    out[5] = fixed(last_cards / 2)
    out[6] = fixed(pennies / (8 * others))
    out[7] = fixed(buyers / others)
    out[8] = fixed(ahead / others)
    out[9] = fixed((scores / others - own_score) / 200)
    out[10] = fixed(lead / 200)
    out[11] = fixed(lead / (60 + 20 * later_rounds(view) + abs(lead) / 2))
    out[12] = fixed(max(-2.0, min(2.0, lead / 50))) if later_rounds(view) == 0 else 0
    out[13] = fixed(number(view.wild_places) / view.players)
