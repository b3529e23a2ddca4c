"""What Stable-Baselines3 does round an environment, and would do without a word."""

import inspect
import sys
import warnings
from typing import Any

import numpy as np

from tenpennies_env.agents.by_name.resolver import as_given
from tenpennies_env.agents.sb3 import INT8_AND_VEC_NORMALIZE, parts_of_space
from tenpennies_env.core.rules.refusals import IllegalActionError

_PASSED_ON = ("reset", "step", "step_wait", "env_reset_passive_checker")


def heed_wrappers(env: Any) -> None:
    """Look at the wrappers through which `env` is called. It has no other way to learn of them."""
    frame = inspect.currentframe()
    while frame and (frame := frame.f_back) and frame.f_code.co_name in _PASSED_ON:
        wrapper: Any = frame.f_locals.get("self")
        if wrapper is not env and hasattr(type(wrapper), "unwrapped"):
            scales = vars(wrapper).get("norm_obs")
            if scales and parts_of_space(wrapper.observation_space)[0].dtype == np.int8:
                warnings.warn(INT8_AND_VEC_NORMALIZE, stacklevel=1)
            if "opponents" in vars(wrapper):
                _pass_opponents_on(wrapper, env)


def _pass_opponents_on(wrapper: Any, env: Any) -> None:
    """A vector's `set_attr` reaches only the outermost wrapper, usually a Monitor."""
    library = type(wrapper).__module__.partition(".")[0]
    has_no_use = library in ("gymnasium", "stable_baselines3", "sb3_contrib", "tenpennies_env")
    if has_no_use and wrapper.unwrapped is env:
        env.set_opponents(vars(wrapper).pop("opponents"))
    elif repr(as_given(wrapper.opponents)) != repr(env.opponents):
        warnings.warn(
            f"`opponents` was set on {type(wrapper).__name__}, which does not reach the game: "
            'call set_opponents, or env_method("set_opponents", ...) on a vector',
            stacklevel=1,
        )


def with_maskable_hint(error: IllegalActionError) -> IllegalActionError:
    """Stable-Baselines3's own callbacks and algorithms ignore masks. Its users need telling."""
    if type(error) is not IllegalActionError or "stable_baselines3" not in sys.modules:
        return error
    return IllegalActionError(
        f"{error}. If Stable-Baselines3 chose it without the mask, use sb3-contrib's MaskablePPO, "
        "and from sb3_contrib.common.maskable, MaskableEvalCallback and evaluate_policy."
    )
