"""A network's inputs, derived from an observation: a row for each rank, and one for the table.

Stored models depend on every figure here, in `rank_features` and in `choices`, so none may change.
The manual's page on features says what each one means.
"""

from typing import NamedTuple

import numpy as np

from tenpennies_env.agents.network.choices import CHOICES, RANK_ROWS, Choices, list_choices
from tenpennies_env.agents.network.fixed_point import ONE, NamedFigures, figures, fixed, flag
from tenpennies_env.agents.network.rank_features import (
    COUNTS,
    DRAWABLE,
    RANK_ROW,
    SEEN,
    count_cards,
    describe_interest,
    describe_ranks,
)
from tenpennies_env.core.observation.hand_measures import contract_shortfall, loose_cards, wilds_in
from tenpennies_env.core.observation.layout import Obs, ObsRows, number
from tenpennies_env.core.observation.reading import (
    by_block,
    later_rounds,
    round_of,
    top_discard,
    unseen,
)
from tenpennies_env.core.rules.cards import CARDS, JOKER, NO_CARD, POINTS, SUITS
from tenpennies_env.core.rules.contracts import CONTRACT_SETS, IS_WILD_RANK, ROUNDS
from tenpennies_env.core.rules.scoring import points_of
from tenpennies_env.core.rules.state import OFFER, Bytes, Integers
from tenpennies_env.core.runtime.compiling import compiled, inlined, kernel, pasted
from tenpennies_env.core.runtime.intrinsics import clear

RANK_FEATURES = 32
TABLE_FEATURES = 96

_UNLIMITED_AS = 40


class Encoded(NamedTuple):
    ranks: Bytes
    table: Bytes
    choices: Choices


def encode(observations: Bytes, masks: Bytes, rows: Integers | None = None) -> Encoded:
    """Encode checked observations: all of them, or the given rows."""
    rows = np.arange(len(masks)) if rows is None else rows
    ranks = np.empty((len(rows), RANK_ROWS, RANK_FEATURES), np.int8)
    table = np.empty((len(rows), TABLE_FEATURES), np.int8)
    choices = np.empty((len(rows), CHOICES), np.int16)
    named = np.frombuffer(ranks, RANK_ROW), np.frombuffer(table, TABLE_ROW)
    _encode(by_block(observations), masks, rows, np.empty(COUNTS, np.int8), *named, choices)
    return Encoded(ranks, table, choices)


@kernel
def _encode(
    observed: ObsRows,
    masks: Bytes,
    rows: Integers,
    counts: Bytes,
    ranks: NamedFigures,
    table: NamedFigures,
    choices: Choices,
) -> None:
    for index in range(len(rows)):
        obs, mask = observed[rows[index]], masks[rows[index]]
        list_choices(obs, mask, choices[index])
        describe(obs, counts, ranks[RANK_ROWS * index :], table[index])


@pasted
def describe(obs: Obs, counts: Bytes, ranks: NamedFigures, table: NamedFigures) -> None:
    """Write one decision's features. `counts` is working memory."""
    pool = count_cards(obs, counts)
    describe_ranks(obs, counts, pool, ranks)
    describe_interest(obs, counts[SEEN], ranks)
    clear(table)
    _describe_game(obs, table.game)
    _describe_own_seat(obs, counts[DRAWABLE], pool, table.own)
    _describe_offer(obs, table.offer)
    for seat, neighbour in ((1, table.left), (obs.players - 1, table.right)):
        _describe_neighbour(obs, seat, neighbour)
    _describe_others(obs, table.others)


@inlined
def _pennies(obs: Obs, seat: int) -> int:
    return _UNLIMITED_AS if obs.unlimited_pennies else number(obs.pennies[seat])


_GAME = figures(
    "round:7 to_come:7 later_rounds is_offer own_turn turns_to_wait heads_up players decks stock "
    "stock_is_low reshuffles_left reshuffled near_blocking discards wild_places"
)


@pasted
def _describe_game(obs: Obs, out: NamedFigures) -> None:
    round_number, stock = round_of(obs), number(obs.stock_size)
    reshuffles_left = obs.reshuffle_limit - obs.reshuffles_used
    pile = 0
    for card in range(CARDS):
        pile += obs.discards[card]
    for index in range(ROUNDS):
        out.round[index] = flag(index + 1 == round_number)
        out.to_come[index] = flag(index >= round_number and obs.plays_round[index] > 0)
    out.later_rounds = fixed(later_rounds(obs) / 6)
    out.is_offer = flag(obs.phase[OFFER] > 0)
    out.own_turn = flag(obs.turn == 0)
    out.turns_to_wait = fixed((obs.players - obs.turn) % obs.players / 4)
    out.heads_up = flag(obs.players == 2)
    out.players = fixed(obs.players / 8)
    out.decks = fixed(2 * obs.decks / obs.players)
    out.stock = fixed(stock / (15 * obs.players))
    out.stock_is_low = flag(stock <= obs.players)
    out.reshuffles_left = fixed(min(reshuffles_left, 4) / 3)
    out.reshuffled = flag(obs.reshuffles_used > 0)
    out.near_blocking = fixed(2 * obs.players / (2 * obs.players + stock + reshuffles_left * pile))
    out.discards = fixed(pile / (10 * obs.players))
    out.wild_places = fixed(min(number(obs.wild_places), 6) / 3)


_OWN = figures(
    "wilds_over:4 short_over:4 loose_over:4 down half_down cards few_cards hand_points wilds "
    "loose pennies pennies_over:2 pennies_per_round layable_draws wild_draws wild_place_to_spare"
)


@compiled
def _describe_own_seat(obs: Obs, drawable: Bytes, pool: int, out: NamedFigures) -> None:
    round_number, pennies = round_of(obs), _pennies(obs, 0)
    cards = number(obs.hand_size[0])
    wilds = wilds_in(obs.hand, round_number)
    sets_owed = int(max(0, CONTRACT_SETS[round_number] - number(obs.sets_owned[0])))
    short = contract_shortfall(obs.hand, round_number, sets_owed)
    loose = loose_cards(obs.hand, round_number, obs.open_places)
    layable_draws = 0
    for card in range(JOKER):
        layable_draws += (obs.open_places[card] > obs.hand[card]) * drawable[card]
    for level in range(4):
        out.wilds_over[level] = flag(wilds > level)
        out.short_over[level] = flag(short > level)
        out.loose_over[level] = flag(loose > level)
    out.down = flag(obs.down[0] > 0)
    out.half_down = flag(not obs.down[0] and number(obs.sets_owned[0]) > 0)
    out.cards = fixed(cards / 11)
    out.few_cards = fixed(2 / (1 + cards))
    out.hand_points = fixed(points_of(obs.hand) / 100)
    out.wilds = fixed(wilds / 4)
    out.loose = fixed(loose / 8)
    out.pennies = fixed(min(pennies, 20) / 8)
    out.pennies_over[0] = flag(pennies > 0)
    out.pennies_over[1] = flag(pennies > 1)
    out.pennies_per_round = fixed(pennies / (2 + 2 * later_rounds(obs)))
    out.layable_draws = fixed(5 * layable_draws / pool)
    out.wild_draws = fixed(5 * wilds_in(drawable, round_number) / pool)
    out.wild_place_to_spare = flag(number(obs.wild_places) > wilds)


_OFFER = figures("points is_wild is_layable is_held suits_over:3 live_suits unseen is_own")


@pasted
def _describe_offer(obs: Obs, out: NamedFigures) -> None:
    card = top_discard(obs)
    if card == NO_CARD or not obs.phase[OFFER]:
        return
    out.points = fixed(POINTS[card] / 20)
    if IS_WILD_RANK[round_of(obs), card // SUITS]:
        out.is_wild = ONE
        return
    out.is_layable = flag(obs.open_places[card] > obs.hand[card])
    out.is_held = flag(obs.hand[card] > 0)
    suits = live_suits = 0
    for other in range(card - card % SUITS, card - card % SUITS + SUITS):
        suits += obs.hand[other] > 0
        live_suits += other != card and obs.hand[other] == 0 and unseen(obs, other) > 0
    if obs.hand[card] == 0:
        for level in range(3):
            out.suits_over[level] = flag(suits > level)
    out.live_suits = fixed(live_suits / 2)
    out.unseen = fixed(unseen(obs, card) / obs.decks)
    out.is_own = flag(obs.turn == 1)


_NEIGHBOUR = figures(
    "down cards few_cards last_cards pennies has_pennies pennies_per_round wilds lead"
)


@compiled
def _describe_neighbour(obs: Obs, seat: int, out: NamedFigures) -> None:
    cards, pennies = number(obs.hand_size[seat]), _pennies(obs, seat)
    out.down = flag(obs.down[seat] > 0)
    out.cards = fixed(cards / 11)
    out.few_cards = fixed(2 / (1 + cards))
    out.last_cards = flag(cards <= 2)
    out.pennies = fixed(min(pennies, 20) / 8)
    out.has_pennies = flag(pennies > 0)
    out.pennies_per_round = fixed(pennies / (2 + 2 * later_rounds(obs)))
    out.wilds = fixed(wilds_in(obs.known[seat], round_of(obs)) / 2)
    out.lead = fixed((number(obs.scores[seat]) - number(obs.scores[0])) / 200)


_OTHERS = figures(
    "others_down any_down others_cards fewest_cards others_few_cards others_last_cards "
    "others_pennies others_with_pennies others_ahead mean_lead lead safe_lead final_lead "
    "wild_places_each"
)


@compiled
def _describe_others(obs: Obs, out: NamedFigures) -> None:
    """All the other seats together."""
    others, own_score = obs.players - 1, number(obs.scores[0])
    down = cards = pennies = buyers = scores = ahead = last_cards = 0
    fewest_cards, best_score = 1000, 1 << 20
    for seat in range(1, obs.players):
        held, score = number(obs.hand_size[seat]), number(obs.scores[seat])
        down += obs.down[seat]
        cards += held
        last_cards += held <= 2
        pennies += min(_pennies(obs, seat), 20)
        buyers += _pennies(obs, seat) > 0
        scores += score
        ahead += score < own_score
        fewest_cards, best_score = min(fewest_cards, held), min(best_score, score)
    lead = best_score - own_score
    out.others_down = fixed(down / others)
    out.any_down = flag(down > 0)
    out.others_cards = fixed(cards / (11 * others))
    out.fewest_cards = fixed(fewest_cards / 11)
    out.others_few_cards = fixed(2 / (1 + fewest_cards))
    out.others_last_cards = fixed(last_cards / 2)
    out.others_pennies = fixed(pennies / (8 * others))
    out.others_with_pennies = fixed(buyers / others)
    out.others_ahead = fixed(ahead / others)
    out.mean_lead = fixed((scores / others - own_score) / 200)
    out.lead = fixed(lead / 200)
    out.safe_lead = fixed(lead / (60 + 20 * later_rounds(obs) + abs(lead) / 2))
    out.final_lead = fixed(max(-2.0, min(2.0, lead / 50))) if later_rounds(obs) == 0 else 0
    out.wild_places_each = fixed(number(obs.wild_places) / obs.players)


TABLE_ROW = np.dtype(
    [
        ("game", _GAME),
        ("own", _OWN),
        ("offer", _OFFER),
        ("left", _NEIGHBOUR),
        ("right", _NEIGHBOUR),
        ("others", _OTHERS),
    ]
)
