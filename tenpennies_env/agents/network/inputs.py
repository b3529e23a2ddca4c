"""What a network can ask to be given: the features, the plain observation, or both."""

import reprlib
from abc import ABC, abstractmethod
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.agents.network.choices import (
    CHOICES,
    RANK_ROWS,
    UNAVAILABLE,
    Choices,
    choices_of_actions,
    find_choices,
    find_forced_moves,
)
from tenpennies_env.agents.network.features import RANK_FEATURES, TABLE_FEATURES, encode
from tenpennies_env.agents.network.fixed_point import ONE
from tenpennies_env.core.observation.layout import OBSERVATION_SIZE
from tenpennies_env.core.observation.logs import Histories
from tenpennies_env.core.observation.reading import by_block
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Bytes, Integers
from tenpennies_env.exceptions import BadValueError

# The figures on other players that the trainer gives to a critic that asks for them.
HIDDEN_FEATURES = 48

_Encoded: TypeAlias = tuple[tuple[Bytes, ...], Choices]


class Inputs(ABC):
    """Inputs are stored as bytes, in one or more parts. By default each action is its own choice.

    Attributes:
        names, shapes: Of each part, for one row.
        units: For each part, the byte that stands for 1.0.
        choices: How many logits a network gives.
    """

    names: tuple[str, ...]
    shapes: tuple[tuple[int, ...], ...]
    units: tuple[int, ...]
    choices = ACTIONS

    @abstractmethod
    def encode(self, observations: Bytes, masks: Bytes, rows: Integers | None = None) -> _Encoded:
        """The parts and the action behind each choice, for checked rows: all, or those given."""

    def choices_of(self, observations: Bytes, masks: Bytes) -> Choices:
        """`[rows, 304]`: the choice that stands for each legal action."""
        return np.where(masks, np.arange(ACTIONS, dtype=np.int16), np.int16(UNAVAILABLE))

    def choices_behind(self, observations: Bytes, rows: Integers, actions: Integers) -> Integers:
        """The same for one legal action in each of the given rows, which is far quicker."""
        return actions

    def forced_moves(self, observations: Bytes, masks: Bytes, rows: Integers) -> Integers:
        """For the given rows of the engine's: the action if there is one choice, or UNAVAILABLE."""
        legal = masks[rows].view(np.bool_)
        return np.where(legal.sum(axis=1, dtype=np.int16) > 1, UNAVAILABLE, legal.argmax(axis=1))


class _Observation(Inputs):
    names, shapes, units = ("observation",), ((OBSERVATION_SIZE,),), (1,)

    def encode(self, observations: Bytes, masks: Bytes, rows: Integers | None = None) -> _Encoded:
        if rows is not None:
            observations, masks = observations[rows], masks[rows]
        return (observations,), self.choices_of(observations, masks)


class _Features(Inputs):
    names: tuple[str, ...] = "ranks", "table"
    shapes: tuple[tuple[int, ...], ...] = (RANK_ROWS, RANK_FEATURES), (TABLE_FEATURES,)
    units: tuple[int, ...] = ONE, ONE
    choices = CHOICES

    def encode(self, observations: Bytes, masks: Bytes, rows: Integers | None = None) -> _Encoded:
        encoded = encode(observations, masks, rows)
        return (encoded.ranks, encoded.table), encoded.choices

    def choices_of(self, observations: Bytes, masks: Bytes) -> Choices:
        return choices_of_actions(observations, masks)

    def choices_behind(self, observations: Bytes, rows: Integers, actions: Integers) -> Integers:
        choices = np.empty(len(rows), np.int64)
        find_choices(by_block(observations), rows, actions, choices)
        return choices

    def forced_moves(self, observations: Bytes, masks: Bytes, rows: Integers) -> Integers:
        actions, choices = np.empty(len(rows), np.int64), np.empty(CHOICES, np.int16)
        find_forced_moves(by_block(observations), masks, rows, choices, actions)
        return actions

    def as_floats(self, part: Bytes) -> NDArray[np.float32]:
        floats: NDArray[np.float32] = np.multiply(part, 1 / ONE, dtype=np.float32)
        return floats


class _FeaturesAndObservation(_Features):
    names = (*_Features.names, "observation")
    shapes, units = (*_Features.shapes, (OBSERVATION_SIZE,)), (*_Features.units, 1)

    def encode(self, observations: Bytes, masks: Bytes, rows: Integers | None = None) -> _Encoded:
        parts, choices = super().encode(observations, masks, rows)
        return (*parts, observations if rows is None else observations[rows]), choices


def packed_histories(histories: Histories) -> Bytes:
    """Four bytes a row, in place of eight. A kind and a seat share one."""
    kind, seat, card, number = np.moveaxis(histories.astype(np.int32), -1, 0)
    packed: Bytes = (kind | seat << 4 | card << 8 | number << 16)[..., None].view(np.int8)
    return packed


def unpacked_histories(packed: Bytes) -> Integers:
    histories: Integers = packed.view(np.int32) >> np.array([0, 4, 8, 16], np.int64)
    histories &= np.array([15, 15, 255, 2**15 - 1])
    return histories


FEATURES = _Features()
_BY_NAMES: dict[tuple[str, ...], Inputs] = {
    ("features",): FEATURES,
    ("observation",): _Observation(),
    ("features", "observation"): _FeaturesAndObservation(),
}


def inputs_named(given: object) -> Inputs:
    names = tuple(map(str, given if isinstance(given, tuple | list) else [given]))
    if names not in _BY_NAMES:
        raise BadValueError(
            "a network's inputs must be 'features', 'observation' or ('features', 'observation'), "
            f"not {reprlib.repr(given)}"
        )
    return _BY_NAMES[names]
