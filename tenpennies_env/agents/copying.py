"""Copying an agent: its memory is its own, and what holds no memory of a game is shared."""

import copy
import sys
import types
import warnings
from collections.abc import Iterator
from typing import Any

from tenpennies_env.agents.protocol import Agent

# Copying one of these would bring along a whole training run, and perhaps the table itself.
_NEVER_COPIED = (
    ("stable_baselines3.common.base_class", "BaseAlgorithm"),
    ("stable_baselines3.common.vec_env", "VecEnv"),
    ("gymnasium", "Env"),
)
_HOLD_NOTHING = (
    *(str, bytes, int, float, type(None), type),
    *(types.FunctionType, types.BuiltinFunctionType, types.CodeType),
)


def copy_agent(agent: Agent, name: str, *, for_another_seat: bool) -> Agent:
    """A deep copy that nothing in the agent can prevent.

    For another seat, torch parameters are shared too: so a thousand seats need one set of
    weights, and all of them follow a network that is still learning.
    """
    shared = _loaded_classes(*_NEVER_COPIED, *[("torch.nn", "Parameter")] * for_another_seat)
    tensor = _loaded_classes(("torch", "Tensor"))
    stand_ins: dict[int, Any] = {}
    seen: dict[int, object] = {}  # which also keeps each part, and so its id, alive
    waiting: list[Any] = [agent]
    while waiting:
        part = waiting.pop()
        if isinstance(part, _HOLD_NOTHING) or id(part) in seen:
            continue
        seen[id(part)] = part
        if isinstance(part, (*shared, types.ModuleType)) and part is not agent:
            stand_ins[id(part)] = part
        elif isinstance(part, tensor) and not part.is_leaf:
            # What a network has just computed, which torch refuses to copy with its history.
            stand_ins[id(part)] = part.detach().clone()
        else:
            try:
                waiting += _parts_of(part)
            except Exception:  # a lock, a file or a session refuses in its own way
                stand_ins[id(part)] = part
                _warn_of_sharing(name, part, for_another_seat)
    try:
        return copy.deepcopy(agent, stand_ins)
    except Exception:  # from a `__deepcopy__` of the user's
        _warn_of_sharing(name, agent, for_another_seat)
        return agent


def _parts_of(whole: Any) -> Iterator[Any]:
    """What `deepcopy` would go on to copy."""
    if type(whole) in (list, tuple, set, frozenset):
        yield from whole
    elif type(whole) is dict:
        yield from (*whole, *whole.values())
    elif not hasattr(type(whole), "__deepcopy__"):
        reducer = copy.dispatch_table.get(type(whole))  # type: ignore[attr-defined]
        recipe = reducer(whole) if reducer else whole.__reduce_ex__(4)
        if not isinstance(recipe, str):
            yield from recipe[1:3]
            yield from (item for items in recipe[3:5] for item in items or ())


def _loaded_classes(*names: tuple[str, str]) -> tuple[Any, ...]:
    """An agent cannot hold an object of a library that has not been imported."""
    return tuple(getattr(sys.modules[home], name) for home, name in names if home in sys.modules)


def _warn_of_sharing(name: str, part: object, for_another_seat: bool) -> None:
    if for_another_seat:
        warnings.warn(
            f"agent {name!r} has a {type(part).__name__} that cannot be copied, so that one object "
            "plays several seats. If it keeps a memory of the game, pass the agent's class or a "
            "function that makes it.",
            stacklevel=1,
        )
