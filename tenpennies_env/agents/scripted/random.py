"""The `random` yardstick. Its play is released and must never change."""

import numpy as np

from tenpennies_env.agents.protocol import BuiltInAgent
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.compiling import kernel
from tenpennies_env.core.runtime.intrinsics import bit_count, bits_of, lowest_bit

_AT_ONCE = ACTIONS // 8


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
        mask, legal = masks[row], 0
        for first in range(0, ACTIONS, _AT_ONCE):
            legal += bit_count(bits_of(mask[first:], 0, _AT_ONCE))
        to_skip = int(uniforms[row] * legal)
        for first in range(0, ACTIONS, _AT_ONCE):
            bits = bits_of(mask[first:], 0, _AT_ONCE)
            if to_skip < bit_count(bits):
                for _ in range(to_skip):
                    bits &= bits - 1
                actions[row] = first + lowest_bit(bits)
                break
            to_skip -= bit_count(bits)
