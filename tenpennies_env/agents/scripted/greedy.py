"""The `greedy` yardstick. Its play is released and must never change."""

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.core.observation.layout import Obs, ObsRows, number
from tenpennies_env.core.observation.reading import (
    by_block,
    later_rounds,
    round_of,
    suits_in,
    top_discard,
)
from tenpennies_env.core.rules.actions import BUY, DISCARD, DRAW, LAY_OFF, PASS, meld_action
from tenpennies_env.core.rules.cards import (
    ALL_SUITS,
    CARDS,
    NO_CARD,
    POINTS,
    RANK_POINTS,
    RANKS,
    SUIT_COUNT,
    SUITS,
)
from tenpennies_env.core.rules.contracts import IS_WILD_RANK
from tenpennies_env.core.rules.state import Bytes, Integers
from tenpennies_env.core.runtime.compiling import kernel, pasted

PENNIES_PER_LATER_ROUND = 2
NEAR_SET = 2
NO_ACTION = -1


class GreedyAgent(BuiltInAgent):
    """Lays all that it can, discards its least useful card, and buys only towards its contract."""

    name = "greedy"

    def _choose(self, observations: Bytes, masks: Bytes) -> Integers:
        actions = np.empty(len(masks), np.int64)
        _choose_rows(by_block(observations), masks, actions)
        return actions


@kernel
def _choose_rows(observed: ObsRows, masks: Bytes, actions: Integers) -> None:
    for row in range(len(observed)):
        obs, mask = observed[row], masks[row]
        if mask[BUY]:
            actions[row] = BUY if _wants_offer(obs) else DRAW if mask[DRAW] else PASS
        else:
            action = _best_lay(mask)
            actions[row] = _least_useful_discard(obs, mask) if action == NO_ACTION else action


@pasted
def _wants_offer(obs: Obs) -> bool:
    """Until it is down: a wild, or a new suit for a rank held in two, if it can spare a penny."""
    card = top_discard(obs)
    reserve = PENNIES_PER_LATER_ROUND * later_rounds(obs)
    can_spare = obs.unlimited_pennies or number(obs.pennies[0]) > reserve
    if card == NO_CARD or obs.down[0] or not can_spare:
        return False
    if IS_WILD_RANK[round_of(obs), card // SUITS]:
        return True
    return bool(obs.hand[card] == 0 and SUIT_COUNT[suits_in(obs.hand, card // SUITS)] >= NEAR_SET)


@pasted
def _best_lay(mask: Bytes) -> int:
    """The meld with most naturals, then most points; failing that, any lay-off."""
    best, best_worth = NO_ACTION, 0
    for rank in range(RANKS):
        for suits in range(1, ALL_SUITS + 1):
            if mask[meld_action(rank, suits)]:
                worth = 100 * SUIT_COUNT[suits] + RANK_POINTS[rank]
                if worth > best_worth:
                    best, best_worth = meld_action(rank, suits), worth
    if best == NO_ACTION:
        for card in range(CARDS):
            if mask[LAY_OFF + card]:
                return LAY_OFF + card
    return best


@pasted
def _least_useful_discard(obs: Obs, mask: Bytes) -> int:
    """A card is as useful as its rank has suits in the hand. Among equals the costliest goes."""
    worst, worst_worth = DISCARD, 10_000
    for card in range(CARDS):
        if mask[DISCARD + card]:
            if IS_WILD_RANK[round_of(obs), card // SUITS]:
                use = SUITS + 1
            elif obs.hand[card] > 1:
                use = 0
            else:
                use = SUIT_COUNT[suits_in(obs.hand, card // SUITS)]
            if 100 * use - POINTS[card] < worst_worth:
                worst, worst_worth = DISCARD + card, 100 * use - POINTS[card]
    return worst
