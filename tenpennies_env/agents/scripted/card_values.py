"""What a card is worth to a hand: towards the contract, towards later sets, and as a lay-off."""

from typing import NamedTuple, TypeAlias

import numpy as np

from tenpennies_env.agents.scripted import expert_weights as weights
from tenpennies_env.agents.scripted.card_counting import (
    Outlook,
    arrivals,
    chance_of_one,
    chance_of_wild,
    chance_to_hold,
)
from tenpennies_env.core.observation.layout import Obs
from tenpennies_env.core.observation.reading import suits_in
from tenpennies_env.core.rules.cards import RANKS, SUITS
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SETS,
    CONTRACT_SIZE,
    IS_WILD_RANK,
    WILD_LIMIT,
)
from tenpennies_env.core.runtime.compiling import compiled, inlined

SuitChances: TypeAlias = tuple[float, float, float, float]

# Nothing counts as certain, so that odds stay finite.
ALMOST = 0.98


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
    another = chance_of_wild(obs, outlook)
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
        chance_to_hold(obs, outlook, SUITS * rank, copies),
        chance_to_hold(obs, outlook, SUITS * rank + 1, copies),
        chance_to_hold(obs, outlook, SUITS * rank + 2, copies),
        chance_to_hold(obs, outlook, SUITS * rank + 3, copies),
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
    worth *= 1 - chance_of_one(arrivals(obs, outlook, card))
    if obs.open_places[card] >= copy:
        worth += weights.LAY_OFF_WORTH * prospects.chance
    return worth
