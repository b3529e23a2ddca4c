"""What a network can ask to be given: the features, or the plain observation."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.agents.network.choices import (
    CHOICES,
    RANK_ROWS,
    UNAVAILABLE,
    Choices,
    choices_of_actions,
)
from tenpennies_env.agents.network.features import RANK_FEATURES, TABLE_FEATURES, encode
from tenpennies_env.agents.network.fixed_point import ONE
from tenpennies_env.core.observation.layout import OBSERVATION_SIZE
from tenpennies_env.core.observation.logs import Histories
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Bytes, Integers
from tenpennies_env.core.runtime.checks import one_of

# The figures on other players that the trainer gives to a critic that asks for them.
HIDDEN_FEATURES = 48


class Inputs(ABC):
    """Inputs are stored as bytes, in one or more parts.

    Attributes:
        shapes: Of each part, for one row.
        choices: How many logits a network gives.
        unit: The byte that stands for 1.0.
    """

    shapes: tuple[tuple[int, ...], ...]
    choices: int
    unit: int

    @abstractmethod
    def encode(
        self, observations: Bytes, masks: Bytes, rows: Integers | None = None
    ) -> tuple[tuple[Bytes, ...], Choices]:
        """The parts and the action behind each choice, for checked rows: all, or those given."""

    @abstractmethod
    def choices_of(self, observations: Bytes, masks: Bytes) -> Choices:
        """`[rows, 304]`: the choice that stands for each legal action."""

    def as_floats(self, part: Bytes) -> NDArray[np.float32]:
        floats: NDArray[np.float32] = np.multiply(part, 1 / self.unit, dtype=np.float32)
        return floats


class _Features(Inputs):
    shapes, choices, unit = ((RANK_ROWS, RANK_FEATURES), (TABLE_FEATURES,)), CHOICES, ONE

    def encode(
        self, observations: Bytes, masks: Bytes, rows: Integers | None = None
    ) -> tuple[tuple[Bytes, ...], Choices]:
        encoded = encode(observations, masks, rows)
        return (encoded.ranks, encoded.table), encoded.choices

    def choices_of(self, observations: Bytes, masks: Bytes) -> Choices:
        return choices_of_actions(observations, masks)


class _Observation(Inputs):
    shapes, choices, unit = ((OBSERVATION_SIZE,),), ACTIONS, 1

    def encode(
        self, observations: Bytes, masks: Bytes, rows: Integers | None = None
    ) -> tuple[tuple[Bytes, ...], Choices]:
        if rows is not None:
            observations, masks = observations[rows], masks[rows]
        return (observations,), self.choices_of(observations, masks)

    def choices_of(self, observations: Bytes, masks: Bytes) -> Choices:
        return np.where(masks, np.arange(ACTIONS, dtype=np.int16), np.int16(UNAVAILABLE))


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
_BY_NAME = {"features": FEATURES, "observation": _Observation()}


def inputs_named(name: object) -> Inputs:
    return _BY_NAME[one_of("a network's inputs", name, tuple(_BY_NAME))]
