"""Counting cards: how soon the round may end, and how likely a missing card is to come first."""

from typing import NamedTuple

from tenpennies_env.agents.scripted import expert_weights as weights
from tenpennies_env.core.observation.hand_measures import wilds_in
from tenpennies_env.core.observation.layout import Obs, number
from tenpennies_env.core.observation.reading import round_of, unseen
from tenpennies_env.core.rules.cards import ACE, COPIES_IN_DECK, JOKER
from tenpennies_env.core.rules.contracts import IS_WILD_RANK, WILD_KINDS, WILD_ORDER
from tenpennies_env.core.runtime.compiling import compiled, inlined, pasted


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
def arrivals(obs: Obs, outlook: Outlook, card: int) -> float:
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
def chance_of_one(expected: float) -> float:
    """The chance of at least one arrival, in a round whose length is itself uncertain."""
    return expected / (1 + expected)


@pasted
def chance_of_wild(obs: Obs, outlook: Outlook) -> float:
    expected = 0.0
    for kind in range(WILD_KINDS[outlook.round]):
        expected += arrivals(obs, outlook, WILD_ORDER[kind])
    return chance_of_one(weights.WILD_COMES * expected)


@compiled
def chance_to_hold(obs: Obs, outlook: Outlook, card: int, copies: int) -> float:
    """The chance of coming to hold that many copies of a card."""
    if obs.hand[card] >= copies:
        return 1.0
    chance = chance_of_one(arrivals(obs, outlook, card))
    return chance if obs.hand[card] + 1 == copies else chance * chance
