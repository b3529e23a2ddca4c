"""The `expert`: a scripted player that counts cards. This file has its buys and its discards."""

import numpy as np

from tenpennies_env.agents.protocol import BuiltInAgent
from tenpennies_env.agents.scripted import weights
from tenpennies_env.agents.scripted.laying import NO_ACTION, choose_lay
from tenpennies_env.agents.scripted.outlook import Outlook, outlook_of
from tenpennies_env.agents.scripted.worth import Prospects, natural_worth, prospects_of
from tenpennies_env.core.actions import ACTIONS, BUY, DISCARD, DRAW, PASS
from tenpennies_env.core.cards import ACE, CARDS, NO_CARD, POINTS, SUIT_COUNT, SUITS
from tenpennies_env.core.compiling import compiled, inlined, kernel
from tenpennies_env.core.contracts import CONTRACT_SETS, IS_WILD_RANK, ROUNDS
from tenpennies_env.core.layout import View, Views, number
from tenpennies_env.core.state import Bytes, Integers
from tenpennies_env.core.views import as_views, round_of, suits_in, top_discard


class ExpertAgent(BuiltInAgent):
    """Weighs each buy, lay and discard in points, from the cards that it has seen."""

    def _choose(self, observations: Bytes, masks: Bytes) -> Integers:
        actions = np.empty(len(masks), np.int64)
        _choose_rows(as_views(observations), masks, actions)
        return actions


@kernel
def _choose_rows(views: Views, masks: Bytes, actions: Integers) -> None:
    for row in range(len(views)):
        action = expert_action(views[row], masks[row])
        # Only a mask that contradicts its observation can forbid the choice.
        while not masks[row, action]:
            action = (action + 1) % ACTIONS
        actions[row] = action


@compiled
def expert_action(view: View, mask: Bytes) -> int:
    if mask[BUY]:
        return BUY if buying_gain(view) > 0 else DRAW if mask[DRAW] else PASS
    action = choose_lay(view, mask)
    return _cheapest_discard(view, mask) if action == NO_ACTION else action


@compiled
def buying_gain(view: View) -> float:
    """The worth of the card on offer and two unknown ones, less their risk and the penny."""
    card = top_discard(view)
    if card == NO_CARD:
        return -np.inf
    is_wild = IS_WILD_RANK[round_of(view), card // SUITS]
    if not is_wild and (view.hand[card] or SUIT_COUNT[suits_in(view.hand, card // SUITS)] < 2):
        return -np.inf
    outlook = outlook_of(view)
    prospects = prospects_of(view, outlook, outlook.wilds)
    if is_wild:
        gain = _wild_worth(view, outlook, prospects, outlook.wilds + 1)
    else:
        gain = natural_worth(view, outlook, prospects, card, 1)
    if view.down[0]:
        gain -= weights.EXTRA_CARDS_COST_WHEN_DOWN
    else:
        gain -= weights.EXTRA_CARDS_COST
        two_sets = CONTRACT_SETS[outlook.round] == 2
        extra = weights.EXTRA_CARDS_WORTH_FOR_TWO_SETS if two_sets else weights.EXTRA_CARDS_WORTH
        gain += extra * (1 - prospects.chance)
    gain -= weights.EXTRA_CARDS_COST_PER_DANGER * outlook.danger
    gain -= weights.EXTRA_CARDS_COST_OUT_OF_TURN * (view.turn != 0)
    return float(gain - _penny_price(view))


@inlined
def _penny_price(view: View) -> float:
    """A penny is dear when few are left for the rounds to come, and the harder those are."""
    if view.unlimited_pennies:
        return 0.0
    demand = 0.0
    for later in range(round_of(view) + 1, ROUNDS + 1):
        share = weights.TWO_SET_ROUND_SHARE if CONTRACT_SETS[later] == 2 else 1.0
        share *= weights.WILD_ROUND_SHARE if IS_WILD_RANK[later, ACE] else 1.0
        demand += share * view.plays_round[later - 1]
    demand += weights.THIS_ROUND_SHARE
    return float(weights.PENNY_PRICE * np.sqrt(demand / max(1, number(view.pennies[0]))))


@compiled
def _wild_worth(view: View, outlook: Outlook, prospects: Prospects, wilds: int) -> float:
    """The worth of the wild that lies between the wilds held and `wilds`."""
    change = prospects_of(view, outlook, wilds).chance - prospects.chance
    return weights.WILD_WORTH + weights.CONTRACT_WORTH * abs(change)


@inlined
def _cheapest_discard(view: View, mask: Bytes) -> int:
    outlook = outlook_of(view)
    prospects = prospects_of(view, outlook, outlook.wilds)
    cheapest, least = 0, np.inf
    for card in range(CARDS):
        if mask[DISCARD + card]:
            cost = discarding_cost(view, outlook, prospects, card)
            if cost < least:
                cheapest, least = card, cost
    return DISCARD + cheapest


@compiled
def discarding_cost(view: View, outlook: Outlook, prospects: Prospects, card: int) -> float:
    """What a card is worth to this hand and to the others, less the risk of scoring it."""
    risk = (weights.CALM_RISK + weights.RISK_PER_DANGER * outlook.danger) * POINTS[card]
    if IS_WILD_RANK[outlook.round, card // SUITS]:
        if risk < weights.WILD_WORTH / 2:
            return float(weights.WILD_WORTH + weights.CONTRACT_WORTH - risk)
        return float(_wild_worth(view, outlook, prospects, outlook.wilds - 1) - risk)
    worth = 0.0
    # A last card and a draw are too few for a set.
    if number(view.hand_size[0]) > 2:
        worth = natural_worth(view, outlook, prospects, card, view.hand[card])
    return float(worth + _feeding_cost(view, card) - risk)


@inlined
def _feeding_cost(view: View, card: int) -> float:
    """How much the other players could use a natural card, on average."""
    rank, cost = card // SUITS, 0.0
    for seat in range(1, view.players):
        if view.down[seat] and view.open_places[card]:
            cost += weights.FEEDING_PLAYER_DOWN
        elif suits_in(view.known[seat], rank) and not view.known[seat, card]:
            cost += weights.FEEDING_COLLECTOR
        elif not view.discarded[seat, rank] and not view.sets_of_rank[rank]:
            cost += weights.FEEDING_UNKNOWN
    return float(cost / (view.players - 1))
