"""The `expert`: a scripted player that counts cards. This file has its buys and its discards."""

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.scripted import expert_weights as weights
from tenpennies_env.agents.scripted.card_values import (
    Outlook,
    Prospects,
    chance_held,
    how_many,
    natural_worth,
    outlook_of,
    prospects_of,
)
from tenpennies_env.agents.scripted.laying import NO_ACTION, choose_lay, costliest_wild
from tenpennies_env.core.observation.layout import Obs, ObsRows, number
from tenpennies_env.core.observation.reading import by_block, round_of, suits_in, top_discard
from tenpennies_env.core.rules.actions import BUY, DISCARD, DRAW, PASS
from tenpennies_env.core.rules.cards import ACE, NO_CARD, POINTS, SUITS
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SETS,
    HAND_SIZE,
    IS_WILD_RANK,
    ROUNDS,
    WILD_LIMIT,
)
from tenpennies_env.core.rules.state import Bytes, Integers
from tenpennies_env.core.runtime.compiling import compiled, inlined, kernel, pasted

WILDS_LAST = np.argsort(POINTS, kind="stable")


class ExpertAgent(BuiltInAgent):
    """Weighs each buy, lay and discard by the cards that it has seen. It makes no random choice."""

    name = "expert"

    def _choose(self, observations: Bytes, masks: Bytes) -> Integers:
        actions = np.empty(len(masks), np.int64)
        _choose_rows(by_block(observations), masks, actions)
        return actions


@kernel
def _choose_rows(observed: ObsRows, masks: Bytes, actions: Integers) -> None:
    for row in range(len(observed)):
        actions[row] = expert_action(observed[row], masks[row])


@compiled
def expert_action(obs: Obs, mask: Bytes) -> int:
    decline = DRAW if mask[DRAW] else PASS
    if mask[BUY] and not _is_worth_weighing(obs):
        return decline
    lay = NO_ACTION if mask[BUY] else choose_lay(obs, mask)
    if lay != NO_ACTION:
        return lay
    outlook = outlook_of(obs)
    prospects = prospects_of(obs, outlook, outlook.wilds)
    if mask[BUY]:
        wanted = _buying_gain(obs, outlook, prospects) > _penny_price(obs, outlook)
        return BUY if wanted else decline
    cheapest, least = 0, np.inf
    wild = costliest_wild(obs)
    for card in WILDS_LAST:
        if IS_WILD_RANK[outlook.round, card // SUITS]:
            # To save time, weigh one wild only, and only if its points could outweigh its worth.
            is_rival = card == wild and _wild_worth(outlook) - _risk(obs, outlook, card) < least
        else:
            is_rival = True
        if mask[DISCARD + card] and is_rival:
            cost = discarding_cost(obs, outlook, prospects, card)
            if cost < least:
                cheapest, least = card, cost
    return DISCARD + cheapest


@pasted
def _is_worth_weighing(obs: Obs) -> bool:
    """Most offers are not: the card is a natural that adds no suit to a rank in the hand."""
    card = top_discard(obs)
    if card == NO_CARD:
        return False
    if IS_WILD_RANK[round_of(obs), card // SUITS]:
        return True
    return bool(obs.hand[card] == 0 and suits_in(obs.hand, card // SUITS) != 0)


@pasted
def _buying_gain(obs: Obs, outlook: Outlook, prospects: Prospects) -> float:
    """The worth of the card on offer and two unknown ones, less the burden of a larger hand."""
    card, cards_held = top_discard(obs), number(obs.hand_size[0])
    if IS_WILD_RANK[outlook.round, card // SUITS]:
        added_chance = prospects_of(obs, outlook, outlook.wilds + 1).chance - prospects.chance
        gain = weights.BOUGHT_WILD_WORTH + weights.CONTRACT_WORTH * added_chance
    else:
        gain = natural_worth(obs, outlook, prospects, card, obs.hand[card] + 1)
    if obs.down[0]:
        is_stuck = cards_held == 1 and number(obs.wild_places) == 0
        gain += weights.EXTRA_CARDS_WORTH_WHEN_STUCK * is_stuck - weights.EXTRA_CARDS_COST_WHEN_DOWN
    else:
        gain += weights.EXTRA_CARDS_WORTH * CONTRACT_SETS[outlook.round] * (1 - prospects.chance)
        gain -= weights.EXTRA_CARDS_COST + weights.COST_PER_CARD_HELD * (cards_held - HAND_SIZE)
    return float(gain - weights.EXTRA_CARDS_COST_PER_DANGER * outlook.danger)


@pasted
def _penny_price(obs: Obs, outlook: Outlook) -> float:
    """A penny is dear when few are left, and when more is at stake in the rounds to come."""
    if obs.unlimited_pennies:
        return 0.0
    demand = weights.THIS_ROUND_DEMAND
    for later in range(outlook.round + 1, ROUNDS + 1):
        share = weights.TWO_SET_ROUND_DEMAND if CONTRACT_SETS[later] == 2 else 1.0
        share *= weights.WILD_ROUND_DEMAND if IS_WILD_RANK[later, ACE] else 1.0
        demand += share * obs.plays_round[later - 1]
    stake = weights.WILD_ROUND_STAKE if IS_WILD_RANK[outlook.round, ACE] else 1.0
    return float(weights.PENNY_PRICE / stake * np.sqrt(demand / max(1, number(obs.pennies[0]))))


@compiled
def discarding_cost(obs: Obs, outlook: Outlook, prospects: Prospects, card: int) -> float:
    """What a card is worth to this hand and to the others, less the risk of scoring it."""
    if IS_WILD_RANK[outlook.round, card // SUITS]:
        lost_chance = prospects.chance - prospects_of(obs, outlook, outlook.wilds - 1).chance
        worth = _wild_worth(outlook) + weights.CONTRACT_WORTH * lost_chance
    else:
        worth = _feeding_cost(obs, outlook, card)
        if number(obs.hand_size[0]) > 2:  # a last card and a draw are too few for a set
            worth += natural_worth(obs, outlook, prospects, card, int(np.int64(obs.hand[card])))
    return worth - _risk(obs, outlook, card)


@inlined
def _wild_worth(outlook: Outlook) -> float:
    """What a wild is worth apart from the contract."""
    is_surplus = outlook.wilds > CONTRACT_SETS[outlook.round] * WILD_LIMIT[outlook.round]
    return weights.SURPLUS_WILD_WORTH if is_surplus else weights.WILD_WORTH


@inlined
def _risk(obs: Obs, outlook: Outlook, card: int) -> float:
    per_danger = weights.RISK_PER_DANGER_WHEN_DOWN if obs.down[0] else weights.RISK_PER_DANGER
    return float((weights.CALM_RISK + per_danger * outlook.danger) * POINTS[card])


@pasted
def _feeding_cost(obs: Obs, outlook: Outlook, card: int) -> float:
    """How much the other players could use a natural card, on average."""
    _, _, holds_other_suits = how_many(
        chance_held(obs, outlook, card ^ 1),
        chance_held(obs, outlook, card ^ 2),
        chance_held(obs, outlook, card ^ 3),
    )
    rank, cost = card // SUITS, 0.0
    for seat in range(1, obs.players):
        if obs.down[seat] and obs.open_places[card]:
            cost += weights.FEEDING_PLAYER_DOWN
        elif suits_in(obs.known[seat], rank) and not obs.known[seat, card]:
            cost += weights.FEEDING_COLLECTOR
        elif not obs.discarded[seat, rank]:
            cost += weights.FEEDING_FOURTH_SUIT * holds_other_suits
    # With more decks, another copy can take the place of one that is kept.
    return float(cost / (obs.players - 1) / (1 + weights.FEEDING_LESS_PER_DECK * (obs.decks - 1)))
