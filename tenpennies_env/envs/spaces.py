"""The Gymnasium spaces that all environments share."""

import contextlib
import reprlib
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike

from tenpennies_env.core.observation.layout import OBSERVATION_BLOCKS, STATE_BLOCKS, upper_bounds
from tenpennies_env.core.observation.logs import COLUMN_LIMITS, Histories
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Bytes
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


def _history_space(length: int, dtype: type[Any] = np.int16) -> dict[str, spaces.Space[Any]]:
    """To add to a dict of spaces. Empty for no history."""
    limits = np.tile(np.array(COLUMN_LIMITS, dtype), (length, 1))
    return {"history": spaces.Box(0, limits, dtype=dtype)} if length else {}


def one_seat_space(dtype: np.dtype[Any], history: int) -> spaces.Space[Any]:
    """In float32 the history is floats too, so that all of it is safe to scale."""
    vector = vector_space(dtype)
    past = _history_space(history, np.int16 if dtype == INT8 else dtype.type)
    return spaces.Dict({"observation": vector, **past}) if history else vector


def one_seat_observation(space: Any, vector: Bytes, history: Histories | None) -> Any:
    """One observation or a batch, as a `one_seat_space` has it."""
    if history is None:
        return vector.astype(space.dtype)
    parts: dict[str, Any] = {"observation": vector, "history": history}
    return {key: part.astype(space[key].dtype) for key, part in parts.items()}


def masked_vector_space(dtype: np.dtype[Any], history: int) -> spaces.Dict:
    parts = {"observation": vector_space(dtype), "action_mask": mask_space()}
    return spaces.Dict(parts | _history_space(history))


def state_space(dtype: np.dtype[Any]) -> spaces.Box:
    return spaces.Box(0, upper_bounds(STATE_BLOCKS).astype(dtype), dtype=dtype.type)
