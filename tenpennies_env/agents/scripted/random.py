"""The `random` yardstick. Its play is released and must never change."""

import numpy as np

from tenpennies_env.agents.protocol import BuiltInAgent
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.compiling import kernel


class RandomAgent(BuiltInAgent):
    """Plays each legal action with equal chance."""

    name = "random"

    def _choose(self, observations: Bytes, masks: Bytes) -> Integers:
        actions = np.empty(len(masks), np.int64)
        _pick_legal(masks, self._random.random(len(masks)), actions)
        return actions


@kernel
def _pick_legal(masks: Bytes, uniforms: Floats, actions: Integers) -> None:
    for row in range(len(masks)):
        legal = 0
        for action in range(ACTIONS):
            legal += masks[row, action] != 0
        to_skip = int(uniforms[row] * legal)
        for action in range(ACTIONS):
            to_skip -= masks[row, action] != 0
            if to_skip < 0:
                actions[row] = action
                break
