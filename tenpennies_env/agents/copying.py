"""Copying an agent: its memory is its own, and what it has learned may be shared."""

import copy
import math
import sys
import types
import warnings
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.protocol import Agent

LARGE_TABLE = 4096

_HOLD_NOTHING = (str, bytes, int, float, type(None), type, types.CodeType, types.ModuleType)
_FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType)
_MODEL = ("stable_baselines3.common.base_class", "BaseAlgorithm")
# Copying one of these might bring along the very table at which the agent sits.
_ENVIRONMENTS = (("stable_baselines3.common.vec_env", "VecEnv"), ("gymnasium", "Env"))


def fresh_agent(agent: Agent) -> Agent:
    """The agent for some more games, unaffected by those that it has played."""
    if isinstance(agent, BuiltInAgent):
        return copy.copy(agent)  # seeding it leaves the caller's generator alone
    if hasattr(agent, "reset"):
        return agent
    return _copied(agent, share_weights=False, share_tables=False)[0]


def copy_for_another_seat(agent: Agent, name: str, share_tables: bool = True) -> Agent:
    """A thousand seats need one set of weights, and all follow a network that is still learning."""
    twin, shared = _copied(agent, True, share_tables)
    if shared:
        warnings.warn(
            f"agent {name!r} has a {type(shared[0]).__name__} that is not copied, so that one "
            "object plays several seats. If it keeps a memory of the game, pass the agent's class "
            "or a function that makes it.",
            stacklevel=1,
        )
    return twin


def copies_share_only_weights(agent: Agent) -> bool:
    return not _stand_ins(agent, share_weights=True, share_tables=True)[1]


def _copied(agent: Agent, share_weights: bool, share_tables: bool) -> tuple[Agent, list[object]]:
    stand_ins, shared = _stand_ins(agent, share_weights, share_tables)
    try:
        return copy.deepcopy(agent, stand_ins), shared
    except Exception:  # from a `__deepcopy__` of the user's
        return agent, [agent]


def _stand_ins(
    agent: Agent, share_weights: bool, share_tables: bool
) -> tuple[dict[int, Any], list[object]]:
    """What a copy gets in place of some parts, by their ids, and those that could hold a memory."""
    weights = _loaded_classes(_MODEL, *[("torch.nn", "Parameter")] * share_weights)
    environments, tensor = _loaded_classes(*_ENVIRONMENTS), _loaded_classes(("torch", "Tensor"))
    # An agent that is never reset does not empty a large table between games.
    share_tables &= not hasattr(agent, "reset")
    stand_ins: dict[int, Any] = {}
    seen: dict[int, object] = {}  # which also keeps each part, and so its id, alive
    waiting: list[Any] = [agent]
    shared: list[object] = []
    while waiting:
        part = waiting.pop()
        if id(part) in seen:
            continue
        seen[id(part)] = part
        if isinstance(part, _FUNCTIONS):
            shared += [part] * _holds_something(part)
        elif isinstance(part, (*_HOLD_NOTHING, *weights)) and part is not agent:
            stand_ins[id(part)] = part
        elif isinstance(part, environments) or (share_tables and _is_large(part)):
            shared.append(part)
        elif isinstance(part, tensor) and not part.is_leaf:
            # What a network has just computed, which torch refuses to copy with its history.
            stand_ins[id(part)] = part.detach().clone()
        else:
            try:
                waiting += _parts_of(part)
            except Exception:  # a lock, a file or a session refuses in its own way
                shared.append(part)
    return stand_ins | {id(part): part for part in shared}, shared


def _holds_something(function: Any) -> bool:
    """No function is copied, and so nor are a closure's variables, or the list behind `append`."""
    owner = getattr(function, "__self__", None)
    return bool(getattr(function, "__closure__", None)) or not isinstance(owner, _HOLD_NOTHING)


def _is_large(part: Any) -> bool:
    if isinstance(part, dict | list | set | deque):
        return len(part) > LARGE_TABLE
    is_array = isinstance(part, (np.ndarray, *_loaded_classes(("torch", "Tensor"))))
    return is_array and math.prod(part.shape) > LARGE_TABLE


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
