"""Training with sb3-contrib's MaskablePPO. `train` and `TableVecEnv` need the `train` extra."""

import importlib
from typing import TYPE_CHECKING, Any

from tenpennies_env.training.settings import Settings

if TYPE_CHECKING:
    from tenpennies_env.training.recipes import load_recipe
    from tenpennies_env.training.run import train
    from tenpennies_env.training.vec_env import TableVecEnv

__all__ = ["Settings", "TableVecEnv", "load_recipe", "train"]

# Imported when first used, so that `tenpennies --help` never waits for torch.
_MODULE_OF = {"TableVecEnv": "vec_env", "load_recipe": "recipes", "train": "run"}
_EXTRA = ("torch", "stable_baselines3", "sb3_contrib", "tensorboard")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
        except ModuleNotFoundError as error:
            if error.name not in _EXTRA:
                raise
            raise ModuleNotFoundError(
                f"training needs {error.name}: install this package with its extra, "
                "tenpennies-env[train]",
                name=error.name,
            ) from None
