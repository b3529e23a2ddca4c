"""What a card is worth to a hand: towards the contract, towards later sets, and as a lay-off.

It comes from counting cards: how soon the round may end, and how likely a missing card is to come.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from tenpennies_env.agents.scripted import expert_weights as weights
from tenpennies_env.core.observation.hand_measures import wilds_in
from tenpennies_env.core.observation.layout import Obs, number
from tenpennies_env.core.observation.reading import round_of, suits_in, unseen
from tenpennies_env.core.rules.cards import ACE, COPIES_IN_DECK, JOKER, RANKS, SUITS
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SETS,
    CONTRACT_SIZE,
    IS_WILD_RANK,
    WILD_KINDS,
    WILD_LIMIT,
    WILD_ORDER,
)
from tenpennies_env.core.runtime.compiling import compiled, inlined, pasted

SuitChances: TypeAlias = tuple[float, float, float, float]

# Nothing counts as certain, so that odds stay finite.
ALMOST = 0.98


class Outlook(NamedTuple):
    """What the observer can expect of the rest of the round.

    Attributes:
        round: The round's number.
        wilds: The wilds in the observer's hand.
        danger: How likely the round is to end within the next few turns.
        from_stock: The chance of drawing a given card that may be in the stock.
        from_discards: The same for a card in the discard pile, after a reshuffle.
        held_share: The part of the unseen cards that is in other hands.
    """

    round: int
    wilds: int
    danger: float
    from_stock: float
    from_discards: float
    held_share: float


@compiled
def outlook_of(obs: Obs) -> Outlook:
    round_number, stock = round_of(obs), number(obs.stock_size)
    held = 0
    for seat in range(1, obs.players):
        held += number(obs.hand_size[seat])
    danger = danger_of(obs, 0.0)
    aces_wild = IS_WILD_RANK[round_number, ACE]
    calm_turns = weights.TURNS_IN_WILD_ROUND if aces_wild else weights.TURNS_IN_PLAIN_ROUND
    turns = 1 / (1 / calm_turns + weights.HASTE * danger)
    draws = turns * obs.players
    from_stock = turns / (draws + stock + held * (obs.reshuffles_used == 0))
    from_discards = 0.0
    if obs.reshuffles_used < obs.reshuffle_limit:
        from_discards = from_stock * weights.DISCARDED_COPY_COMES * (draws / (draws + stock)) ** 2
    held_share = held / max(1, stock + held)
    return Outlook(round_number, wilds_held(obs), danger, from_stock, from_discards, held_share)


@compiled
def danger_of(obs: Obs, extra_lay_offs: float) -> float:
    """How likely the round is to end soon, if that many more loose cards could be laid off."""
    danger = 0.0
    if obs.reshuffles_used == obs.reshuffle_limit:
        turns_left = (number(obs.stock_size) + 1) / obs.players
        danger = min(1.0, weights.DANGER_FROM_BLOCKING / turns_left)
    others_down = 0
    for seat in range(1, obs.players):
        others_down += obs.down[seat]
    if others_down == 0:
        return danger
    by_lay_off = weights.DANGER_FROM_LAY_OFFS * _share_that_fits(obs, extra_lay_offs)
    for seat in range(1, obs.players):
        if obs.down[seat]:
            cards = max(1, number(obs.hand_size[seat]))
            # One card and a draw cannot make a new set.
            goes_out = by_lay_off + weights.DANGER_FROM_SETS * (cards > 1)
            goes_out /= 1 + weights.DANGER_LESS_PER_CARD * (cards - 1) * (cards + 2)
            goes_out /= 1 + weights.DANGER_LESS_PER_PLAYER * (obs.players - 2)
            danger += (1 - danger) * min(1.0, goes_out)
    return danger


@pasted
def _share_that_fits(obs: Obs, extra_lay_offs: float) -> float:
    """The part of the loose cards, those neither laid nor in this hand, that could be laid off."""
    loose = fitting = 0
    for card in range(JOKER):
        copies = obs.decks - obs.laid[card] - obs.hand[card]
        loose += copies
        fitting += copies * (obs.open_places[card] > 0)
    if number(obs.wild_places) > 0:
        fitting += loose_wilds(obs)
    return float((fitting + extra_lay_offs) / max(1, loose))


@inlined
def wilds_held(obs: Obs) -> int:
    return wilds_in(obs.hand, round_of(obs))


@compiled
def loose_wilds(obs: Obs) -> int:
    wilds = 0
    for kind in range(WILD_KINDS[round_of(obs)]):
        card = WILD_ORDER[kind]
        wilds += obs.decks * COPIES_IN_DECK[card] - obs.laid[card] - obs.hand[card]
    return wilds


@compiled
def _arrivals(obs: Obs, outlook: Outlook, card: int) -> float:
    """How many copies of a card the observer can expect to draw before the round ends."""
    hidden = unseen(obs, card)
    coming = hidden - _surely_held(obs, card, hidden) * (1 - weights.HELD_COPY_COMES)
    return float(coming * outlook.from_stock + obs.discards[card] * outlook.from_discards)


@compiled
def chance_held(obs: Obs, outlook: Outlook, card: int) -> float:
    """The chance that one given opponent holds an unseen copy of a card."""
    hidden = unseen(obs, card)
    held = _surely_held(obs, card, hidden) if obs.reshuffles_used else hidden * outlook.held_share
    return float(min(1.0, held / (obs.players - 1)))


@inlined
def _surely_held(obs: Obs, card: int, hidden: int) -> int:
    """After a reshuffle the stock has only cards seen going into it: the rest are in hands."""
    return int(max(0, hidden - obs.recycled[card]) * (obs.reshuffles_used > 0))


@inlined
def _chance_of_one(expected: float) -> float:
    """The chance of at least one arrival, in a round whose length is itself uncertain."""
    return expected / (1 + expected)


@pasted
def _chance_of_wild(obs: Obs, outlook: Outlook) -> float:
    expected = 0.0
    for kind in range(WILD_KINDS[outlook.round]):
        expected += _arrivals(obs, outlook, WILD_ORDER[kind])
    return _chance_of_one(weights.WILD_COMES * expected)


@compiled
def _chance_to_hold(obs: Obs, outlook: Outlook, card: int, copies: int) -> float:
    """The chance of coming to hold that many copies of a card."""
    if obs.hand[card] >= copies:
        return 1.0
    chance = _chance_of_one(_arrivals(obs, outlook, card))
    return chance if obs.hand[card] + 1 == copies else chance * chance


class Prospects(NamedTuple):
    """The observer's hopes of making the contract.

    Attributes:
        chance: Of making it.
        with_two, with_three, with_four: The chance of the wilds for a set of that many naturals.
        none: The chance that no rank makes a contract set.
        odds: The sum of each rank's odds of making one.
    """

    chance: float
    with_two: float
    with_three: float
    with_four: float
    none: float
    odds: float


@compiled
def prospects_of(obs: Obs, outlook: Outlook, wilds: int) -> Prospects:
    """The prospects of the observer's natural cards together with `wilds` wilds."""
    if obs.down[0]:
        return Prospects(1.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    sets, size = CONTRACT_SETS[outlook.round], CONTRACT_SIZE[outlook.round]
    free = wilds - (sets - 1) * max(0, size - SUITS)  # less those that the other set must have
    another = _chance_of_wild(obs, outlook)
    with_two = _chance_of_wilds(outlook, size - 2, free, another)
    with_three = _chance_of_wilds(outlook, size - 3, free, another)
    with_four = _chance_of_wilds(outlook, size - 4, free, another)
    needs = Prospects(0.0, with_two, with_three, with_four, 1.0, 0.0)
    none, odds = 1.0, 0.0
    for rank in range(RANKS):
        if suits_in(obs.hand, rank) and not IS_WILD_RANK[outlook.round, rank]:
            chance = _chance_of_set(needs, _suit_chances(obs, outlook, rank, int(np.int64(1))))
            none *= 1 - chance
            odds += chance / (1 - chance)
    # The contract fails if no rank makes a set, or if just one does where two are needed.
    chance = 1 - none * (1 + odds * (sets - 1))
    return Prospects(chance, with_two, with_three, with_four, none, odds)


@inlined
def _chance_of_wilds(outlook: Outlook, needed: int, held: int, another: float) -> float:
    chance = 1.0 * (needed <= WILD_LIMIT[outlook.round])
    for _ in range(needed - held):
        chance *= another
    return float(chance)


@inlined
def _suit_chances(obs: Obs, outlook: Outlook, rank: int, copies: int) -> SuitChances:
    return (
        _chance_to_hold(obs, outlook, SUITS * rank, copies),
        _chance_to_hold(obs, outlook, SUITS * rank + 1, copies),
        _chance_to_hold(obs, outlook, SUITS * rank + 2, copies),
        _chance_to_hold(obs, outlook, SUITS * rank + 3, copies),
    )


@inlined
def how_many(a: float, b: float, c: float) -> tuple[float, float, float]:
    """The chances that exactly one, two and three of three independent things happen."""
    three = a * b * c
    two = a * b + a * c + b * c - 3 * three
    return a + b + c - 2 * two - 3 * three, two, three


@inlined
def _chance_of_set(prospects: Prospects, suits: SuitChances) -> float:
    one, two, three = how_many(suits[0], suits[1], suits[2])
    without_last = two * prospects.with_two + three * prospects.with_three
    with_last = one * prospects.with_two + two * prospects.with_three + three * prospects.with_four
    return ALMOST * (without_last + suits[3] * (with_last - without_last))


@compiled
def natural_worth(obs: Obs, outlook: Outlook, prospects: Prospects, card: int, copy: int) -> float:
    """The worth of holding copy number `copy` of a natural card, counted from 1."""
    suits, suit = _suit_chances(obs, outlook, card // SUITS, copy), card % SUITS
    # How many of the other three suits the hand will come to have.
    one, two, three = how_many(suits[suit ^ 1], suits[suit ^ 2], suits[suit ^ 3])
    if obs.down[0]:
        worth = one * weights.PAIR_WORTH_WHEN_DOWN + two * weights.TRIPLE_WORTH_WHEN_DOWN
        worth += three * weights.FOURTH_SUIT_WORTH_WHEN_DOWN
    else:
        worth = one * weights.PAIR_WORTH + three * weights.FOURTH_SUIT_WORTH
    if not obs.down[0] and copy == 1:
        # The card matters if it completes its own set, and the other ranks fall one set short.
        completes = (
            one * prospects.with_two
            + two * (prospects.with_three - prospects.with_two)
            + three * (prospects.with_four - prospects.with_three)
        )
        own = _chance_of_set(prospects, suits)
        one_short = prospects.none / (1 - own)
        if CONTRACT_SETS[outlook.round] == 2:
            one_short *= prospects.odds - own / (1 - own)
        worth += weights.CONTRACT_WORTH * completes * one_short
    # A card that is thrown away can be replaced.
    worth *= 1 - _chance_of_one(_arrivals(obs, outlook, card))
    if obs.open_places[card] >= copy:
        worth += weights.LAY_OFF_WORTH * prospects.chance
    return worth
