"""What a card is worth to a hand: towards the contract, towards later sets, and as a lay-off."""

from typing import NamedTuple

from tenpennies_env.agents.scripted import weights
from tenpennies_env.agents.scripted.outlook import (
    Outlook,
    arrivals,
    chance_of_one,
    chance_of_wild,
    suit_chances,
)
from tenpennies_env.core.cards import RANKS, SUITS
from tenpennies_env.core.compiling import compiled, inlined
from tenpennies_env.core.contracts import CONTRACT_SETS, CONTRACT_SIZE, IS_WILD_RANK, WILD_LIMIT
from tenpennies_env.core.layout import View
from tenpennies_env.core.views import suits_in

# Nothing counts as certain, so that odds stay finite.
ALMOST = 0.98


class Prospects(NamedTuple):
    """The observer's hopes of making the contract."""

    chance: float
    # The chance of having the wilds for a contract set with two, three or four naturals.
    with_two: float
    with_three: float
    with_four: float
    none: float  # The chance that no rank makes a contract set.
    odds: float  # The sum of each rank's odds of making one.


@compiled
def prospects_of(view: View, outlook: Outlook, wilds: int) -> Prospects:
    """The prospects of the observer's natural cards together with `wilds` wilds."""
    if view.down[0]:
        return Prospects(1.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    sets, size = CONTRACT_SETS[outlook.round], CONTRACT_SIZE[outlook.round]
    free = wilds - (sets - 1) * max(0, size - SUITS)
    another = chance_of_wild(view, outlook)
    with_two = _chance_of_wilds(outlook, size - 2, free, another)
    with_three = _chance_of_wilds(outlook, size - 3, free, another)
    with_four = _chance_of_wilds(outlook, size - 4, free, another)
    needs = Prospects(0.0, with_two, with_three, with_four, 1.0, 0.0)
    none, odds = 1.0, 0.0
    for rank in range(RANKS):
        if suits_in(view.hand, rank) and not IS_WILD_RANK[outlook.round, rank]:
            chance = _chance_of_set(needs, suit_chances(view, outlook, rank, 1))
            none *= 1 - chance
            odds += chance / (1 - chance)
    chance = 1 - none * (1 + odds * (sets - 1))
    return Prospects(chance, with_two, with_three, with_four, none, odds)


@inlined
def _chance_of_wilds(outlook: Outlook, needed: int, held: int, another: float) -> float:
    chance = 1.0 * (needed <= WILD_LIMIT[outlook.round])
    for _ in range(needed - held):
        chance *= another
    return float(chance)


@inlined
def _how_many(a: float, b: float, c: float) -> tuple[float, float, float]:
    """The chances that exactly one, two and three of three independent things happen."""
    three = a * b * c
    two = a * b + a * c + b * c - 3 * three
    return a + b + c - 2 * two - 3 * three, two, three


@inlined
def _chance_of_set(prospects: Prospects, suits: tuple[float, float, float, float]) -> float:
    one, two, three = _how_many(suits[0], suits[1], suits[2])
    without_last = two * prospects.with_two + three * prospects.with_three
    with_last = one * prospects.with_two + two * prospects.with_three + three * prospects.with_four
    return ALMOST * (without_last + suits[3] * (with_last - without_last))


@compiled
def natural_worth(
    view: View, outlook: Outlook, prospects: Prospects, card: int, copy: int
) -> float:
    """The worth of holding copy number `copy` of a natural card, counted from 1."""
    suits, suit = suit_chances(view, outlook, card // SUITS, copy), card % SUITS
    one, two, three = _how_many(suits[suit ^ 1], suits[suit ^ 2], suits[suit ^ 3])
    pair = weights.PAIR_WITH_WILD_WORTH if outlook.wilds else weights.PAIR_WORTH
    worth = one * pair + two * weights.TRIPLE_WORTH + three * weights.FOURTH_SUIT_WORTH
    if not view.down[0] and copy == 1:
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
    worth *= 1 - chance_of_one(arrivals(view, outlook, card))
    if view.open_places[card] >= copy:
        worth += weights.LAY_OFF_WORTH * prospects.chance
    return worth
