"""A trained network as an agent."""

import numpy as np

from tenpennies_env.agents.network.choices import UNAVAILABLE, sample_choices
from tenpennies_env.agents.network.features import encode
from tenpennies_env.agents.network.model import Model
from tenpennies_env.agents.protocol import BuiltInAgent, checked_row
from tenpennies_env.core.actions import ACTIONS
from tenpennies_env.core.layout import Observation
from tenpennies_env.core.state import Bytes, Floats, Integers

# A block of this many rows keeps its activations in the processor's cache.
_BLOCK_ROWS = 128


class NetworkAgent(BuiltInAgent):
    """Samples from a trained policy, or with `deterministic` plays its likeliest move."""

    def __init__(self, model: Model, seed: int | None = None, deterministic: bool = False) -> None:
        super().__init__(seed)
        self._model = model
        self._deterministic = deterministic

    def probabilities(self, obs: Observation) -> Floats:
        """The policy's chance of each of the 304 actions. One stands for all that are alike."""
        encoded = encode(*checked_row(obs))
        available = encoded.choices[0] != UNAVAILABLE
        logits = self._model.logits(encoded)[0, available].astype(np.float64)
        chances = np.zeros(ACTIONS)
        chances[encoded.choices[0, available]] = np.exp(logits - logits.max())
        return chances / float(chances.sum())

    def _choose(self, observations: Bytes, masks: Bytes) -> Integers:
        actions = np.empty(len(masks), np.int64)
        for start in range(0, len(masks), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            actions[block] = self._choose_block(observations[block], masks[block])
        return actions

    def _choose_block(self, observations: Bytes, masks: Bytes) -> Integers:
        encoded, rows = encode(observations, masks), len(masks)
        logits = self._model.logits(encoded)
        if self._deterministic:
            picks = np.where(encoded.choices == UNAVAILABLE, -np.inf, logits).argmax(axis=1)
        else:
            picks, log_chances = np.empty(rows, np.int64), np.empty(rows, np.float32)
            sample_choices(logits, encoded.choices, self._random.random(rows), picks, log_chances)
        actions: Integers = encoded.choices[np.arange(rows), picks].astype(np.int64)
        return actions
