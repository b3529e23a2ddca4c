"""A run's optimiser: choosing it, and its state as arrays by parameter number and name."""

from typing import Any

import torch

from tenpennies_env.agents.network.tensor_files import Arrays
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.training.ppo.soap import Soap


def optimizer_options(name: str, weight_decay: float, device: torch.device) -> dict[str, Any]:
    """The optimiser's part of `policy_kwargs`."""
    if name == "soap":
        return {"optimizer_class": Soap, "optimizer_kwargs": {"weight_decay": weight_decay}}
    options = {"eps": 1e-5, "weight_decay": weight_decay, "fused": device.type in ("cpu", "cuda")}
    return {"optimizer_class": torch.optim.AdamW, "optimizer_kwargs": options}


def optimizer_arrays(optimizer: torch.optim.Optimizer) -> Arrays:
    return {
        f"{index}/{name}": torch.as_tensor(value).cpu().numpy()
        for index, state in optimizer.state_dict()["state"].items()
        for name, value in state.items()
    }


def load_optimizer_arrays(optimizer: torch.optim.Optimizer, arrays: Arrays) -> None:
    saved = optimizer.state_dict()
    sizes = {
        str(index): each.numel() for index, each in enumerate(optimizer.param_groups[0]["params"])
    }
    for key, array in arrays.items():
        index, _, name = key.partition("/")
        is_moment = name in ("exp_avg", "exp_avg_sq", "mean", "square")
        if index not in sizes or (is_moment and array.size != sizes[index]):
            raise BadValueError(f"the checkpoint is damaged: optimiser entry {key} does not fit")
        saved["state"].setdefault(int(index), {})[name] = torch.tensor(array)
    optimizer.load_state_dict(saved)
