"""What a move is really worth: a network plays on after it, at many tables."""

import numpy as np

import tenpennies_env as tp
from tenpennies_env.agents.protocol import BuiltInAgent
from tenpennies_env.core.observation.reading import by_block
from tenpennies_env.core.rules.scoring import share_behind


def chance_after(move: int, worlds: tp.BatchEnv, network: BuiltInAgent) -> float:
    """The mover's: the game's result, or the critic's word at its next round's first move."""
    step = worlds.reset()
    seat, this_round = step.seat[0], by_block(step.observation)["round"][0].argmax()
    actions = np.full(len(step.seat), move)
    wins, going = np.empty(len(actions)), np.arange(len(actions))
    while len(going):
        step = worlds.step(actions)
        ended, going = going[step.done[going]], going[~step.done[going]]
        wins[ended] = share_behind(step.rewards[ended, seat], step.rewards.shape[1])
        seen = step.observation[going]
        chances, wins[going] = network.assess(seen, step.action_mask[going])
        actions = step.action_mask.argmax(axis=1)  # any move will do at a table that is judged
        actions[going] = chances.argmax(axis=1)
        is_this_round = by_block(seen)["round"][:, this_round] == 1
        going = going[is_this_round | (step.seat[going] != seat)]
    return float(wins.mean())
