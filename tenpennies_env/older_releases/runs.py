"""What the runs of older formats meant by their settings, and by the names of their networks."""

import functools
import hashlib
import inspect
import json
import types
from typing import Any

# Where they differ from today's. A run that began with them goes on with them.
_DEFAULTS_IN_FORMAT_1: dict[str, Any] = {
    "optimizer": "adam",
    "learn_from": 1.0,
    "critic_sees_hands": True,
    "rank_width": 32,
    "table_width": 64,
    "batch": 1024,
    "learning_rate": 3e-3,
    "gae_lambda": 0.9,
}


def stored_settings(stored: dict[str, Any], run_format: int) -> dict[str, Any]:
    """They lack the later settings, and mean what they meant then."""
    as_from_nothing = {"critic_warmup": 0, "value_lambda": None} if stored.get("init") else {}
    return (_DEFAULTS_IN_FORMAT_1 if run_format == 1 else {}) | as_from_nothing | stored


def total_sizes_before_format_4(settings: dict[str, Any], processes: int) -> dict[str, Any]:
    """These were for each of `torchrun`'s processes."""
    return {name: settings[name] * processes for name in ("tables", "rollout", "batch")}


def pickled_settings(state: Any) -> dict[str, Any]:
    """What a `Settings` was given, if it was pickled with a value in every field."""
    if isinstance(state, tuple):  # beside run format 3, with the names of those that were given
        return {name: state[0][name] for name in state[1]["_given"]}
    values = stored_settings(state, 1)
    if values.get("network") or (values["init"] and not values.get("grow")):
        # These had no effect then, and would be refused now.
        for name in ("rank_width", "table_width", "blocks"):
            del values[name]
    return values


def network_name_in_format_2(maker: Any) -> str:
    """Its files have no outputs to check, but a digest of a partial's or a closure's values."""
    if isinstance(maker, str):
        return maker
    if isinstance(maker, functools.partial):
        return f"{network_name_in_format_2(maker.func)}<{_digest([maker.args, maker.keywords])}>"
    named = maker if hasattr(maker, "__qualname__") else type(maker)
    name = f"{named.__module__}:{named.__qualname__}"
    if named is not maker:
        return f"{name}<{_digest(getattr(maker, '__dict__', {}))}>"
    if "<" in name and isinstance(maker, types.FunctionType):
        code, closed = maker.__code__, inspect.getclosurevars(maker)
        given = [code.co_names, code.co_consts, maker.__defaults__, *closed[:2]]
        return f"{name}<{_digest(given)}>"
    return name


def _digest(values: Any) -> str:
    text = json.dumps(values, skipkeys=True, default=lambda other: getattr(other, "__name__", ""))
    return hashlib.sha256(text.encode()).hexdigest()[:8]
