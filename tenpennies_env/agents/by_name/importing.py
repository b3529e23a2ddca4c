"""Users' own code, by the name `module:attribute`."""

import functools
import importlib
import os
import sys
from pathlib import Path
from typing import Any

from tenpennies_env.agents.by_name.names import IMPORT_HINT
from tenpennies_env.agents.errors import AGENT_FAILURES, describe_failure
from tenpennies_env.exceptions import BadValueError

ALLOW_CODE = "If you trust it, add --allow-code, or allow_code=True in Python."


def import_named(name: str, what: str, folder: str | None = None) -> Any:
    """Import from `folder`, by default the current one, or else from what is installed."""
    module_name, _, attribute = name.partition(":")
    if not attribute or module_name.endswith(".py"):
        raise BadValueError(f"{what} {name!r}: {IMPORT_HINT}")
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
            raise BadValueError(
                f"{what} {name!r}: no module {module_name!r} is installed or in the current folder"
            ) from None
        raise BadValueError(f"{what} {name!r}: importing it {describe_failure(error)}") from error
    try:
        return functools.reduce(getattr, attribute.split("."), module)
    except AttributeError:
        raise BadValueError(f"{what} {name!r}: {module!r} has no {attribute!r}") from None


def importable_name(maker: Any) -> str:
    """The name of a class or function. One with `<` in it cannot be imported."""
    if isinstance(maker, functools.partial):
        return f"{importable_name(maker.func)}<partial>"
    if not hasattr(maker, "__qualname__"):
        return f"{importable_name(type(maker))}<object>"
    return f"{maker.__module__}:{maker.__qualname__}"


def import_folder(name: str) -> str | None:
    """The folder from which the module of a name has been imported."""
    module, file = name.partition(":")[0], source_file(name)
    if file is None or module == "__main__":
        return None
    return str(file.absolute().parents[module.count(".") + (file.stem == "__init__")])


def source_file(name: str) -> Path | None:
    """Where the module of a name that has been imported came from."""
    file = getattr(sys.modules.get(name.partition(":")[0]), "__file__", None)
    return Path(file) if file and os.path.isfile(file) else None
