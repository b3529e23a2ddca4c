"""What a move is really worth: a network plays on after it, at many tables."""

import numpy as np
from numpy.typing import ArrayLike

import tenpennies_env as tp
from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.core.observation.reading import by_block
from tenpennies_env.core.rules.scoring import share_behind
from tenpennies_env.core.rules.state import Floats


def chances_after(moves: ArrayLike, worlds: tp.BatchEnv, network: BuiltInAgent) -> Floats:
    """Seat 0's at each table: the game's result, or the critic's word in the next round."""
    rounds = by_block(worlds.reset().observation)["round"].argmax(axis=1)
    actions = np.full(worlds.tables, moves)
    wins, going = np.empty(worlds.tables), np.arange(worlds.tables)
    while len(going):
        step = worlds.step(actions)
        ended, going = going[step.done[going]], going[~step.done[going]]
        wins[ended] = share_behind(step.rewards[ended, 0], step.rewards.shape[1])
        seen = step.observation[going]
        chances, wins[going] = network.assess(seen, step.action_mask[going])
        actions = step.action_mask.argmax(axis=1)  # any move will do at a table that is judged
        actions[going] = chances.argmax(axis=1)
        is_same_round = by_block(seen)["round"].argmax(axis=1) == rounds[going]
        going = going[is_same_round | (step.seat[going] != 0)]
    return wins
