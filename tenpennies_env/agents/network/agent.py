"""A trained network as an agent."""

from abc import abstractmethod
from typing import Any

import numpy as np

from tenpennies_env.agents.network.choices import (
    UNAVAILABLE,
    Choices,
    Logits,
    sample_choices,
    spread_over_actions,
)
from tenpennies_env.agents.network.features import encode
from tenpennies_env.agents.network.forward import pack
from tenpennies_env.agents.network.inputs import FEATURES, Inputs
from tenpennies_env.agents.network.model import Model
from tenpennies_env.agents.protocol import BuiltInAgent, checked_row
from tenpennies_env.core.observation.layout import Observation
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.checks import true_or_false


class PolicyAgent(BuiltInAgent):
    """Samples from a policy, or with `deterministic` plays its likeliest move."""

    # A block of this many rows keeps its activations in the processor's cache.
    _BLOCK_ROWS = 256

    def __init__(self, seed: int | None, deterministic: bool) -> None:
        super().__init__(seed)
        self._deterministic = true_or_false("deterministic", deterministic)

    @property
    def _inputs(self) -> Inputs:
        return FEATURES

    @abstractmethod
    def _logits(self, observations: Bytes, masks: Bytes) -> tuple[Logits, Choices]:
        """A logit for each choice, and the action behind it."""

    def probabilities(self, obs: Observation, *, spread: bool = False) -> Floats:
        """The policy's chance of each of the 304 actions.

        Of actions that differ only in suit it plays one. `spread` shares the chance among them.
        """
        observations, masks = checked_row(obs)
        if not masks.any():
            raise ValueError("the game is over, so there is no action to give a chance to")
        logits, actions = self._logits(observations, masks)
        available = actions != UNAVAILABLE
        wide = np.where(available, logits.astype(np.float64), -np.inf)
        by_choice = np.exp(wide - wide.max())
        by_choice /= by_choice.sum()
        chances = np.zeros(ACTIONS)
        if spread:
            chances[:] = spread_over_actions(
                by_choice, self._inputs.choices_of(observations, masks)
            )
        else:
            chances[actions[available]] = by_choice[available]
        return chances

    def _choose(self, observations: Bytes, masks: Bytes) -> Integers:
        actions = np.empty(len(masks), np.int64)
        for start in range(0, len(masks), self._BLOCK_ROWS):
            block = slice(start, start + self._BLOCK_ROWS)
            actions[block] = self._choose_block(observations[block], masks[block])
        return actions

    def _choose_block(self, observations: Bytes, masks: Bytes) -> Choices:
        (logits, actions), rows = self._logits(observations, masks), len(masks)
        if self._deterministic:
            picks = np.where(actions == UNAVAILABLE, -np.inf, logits).argmax(axis=1)
        else:
            picks, log_chances = np.empty(rows, np.int64), np.empty(rows, np.float32)
            sample_choices(logits, actions, self._random.random(rows), picks, log_chances)
        chosen: Choices = actions[np.arange(rows), picks]
        return chosen


class NetworkAgent(PolicyAgent):
    """The package's own network, which needs no torch."""

    _BLOCK_ROWS = 1024

    def __init__(self, model: Model, seed: int | None = None, deterministic: bool = False) -> None:
        super().__init__(seed, deterministic)
        self._model, self._packed = model, pack(model)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_packed"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _packed=pack(state["_model"]))

    def __copy__(self) -> "NetworkAgent":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def _logits(self, observations: Bytes, masks: Bytes) -> tuple[Logits, Choices]:
        encoded = encode(observations, masks)
        return self._packed.run(encoded)[0], encoded.choices
