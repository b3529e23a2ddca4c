"""What Stable-Baselines3 does round an environment, and would do without a word."""

import inspect
import sys
from typing import Any

import numpy as np

from tenpennies_env.agents.by_name.resolver import as_given
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.exceptions import BadValueError

_WRAPPED_CALLS = ("reset", "step", "step_wait")
_LIBRARIES = ("gymnasium", "stable_baselines3", "sb3_contrib", "tenpennies_env")


def check_wrappers(env: Any, has_new_opponents: bool = False) -> None:
    """Look at the wrappers through which `env` is called. It has no other way to learn of them."""
    frame = inspect.currentframe()
    while frame and (frame := frame.f_back):
        wrapper: Any = frame.f_code.co_name in _WRAPPED_CALLS and frame.f_locals.get("self")
        if wrapper is not env and hasattr(type(wrapper), "unwrapped"):
            attributes = getattr(wrapper, "__dict__", {})
            if attributes.get("norm_obs"):
                _require_floats(wrapper)
            if "opponents" in attributes and wrapper.unwrapped is env:
                _pass_opponents_on(wrapper, env, has_new_opponents)


def _require_floats(normaliser: Any) -> None:
    """Stable-Baselines3 stores a rollout in its space's type, which cuts scaled values to 0."""
    space, keys = normaliser.observation_space, normaliser.norm_obs_keys
    parts = {key: space[key] for key in keys} if keys else {"observation": space}
    if whole := [key for key, part in parts.items() if not np.issubdtype(part.dtype, np.floating)]:
        remedy = 'make the environment with observation_dtype="float32"'
        if "action_mask" in whole:
            remedy = "pass it norm_obs=False, as the features are scaled already"
        raise BadValueError(
            f"VecNormalize would make the model learn from a {whole[0]!r} that is mostly 0, as "
            f"that is stored in whole numbers: {remedy}"
        )


def _pass_opponents_on(wrapper: Any, env: Any, has_new_opponents: bool) -> None:
    """A vector's `set_attr` reaches only the outermost wrapper, usually a Monitor."""
    # If `set_opponents` has been called too, there is no telling which of the two came last.
    if type(wrapper).__module__.partition(".")[0] in _LIBRARIES and not has_new_opponents:
        env.set_opponents(wrapper.opponents)
        del wrapper.opponents
    elif repr(as_given(wrapper.opponents)) != repr(env.opponents):
        raise BadValueError(
            f"`opponents` was set on {type(wrapper).__name__}, which does not reach the game: call "
            'set_opponents, or env_method("set_opponents", ...) on a vector. If that attribute is '
            "the wrapper's own, rename it."
        )


def with_maskable_hint(error: IllegalActionError) -> IllegalActionError:
    """Stable-Baselines3's own callbacks and algorithms ignore masks. Its users need telling."""
    if type(error) is not IllegalActionError or "stable_baselines3" not in sys.modules:
        return error
    return IllegalActionError(
        f"{error}. If Stable-Baselines3 chose it without the mask, use sb3-contrib's MaskablePPO, "
        "and from sb3_contrib.common.maskable, MaskableEvalCallback and evaluate_policy."
    )
