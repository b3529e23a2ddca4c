"""Training with sb3-contrib's MaskablePPO. Most of it needs the `train` extra."""

import importlib
from typing import TYPE_CHECKING, Any

from tenpennies_env.training.settings import Settings

if TYPE_CHECKING:
    from tenpennies_env.agents.network.torch_agent import TorchAgent
    from tenpennies_env.training.network import RankNetwork
    from tenpennies_env.training.policy import PPO_SETTINGS, RankPolicy
    from tenpennies_env.training.recipes import load_recipe
    from tenpennies_env.training.run import train
    from tenpennies_env.training.run_plots import plot_runs
    from tenpennies_env.training.soap import Soap
    from tenpennies_env.training.vec_env import TableVecEnv

__all__ = [
    "PPO_SETTINGS",
    "RankNetwork",
    "RankPolicy",
    "Settings",
    "Soap",
    "TableVecEnv",
    "TorchAgent",
    "load_recipe",
    "plot_runs",
    "train",
]

# Imported when first used, so that `tenpennies --help` never waits for torch.
_MODULE_OF = {
    "PPO_SETTINGS": "training.policy",
    "RankNetwork": "training.network",
    "RankPolicy": "training.policy",
    "Soap": "training.soap",
    "TableVecEnv": "training.vec_env",
    "TorchAgent": "agents.network.torch_agent",
    "load_recipe": "training.recipes",
    "plot_runs": "training.run_plots",
    "train": "training.run",
}
_EXTRA = ("torch", "stable_baselines3", "sb3_contrib", "tensorboard")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            return getattr(importlib.import_module(f"tenpennies_env.{_MODULE_OF[name]}"), name)
        except ModuleNotFoundError as error:
            if error.name not in _EXTRA:
                raise
            raise ModuleNotFoundError(
                f"training needs {error.name}: install this package with its extra, "
                "tenpennies-env[train]",
                name=error.name,
            ) from None
