"""Training with sb3-contrib's MaskablePPO. Most of it needs the `train` extra."""

from typing import Any

import lazy_loader

from tenpennies_env.exceptions import MissingPackageError

# Each name of `__init__.pyi` is imported when first used, so that `--help` never waits for torch.
_imported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    try:
        return _imported(name)
    except ModuleNotFoundError as error:
        raise MissingPackageError(
            f"training needs {error.name}: install this package with its extra, "
            "tenpennies-env[train]",
            name=error.name,
        ) from None
