"""The Gymnasium spaces that all environments share."""

import contextlib
import reprlib
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike

from tenpennies_env.core.observation.layout import OBSERVATION_BLOCKS, STATE_BLOCKS, upper_bounds
from tenpennies_env.core.observation.logs import COLUMN_LIMITS
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.exceptions import BadValueError

INT8: np.dtype[Any] = np.dtype(np.int8)


def checked_dtype(observation_dtype: DTypeLike) -> np.dtype[Any]:
    with contextlib.suppress(TypeError, ValueError):
        if (dtype := np.dtype(observation_dtype)) in (INT8, np.float32):
            return INT8 if dtype == INT8 else dtype
    raise BadValueError(
        f"observation_dtype must be 'int8' or 'float32', not {reprlib.repr(observation_dtype)}"
    )


def vector_space(dtype: np.dtype[Any] = INT8) -> spaces.Space[Any]:
    return spaces.Box(0, upper_bounds(OBSERVATION_BLOCKS).astype(dtype), dtype=dtype.type)


def mask_space(size: int = ACTIONS) -> spaces.Box:
    return spaces.Box(0, 1, (size,), dtype=np.int8)


def history_space(length: int) -> dict[str, spaces.Space[Any]]:
    """To add to a dict of spaces. Empty for no history."""
    limits = np.tile(np.array(COLUMN_LIMITS, np.int16), (length, 1))
    return {"history": spaces.Box(0, limits, dtype=np.int16)} if length else {}


def one_seat_space(dtype: np.dtype[Any], history: int) -> spaces.Space[Any]:
    vector = vector_space(dtype)
    return spaces.Dict({"observation": vector, **history_space(history)}) if history else vector


def masked_vector_space(dtype: np.dtype[Any], history: int) -> spaces.Dict:
    parts = {"observation": vector_space(dtype), "action_mask": mask_space()}
    return spaces.Dict(parts | history_space(history))


def state_space(dtype: np.dtype[Any]) -> spaces.Box:
    return spaces.Box(0, upper_bounds(STATE_BLOCKS).astype(dtype), dtype=dtype.type)
