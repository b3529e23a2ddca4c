"""Counting cards: how soon the round may end, and how likely a missing card is to come first."""

from typing import NamedTuple

from tenpennies_env.agents.scripted import weights
from tenpennies_env.core.cards import JOKER, SUITS
from tenpennies_env.core.compiling import compiled, inlined
from tenpennies_env.core.contracts import WILD_KINDS, WILD_ORDER
from tenpennies_env.core.layout import View, number
from tenpennies_env.core.views import round_of, unseen


class Outlook(NamedTuple):
    """What the observer can expect of the rest of the round."""

    round: int
    wilds: int
    danger: float  # The chance that the round ends before the next own turn.
    # How often one copy of a card is expected to reach the observer, by where it is.
    from_stock: float
    from_hand: float
    from_discards: float
    stock_share: float  # The part of the unseen cards that is in the stock.


@compiled
def outlook_of(view: View) -> Outlook:
    round_number, stock = round_of(view), number(view.stock_size)
    wilds = hidden = 0
    for kind in range(WILD_KINDS[round_number]):
        wilds += view.hand[WILD_ORDER[kind]]
    for seat in range(1, view.players):
        hidden += number(view.hand_size[seat])
    danger = danger_of(view, 0.0)
    turns = 1 / (1 / weights.TURNS_IN_CALM_ROUND + weights.HASTE * danger)
    draws = turns * view.players
    from_stock = turns / (draws + stock)
    from_discards = 0.0
    if view.reshuffles_used < view.reshuffle_limit:
        from_discards = from_stock * weights.DISCARDED_COPY_COMES * draws / (draws + stock)
    from_hand = from_stock * weights.HELD_COPY_COMES
    stock_share = stock / max(1, stock + hidden)
    return Outlook(round_number, wilds, danger, from_stock, from_hand, from_discards, stock_share)


@compiled
def danger_of(view: View, extra_lay_offs: float) -> float:
    """The chance that the round ends before the observer's next turn."""
    stock = number(view.stock_size)
    danger = 0.0
    if view.reshuffles_used == view.reshuffle_limit:
        danger = (view.players / max(view.players, stock + 1)) ** 2
    fit = -1.0
    for seat in range(1, view.players):
        if view.down[seat]:
            if fit < 0:
                fit = _share_that_fits(view, extra_lay_offs)
            cards = number(view.hand_size[seat])
            # One card and a draw cannot make a new set.
            out = weights.DANGER_FROM_LAY_OFFS * fit + weights.DANGER_FROM_SETS * (cards > 1)
            out /= 1 + weights.DANGER_PER_CARD_HELD * (cards - 1) * (cards + 2)
            danger += (1 - danger) * min(1.0, out)
    return danger


@inlined
def _share_that_fits(view: View, extra_lay_offs: float) -> float:
    """The part of the cards still going round that could be laid off."""
    loose = fitting = 0
    for card in range(JOKER):
        copies = view.decks - view.laid[card] - view.hand[card]
        loose += copies
        fitting += copies * (view.open_places[card] > 0)
    if number(view.wild_places) > 0:
        fitting += loose_wilds(view)
    return float((fitting + extra_lay_offs) / max(1, loose))


@compiled
def loose_wilds(view: View) -> int:
    count = view.decks
    for kind in range(WILD_KINDS[round_of(view)]):
        count += view.decks - view.laid[WILD_ORDER[kind]] - view.hand[WILD_ORDER[kind]]
    return int(count)


@inlined
def arrivals(view: View, outlook: Outlook, card: int) -> float:
    """How many copies of a card the observer can expect to draw before the round ends."""
    hidden = unseen(view, card)
    # After a reshuffle the stock holds nothing but cards that were seen going into it.
    in_stock = (
        min(hidden, view.recycled[card]) if view.reshuffles_used else hidden * outlook.stock_share
    )
    return float(
        in_stock * outlook.from_stock
        + (hidden - in_stock) * outlook.from_hand
        + view.discards[card] * outlook.from_discards
    )


@inlined
def chance_of_one(expected: float) -> float:
    """The chance of at least one arrival, in a round whose length is itself uncertain."""
    return expected / (1 + expected)


@compiled
def chance_of_wild(view: View, outlook: Outlook) -> float:
    expected = 0.0
    for kind in range(WILD_KINDS[outlook.round]):
        expected += arrivals(view, outlook, WILD_ORDER[kind])
    return chance_of_one(expected)


@compiled
def suit_chances(
    view: View, outlook: Outlook, rank: int, copy: int
) -> tuple[float, float, float, float]:
    """For each suit of a rank, the chance of coming to hold copy number `copy`, counted from 1."""
    first = SUITS * rank
    return (
        _chance_to_hold(view, outlook, first, copy),
        _chance_to_hold(view, outlook, first + 1, copy),
        _chance_to_hold(view, outlook, first + 2, copy),
        _chance_to_hold(view, outlook, first + 3, copy),
    )


@inlined
def _chance_to_hold(view: View, outlook: Outlook, card: int, copy: int) -> float:
    if view.hand[card] >= copy:
        return 1.0
    chance = chance_of_one(arrivals(view, outlook, card))
    return chance if view.hand[card] + 1 == copy else chance * chance
