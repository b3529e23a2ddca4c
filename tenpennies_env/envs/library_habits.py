"""Catching what other libraries would do to an environment without a word."""

import difflib
import inspect
import sys
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from tenpennies_env.agents.resolver import as_given
from tenpennies_env.agents.sb3 import INT8_AND_VEC_NORMALIZE
from tenpennies_env.core.rules.options import OPTION_NAMES
from tenpennies_env.core.rules.refusals import IllegalActionError

_ARGUMENTS = (*OPTION_NAMES, "opponents", "seat", "reward", "on_illegal", "observation_dtype")
_LIBRARIES = ("gymnasium.", "stable_baselines3.", "sb3_contrib.", "tenpennies_env.")
_PASSED_ON = ("reset", "step", "step_wait", "env_reset_passive_checker")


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


def wrappers_calling() -> list[Any]:
    """The wrappers through which the caller is being reset or stepped, from the inside out.

    An environment has no other way to learn of them.
    """
    found, frame = [], inspect.currentframe()
    while frame and (frame := frame.f_back):
        if frame.f_code.co_name not in _PASSED_ON:
            break
        found.append(frame.f_locals.get("self"))
    return found[1:]


def warn_of_vec_normalize(wrappers: list[Any]) -> None:
    for wrapper in wrappers:
        scales = getattr(wrapper, "__dict__", {}).get("norm_obs")
        if scales and wrapper.observation_space.dtype == np.int8:
            warnings.warn(INT8_AND_VEC_NORMALIZE, stacklevel=1)


def opponents_left_on(wrappers: list[Any], env: Any) -> Any:
    """Take the `opponents` set on a library's wrapper of `env`, which has no use for them.

    Stable-Baselines3's `set_attr` reaches only the outermost wrapper, usually its Monitor.
    """
    for wrapper in wrappers:
        is_wrapper = wrapper is not env and hasattr(type(wrapper), "unwrapped")
        if not (is_wrapper and "opponents" in vars(wrapper)):
            continue
        if type(wrapper).__module__.startswith(_LIBRARIES) and wrapper.unwrapped is env:
            return vars(wrapper).pop("opponents")
        if repr(as_given(wrapper.opponents)) != repr(env.opponents):
            warnings.warn(
                f"`opponents` was set on {type(wrapper).__name__}, which does not reach the game: "
                'call set_opponents, or env_method("set_opponents", ...) on a vector',
                stacklevel=1,
            )
    return None


def with_maskable_hint(error: IllegalActionError) -> IllegalActionError:
    """Stable-Baselines3's own callbacks and algorithms ignore masks. Its users need telling."""
    if type(error) is not IllegalActionError or "stable_baselines3" not in sys.modules:
        return error
    return IllegalActionError(
        f"{error}. If Stable-Baselines3 chose it without the mask, use sb3-contrib's MaskablePPO, "
        "and from sb3_contrib.common.maskable, MaskableEvalCallback and evaluate_policy."
    )
