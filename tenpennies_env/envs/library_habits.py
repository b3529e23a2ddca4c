"""Catching what other libraries would do to an environment without a word."""

import difflib
import inspect
import sys
import warnings
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from tenpennies_env.agents.sb3 import INT8_AND_VEC_NORMALIZE
from tenpennies_env.core.rules.options import OPTION_NAMES
from tenpennies_env.core.rules.refusals import IllegalActionError

_ARGUMENTS = (*OPTION_NAMES, "opponents", "seat", "reward", "on_illegal", "observation_dtype")
_RESETTING = ("reset", "step", "step_wait", "env_reset_passive_checker")


def looks_like_an_argument(name: object) -> bool:
    """Whether someone who sets this would expect the game to change."""
    return bool(difflib.get_close_matches(str(name), _ARGUMENTS, cutoff=0.8))


def position_option(options: Mapping[str, Any] | None) -> Any:
    """The position in `reset`'s options, or None. PettingZoo has foreign keys ignored."""
    if not isinstance(options, Mapping | None):
        raise TypeError(f"options must be a dict, not {type(options).__name__}")
    for key in (options or {}).keys() - {"position"}:
        warnings.warn(ignored_option(key), stacklevel=3)
    return options.get("position") if options else None


def ignored_option(key: object) -> str:
    return (
        f"the option {key!r} has no effect, as reset takes only 'position': give the game's "
        "arguments when the environment is made"
    )


def wrappers_resetting() -> list[Any]:
    """The wrappers through which the caller is being reset, from the inside out.

    An environment has no other way to learn of them.
    """
    found, frame = [], inspect.currentframe()
    while frame and (frame := frame.f_back):
        if frame.f_code.co_name not in _RESETTING:
            break
        found.append(frame.f_locals.get("self"))
    return found[1:]


def warn_of_vec_normalize(wrappers: list[Any], dtype: np.dtype[Any]) -> None:
    if dtype == np.int8 and any(getattr(w, "__dict__", {}).get("norm_obs") for w in wrappers):
        warnings.warn(INT8_AND_VEC_NORMALIZE, stacklevel=2)


def opponents_left_on(wrappers: list[Any]) -> Any:
    """Take the `opponents` that were set on a library's wrapper, which has no use for them.

    Stable-Baselines3's `set_attr` reaches only the outermost wrapper, usually its Monitor.
    """
    for wrapper in wrappers:
        is_stock = type(wrapper).__module__.startswith(("gymnasium.", "stable_baselines3.", "sb3_"))
        if is_stock and isinstance(wrapper, gymnasium.Wrapper) and "opponents" in vars(wrapper):
            return vars(wrapper).pop("opponents")
    return None


def with_maskable_hint(error: IllegalActionError) -> IllegalActionError:
    """Stable-Baselines3's own callbacks and algorithms ignore masks. Its users need telling."""
    if type(error) is not IllegalActionError or "stable_baselines3" not in sys.modules:
        return error
    return IllegalActionError(
        f"{error}. If Stable-Baselines3 chose it without the mask, use sb3-contrib's MaskablePPO, "
        "and from sb3_contrib.common.maskable, MaskableEvalCallback and evaluate_policy."
    )
