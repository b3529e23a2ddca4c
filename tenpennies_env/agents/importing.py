"""Users' own code, by the name `module:attribute`."""

import functools
import hashlib
import importlib
import inspect
import json
import os
import sys
import types
from pathlib import Path
from typing import Any

from tenpennies_env.agents.errors import AGENT_FAILURES, raised
from tenpennies_env.agents.names import IMPORT_HINT

ALLOW_CODE = "If you trust it, add --allow-code, or allow_code=True in Python."


def import_named(name: str, what: str, folder: str | None = None) -> Any:
    """Import from `folder`, by default the current one, or else from what is installed."""
    module_name, _, attribute = name.partition(":")
    if not attribute or module_name.endswith(".py"):
        raise ValueError(f"{what} {name!r}: {IMPORT_HINT}")
    # `python -m` looks in the current folder, and an installed script does not.
    folder = folder or os.getcwd()
    if folder not in sys.path:
        sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
    except AGENT_FAILURES as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if f"{module_name}.".startswith(f"{missing}."):
            raise ValueError(
                f"{what} {name!r}: no module {module_name!r} is installed or in the current folder"
            ) from None
        raise ValueError(f"{what} {name!r}: importing it {raised(error)}") from error
    try:
        return functools.reduce(getattr, attribute.split("."), module)
    except AttributeError:
        raise ValueError(f"{what} {name!r}: {module!r} has no {attribute!r}") from None


def importable_name(maker: Any) -> str:
    """The name of a class or function. One with `<` in it cannot be imported.

    What tells partials and lambdas apart is part of their names, so that they are not confused.
    """
    if isinstance(maker, functools.partial):
        return f"{importable_name(maker.func)}<{_plain([maker.args, maker.keywords])}>"
    named = maker if hasattr(maker, "__qualname__") else type(maker)
    name = f"{named.__module__}:{named.__qualname__}"
    if named is not maker:
        return f"{name}<{_plain(getattr(maker, '__dict__', {}))}>"
    if "<" in name and isinstance(maker, types.FunctionType):
        code, closed = maker.__code__, inspect.getclosurevars(maker)
        given = [
            code.co_names,
            code.co_consts,
            maker.__defaults__,
            closed.nonlocals,
            closed.globals,
        ]
        return f"{name}<{_plain(given)}>"
    return name


def _plain(values: Any) -> str:
    """A digest of the numbers and text among some values, which is the same in every process."""
    text = json.dumps(values, skipkeys=True, default=lambda other: getattr(other, "__name__", ""))
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def source_file(name: str) -> Path | None:
    """Where the module of a name that has been imported came from."""
    file = getattr(sys.modules.get(name.partition(":")[0]), "__file__", None)
    return Path(file) if file and os.path.isfile(file) else None
