"""The Gymnasium spaces that all environments share."""

from typing import Any

import numpy as np
from gymnasium import spaces

from tenpennies_env.core.actions import ACTIONS
from tenpennies_env.core.layout import OBSERVATION_BLOCKS, STATE_BLOCKS, upper_bounds


def vector_space() -> spaces.Space[Any]:
    return spaces.Box(0, upper_bounds(OBSERVATION_BLOCKS), dtype=np.int8)


def masked_vector_space() -> spaces.Dict:
    mask = spaces.Box(0, 1, (ACTIONS,), dtype=np.int8)
    return spaces.Dict({"observation": vector_space(), "action_mask": mask})


def state_space() -> spaces.Box:
    return spaces.Box(0, upper_bounds(STATE_BLOCKS), dtype=np.int8)
