"""Copying an agent: its memory is its own, and what holds no memory of a game is shared."""

import copy
import math
import sys
import types
import warnings
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from tenpennies_env.agents.protocol import Agent

LARGE_TABLE = 4096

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

    For another seat, what the agent has learned is shared too: so a thousand seats need one set of
    weights, and all of them follow a network that is still learning.
    """
    stand_ins, refusing = _stand_ins(agent, share_learning=for_another_seat)
    try:
        twin = copy.deepcopy(agent, stand_ins)
    except Exception:  # from a `__deepcopy__` of the user's
        twin, refusing = agent, [agent]
    if refusing and for_another_seat:
        warnings.warn(
            f"agent {name!r} has a {type(refusing[0]).__name__} that cannot be copied, so that one "
            "object plays several seats. If it keeps a memory of the game, pass the agent's class "
            "or a function that makes it.",
            stacklevel=1,
        )
    return twin


def can_be_copied(agent: Agent) -> bool:
    return not _stand_ins(agent, share_learning=True)[1]


def _stand_ins(agent: Agent, share_learning: bool) -> tuple[dict[int, Any], list[object]]:
    """What a copy gets in place of some parts, by their ids, and the parts that refuse copying."""
    shared = _loaded_classes(*_NEVER_COPIED, *[("torch.nn", "Parameter")] * share_learning)
    tensor = _loaded_classes(("torch", "Tensor"))
    # An agent that is never reset does not empty a large table between games.
    shares_tables = share_learning and not hasattr(agent, "reset")
    stand_ins: dict[int, Any] = {}
    seen: dict[int, object] = {}  # which also keeps each part, and so its id, alive
    waiting: list[Any] = [agent]
    refusing: list[object] = []
    while waiting:
        part = waiting.pop()
        if isinstance(part, _HOLD_NOTHING) or id(part) in seen:
            continue
        seen[id(part)] = part
        is_shared = isinstance(part, (*shared, types.ModuleType)) or (
            shares_tables and _is_large(part)
        )
        if is_shared and part is not agent:
            stand_ins[id(part)] = part
        elif isinstance(part, tensor) and not part.is_leaf:
            # What a network has just computed, which torch refuses to copy with its history.
            stand_ins[id(part)] = part.detach().clone()
        else:
            try:
                waiting += _parts_of(part)
            except Exception:  # a lock, a file or a session refuses in its own way
                stand_ins[id(part)] = part
                refusing.append(part)
    return stand_ins, refusing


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
