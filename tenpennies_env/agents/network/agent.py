"""A trained network as an agent."""

import threading
from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.checked_inputs import checked_histories, checked_row, checked_rows
from tenpennies_env.agents.network.choices import (
    CHOICES,
    LIKELIEST,
    UNAVAILABLE,
    Choices,
    Logits,
    chances_of_actions,
    choices_of_actions,
    sample_choices,
    spread_over_actions,
)
from tenpennies_env.agents.network.deciding import Deciding, SingleDecider
from tenpennies_env.agents.network.fixed_point import ONE
from tenpennies_env.agents.network.inputs import HIDDEN_FEATURES
from tenpennies_env.agents.network.model import Model
from tenpennies_env.agents.network.packing import pack
from tenpennies_env.agents.network.training_notes import why_no_win_chances
from tenpennies_env.core.observation.layout import GAME_OVER_AT, Observation
from tenpennies_env.core.observation.logs import Histories
from tenpennies_env.core.observation.reading import by_block
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.scoring import share_behind
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.checks import true_or_false
from tenpennies_env.exceptions import BadValueError

# Where the critic is told that the left neighbour is the learner, and the learner's share of seats.
_LEFT_IS_SELF, _SHARE_OF_SELF = 32, 40
# A block of this many rows keeps its activations in the processor's cache.
_BLOCK_ROWS = 256


class PolicyAgent(BuiltInAgent):
    """Samples from a policy, or with `deterministic` plays its likeliest move."""

    _no_win_chances: str | None = "it does not say how it was trained"

    def __init__(self, seed: int | None, deterministic: bool) -> None:
        super().__init__(seed)
        self._deterministic = true_or_false("deterministic", deterministic)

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
        if spread and logits.shape[1] == CHOICES:  # and not one for each action already
            by_choice = np.where(actions == UNAVAILABLE, 0, chances[actions])
            (chances,) = spread_over_actions(by_choice, choices_of_actions(observations, masks))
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
        for block in _blocks(len(rows)):
            hidden = _self_play_inputs(rows[block])
            logits, actions, values = self._run(*(part[block] for part in seen), hidden=hidden)
            chances[block] = _by_action(logits, actions)
            wins[block] = _as_win_chances(values, rows[block])
        return chances, wins

    def _choose(self, observations: Bytes, masks: Bytes, *histories: Histories) -> Integers:
        if len(masks) > _BLOCK_ROWS:
            seen: list[Any] = [observations, masks, *histories]
            blocks = ([part[block] for part in seen] for block in _blocks(len(masks)))
            return np.concatenate([self._choose(*block) for block in blocks])
        logits, behind, _ = self._run(observations, masks, *histories)
        picks, log_chances = np.empty(len(masks), np.int64), np.empty(len(masks), np.float32)
        sample_choices(logits, behind, self._uniforms(len(masks)), picks, log_chances)
        return behind[np.arange(len(masks)), picks].astype(np.int64)

    def _uniforms(self, count: int) -> Floats:
        return np.full(count, LIKELIEST) if self._deterministic else self._random.random(count)


def _blocks(rows: int) -> list[slice]:
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS)]


def _of_games_in_play(observations: Bytes, masks: Bytes) -> tuple[Bytes, Bytes]:
    if observations[:, GAME_OVER_AT].any():
        raise BadValueError("the game is over, so there is no decision to judge")
    return observations, masks


def _self_play_inputs(observations: Bytes) -> Bytes:
    """The critic's inputs for a table at which everyone is the learner."""
    others = by_block(observations)["players"] - 1
    hidden = np.zeros((len(observations), HIDDEN_FEATURES), np.int8)
    hidden[:, _LEFT_IS_SELF], hidden[:, _SHARE_OF_SELF] = ONE, ONE // others * others
    return hidden


def _as_win_chances(values: Logits, observations: Bytes) -> Floats:
    """A linear critic can overshoot the `"win"` reward's scale a little."""
    return share_behind(values.astype(np.float64), by_block(observations)["players"]).clip(0, 1)


def _by_action(logits: Logits, actions: Choices) -> Floats:
    chances = np.zeros((len(logits), ACTIONS))
    chances_of_actions(logits, actions, chances)
    return chances


class NetworkAgent(PolicyAgent):
    """The package's own network, which needs no torch."""

    def __init__(self, model: Model, seed: int | None = None, deterministic: bool = False) -> None:
        super().__init__(seed, deterministic)
        self._model = model
        settings = model.notes.get("settings")
        self._no_win_chances = why_no_win_chances(settings, is_told_its_opponents=True)
        self._prepare()

    def _what_decides(self) -> list[Any]:
        weights = self._model.weights
        return [self._deterministic, *(weights[name] for name in sorted(weights))]

    def __getstate__(self) -> dict[str, Any]:
        made_anew = ("_packed", "_of_this_thread")
        return {name: value for name, value in vars(self).items() if name not in made_anew}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()

    def _prepare(self) -> None:
        self._packed = pack(self._model)
        self._of_this_thread = threading.local()

    def __copy__(self) -> "NetworkAgent":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def _run(
        self, observations: Bytes, masks: Bytes, *histories: Histories, hidden: Bytes | None = None
    ) -> tuple[Logits, Choices, Logits]:
        rows = np.arange(len(masks))
        run = Deciding(self._packed, observations, masks, rows, np.zeros(len(rows)), hidden).work()
        return run.logits, run.decided.choices, run.decided.values

    def _act(self, obs: Observation) -> int:
        single = self._single_decider()
        try:
            single.load(obs["observation"], obs["action_mask"])
            is_plain = single.has_a_decision()
        except (LookupError, TypeError, ValueError, BufferError):
            is_plain = False
        # The usual way converts other arrays, and explains what is wrong.
        return single.decide(self._uniform()) if is_plain else super()._act(obs)

    def _single_decider(self) -> SingleDecider:
        kept: dict[str, SingleDecider] = vars(self._of_this_thread)
        return kept.get("decider") or kept.setdefault("decider", SingleDecider(self._packed))

    def _uniform(self) -> float:
        return LIKELIEST if self._deterministic else self._random.random()

    def _choose(self, observations: Bytes, masks: Bytes, *histories: Histories) -> Integers:
        count = len(masks)
        if count == 1:
            single = self._single_decider()
            single.load(observations[0], masks[0])
            return np.array([single.decide(self._uniform())], np.int64)
        if count > _BLOCK_ROWS:
            return super()._choose(observations, masks)
        rows, uniforms = np.arange(count), self._uniforms(count)
        return Deciding(self._packed, observations, masks, rows, uniforms).work().actions
