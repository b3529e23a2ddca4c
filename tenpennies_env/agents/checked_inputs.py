"""Users' observations, masks and histories, checked so that compiled code can read them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tenpennies_env.core.observation.layout import OBSERVATION_SIZE
from tenpennies_env.core.observation.logs import COLUMN_LIMITS, shortened
from tenpennies_env.core.observation.reading import NOT_A_MASK, first_fault
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Bytes
from tenpennies_env.exceptions import BadTypeError, BadValueError


def checked_rows(observations: ArrayLike, masks: ArrayLike) -> tuple[Bytes, Bytes]:
    """Users' observations and masks as arrays that compiled code can safely read."""
    rows, legal = np.asarray(observations), np.asarray(masks)
    if rows.ndim != 2 or rows.shape[1] != OBSERVATION_SIZE or legal.shape != (len(rows), ACTIONS):
        raise BadValueError(
            f"an observation has {OBSERVATION_SIZE} values and its mask {ACTIONS}, but these "
            f"rows have the shapes {rows.shape} and {legal.shape}"
        )
    rows = _as_bytes(rows, "an observation holds small whole numbers: pass it on unscaled")
    legal = _as_bytes(legal, NOT_A_MASK)
    if fault := first_fault(rows, legal):
        raise BadValueError(fault)
    return rows, legal


def _as_bytes(given: NDArray[Any], fault: str) -> Bytes:
    if given.dtype.char in "b?":
        return given.view(np.int8) if given.flags.carray else given.astype(np.int8, order="C")
    with np.errstate(invalid="ignore"):
        if given.dtype.kind not in "iufO" or not (given == (cast := given.astype(np.int8))).all():
            raise BadValueError(fault)
    return np.ascontiguousarray(cast)


def checked_histories(histories: ArrayLike | None, rows: int, length: int) -> list[Any]:
    """As the further arguments of an agent that takes that length: one array, or none."""
    if not length:
        return []
    if histories is None:
        raise BadValueError(
            f"this network reads its seat's history: make the environment with history={length}, "
            "and pass on obs['history'], or the batch's history(). Guessed worlds have none."
        )
    given = np.asarray(histories)
    if given.ndim != 3 or (len(given), given.shape[2]) != (rows, 4) or given.shape[1] < length:
        raise BadValueError(f"the histories must be [{rows}, {length}, 4], not {list(given.shape)}")
    if not ((given >= 0) & (given <= COLUMN_LIMITS) & (given % 1 == 0)).all():
        raise BadValueError("a history holds small whole numbers: pass it on unscaled")
    return [shortened(given.astype(np.int16), length)]


def checked_row(obs: Mapping[str, Any]) -> tuple[Bytes, Bytes]:
    """One observation and its mask, as a checked batch of one."""
    try:
        vector, mask = obs["observation"], obs["action_mask"]
    except (IndexError, KeyError, TypeError):
        raise BadTypeError("an agent takes a dict with 'observation' and 'action_mask'") from None
    return checked_rows(np.asarray(vector)[None], np.asarray(mask)[None])


def parts_of_space(space: Any) -> tuple[Any, int]:
    """The space of the plain observation, and the length of the history beside it, or 0."""
    if getattr(space, "spaces", None) and set(space.spaces) == {"observation", "history"}:
        return space["observation"], space["history"].shape[0]
    return space, 0
