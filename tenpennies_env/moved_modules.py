"""Pickles and Stable-Baselines3 archives name classes by module. The old names still lead there."""

import importlib
import sys
from types import ModuleType
from typing import Any

# For each module of a release that has moved since: where it is, and its classes.
_MOVED = {
    "core.options": ("core.rules.options", "Options"),
    "core.refusals": ("core.rules.refusals", "IllegalActionError"),
    "core.threads": ("core.runtime.threads", "Workers"),
    "envs.table": ("envs.single_table", "Table"),
    "agents.faults": ("agents.errors", "AgentError"),
    "agents.loading": ("agents.resolver", "load_agent"),
    "core.actions": ("core.rules.actions", "action_id", "action_name"),
    "core.cards": ("core.rules.cards", "card_id", "card_name"),
    "render.chronicle": ("records.chronicle", "Chronicle", "Event"),
    "core.layout": ("core.observation.layout", "observation_blocks"),
}
# What stands in for a class whose fields have changed.
_RENAMED = {"Event": "EventOfRelease1"}


class _Signpost(ModuleType):
    """Imports nothing until a pickle asks for one of its names."""

    def __getattr__(self, name: str) -> Any:
        home, *names = _MOVED[self.__name__.removeprefix(f"{__package__}.")]
        if name not in names:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__package__}.{home}"), _RENAMED.get(name, name))


def keep_old_names() -> None:
    for old in _MOVED:
        sys.modules[f"{__package__}.{old}"] = _Signpost(f"{__package__}.{old}")
