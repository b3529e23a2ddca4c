"""The `random` yardstick. Its play is released and must never change."""

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.compiling import kernel, pasted
from tenpennies_env.core.runtime.intrinsics import bit_count, bits_of

_WORD = 64
_LAST_WORD = ACTIONS - 4 * _WORD


class RandomAgent(BuiltInAgent):
    """Plays each legal action with equal chance."""

    name = "random"

    def _choose(self, observations: Bytes, masks: Bytes) -> Integers:
        actions = np.empty(len(masks), np.int64)
        _pick_legal(masks, self._random.random(len(masks)), actions)
        return actions


@kernel
def _pick_legal(masks: Bytes, uniforms: Floats, actions: Integers) -> None:
    # No loop here ends early: the processor cannot foresee a random choice, and would stall on it.
    for row in range(len(masks)):
        words, legal = _as_words(masks[row]), 0
        for word in words:
            legal += bit_count(word)
        to_skip, first, chosen = int(uniforms[row] * legal), 0, words[0]
        for word in words[1:]:
            is_later = to_skip >= bit_count(chosen)
            to_skip -= is_later * bit_count(chosen)
            first += is_later * _WORD
            chosen = word if is_later else chosen
        actions[row] = first + _bit_after(chosen, to_skip)


@pasted
def _as_words(mask: Bytes) -> tuple[int, ...]:
    return (
        bits_of(mask, 0, _WORD),
        bits_of(mask[_WORD:], 0, _WORD),
        bits_of(mask[2 * _WORD :], 0, _WORD),
        bits_of(mask[3 * _WORD :], 0, _WORD),
        bits_of(mask[4 * _WORD :], 0, _LAST_WORD),
    )


@pasted
def _bit_after(bits: int, to_skip: int) -> int:
    """The place of the set bit that has so many others below it, by bisection."""
    place = 0
    for power in range(5, -1, -1):
        further = place + (1 << power)
        place += (bit_count(bits & (1 << further) - 1) <= to_skip) << power
    return place
