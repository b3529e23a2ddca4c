"""A trained network as an agent."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.checked_inputs import checked_histories, checked_row, checked_rows
from tenpennies_env.agents.network.choices import (
    UNAVAILABLE,
    Choices,
    Logits,
    chances_of_actions,
    sample_actions,
    spread_over_actions,
)
from tenpennies_env.agents.network.features import encode
from tenpennies_env.agents.network.forward import forward
from tenpennies_env.agents.network.inputs import FEATURES, Inputs
from tenpennies_env.agents.network.model import Model
from tenpennies_env.agents.network.packing import pack
from tenpennies_env.agents.network.training_notes import why_no_win_chances
from tenpennies_env.agents.network.win_chances import as_win_chances, self_play_inputs
from tenpennies_env.core.observation.layout import GAME_OVER_AT, Observation
from tenpennies_env.core.observation.logs import Histories
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.checks import true_or_false
from tenpennies_env.exceptions import BadValueError


class PolicyAgent(BuiltInAgent):
    """Samples from a policy, or with `deterministic` plays its likeliest move."""

    # A block of this many rows keeps its activations in the processor's cache.
    _BLOCK_ROWS = 256
    _no_win_chances: str | None = "it does not say how it was trained"

    def __init__(self, seed: int | None, deterministic: bool) -> None:
        super().__init__(seed)
        self._deterministic = true_or_false("deterministic", deterministic)

    @property
    def _inputs(self) -> Inputs:
        return FEATURES

    @abstractmethod
    def _run(
        self, observations: Bytes, masks: Bytes, *histories: Histories, hidden: Bytes | None = None
    ) -> tuple[Logits, Choices, Logits]:
        """A logit for each choice, the action behind it, and with `hidden` each row's value."""

    def probabilities(self, obs: Observation, *, spread: bool = False) -> Floats:
        """The policy's chance of each of the 304 actions.

        Of actions that differ only in suit it plays one. `spread` shares the chance among them.
        """
        observations, masks = _of_games_in_play(*checked_row(obs))
        logits, actions, _ = self._run(observations, masks, *self._history_in(obs))
        chances: Floats = _by_action(logits, actions)[0]
        if spread:
            by_choice = np.where(actions == UNAVAILABLE, 0, chances[actions])
            chances = spread_over_actions(by_choice, self._inputs.choices_of(observations, masks))[
                0
            ]
        return chances

    def assess(
        self, observations: ArrayLike, masks: ArrayLike, histories: ArrayLike | None = None
    ) -> tuple[Floats, Floats]:
        """Each row's `probabilities`, and its observer's chance of winning, with a tie as a share.

        That chance is from what the seat has seen, if everyone plays as this agent does.

        Raises:
            ValueError: The agent's critic has not learned such a chance.
        """
        if self._no_win_chances:
            raise BadValueError(
                f"this network cannot assess a chance of winning, because {self._no_win_chances}. "
                "A short run teaches it, and keeps its play: "
                "tenpennies train --init IT --assess --out NEW"
            )
        rows, legal = _of_games_in_play(*checked_rows(observations, masks))
        seen: list[Any] = [rows, legal, *checked_histories(histories, len(rows), self.history)]
        chances, wins = np.empty(legal.shape), np.empty(len(rows))
        for block in self._blocks(len(rows)):
            logits, actions, values = self._run(
                *(part[block] for part in seen), hidden=self_play_inputs(rows[block])
            )
            chances[block], wins[block] = (
                _by_action(logits, actions),
                as_win_chances(values, rows[block]),
            )
        return chances, wins

    def _blocks(self, rows: int) -> list[slice]:
        return [
            slice(start, start + self._BLOCK_ROWS) for start in range(0, rows, self._BLOCK_ROWS)
        ]

    def _choose(self, observations: Bytes, masks: Bytes, *histories: Histories) -> Integers:
        if len(masks) > self._BLOCK_ROWS:
            seen: list[Any] = [observations, masks, *histories]
            blocks = ([part[block] for part in seen] for block in self._blocks(len(masks)))
            return np.concatenate([self._choose(*block) for block in blocks])
        actions = np.empty(len(masks), np.int64)
        logits, behind, _ = self._run(observations, masks, *histories)
        if self._deterministic:
            picks = np.where(behind == UNAVAILABLE, -np.inf, logits).argmax(axis=1)
            actions[:] = behind[np.arange(len(picks)), picks]
        else:
            sample_actions(logits, behind, self._random.random(len(behind)), actions)
        return actions


def _of_games_in_play(observations: Bytes, masks: Bytes) -> tuple[Bytes, Bytes]:
    if observations[:, GAME_OVER_AT].any():
        raise BadValueError("the game is over, so there is no decision to judge")
    return observations, masks


def _by_action(logits: Logits, actions: Choices) -> Floats:
    chances = np.zeros((len(logits), ACTIONS))
    chances_of_actions(logits, actions, chances)
    return chances


class NetworkAgent(PolicyAgent):
    """The package's own network, which needs no torch."""

    def __init__(self, model: Model, seed: int | None = None, deterministic: bool = False) -> None:
        super().__init__(seed, deterministic)
        self._model, self._packed = model, pack(model)
        self._no_win_chances = why_no_win_chances(
            model.notes.get("settings"), is_told_its_opponents=True
        )

    def _what_decides(self) -> list[Any]:
        return [self._deterministic, self._packed.panels]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_packed"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _packed=pack(state["_model"]))

    def __copy__(self) -> "NetworkAgent":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def _run(
        self, observations: Bytes, masks: Bytes, *histories: Histories, hidden: Bytes | None = None
    ) -> tuple[Logits, Choices, Logits]:
        encoded = encode(observations, masks)
        logits, values = forward(self._packed, encoded, hidden)
        return logits, encoded.choices, values
