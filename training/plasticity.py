"""Keeping the package's network able to learn: room to grow, and new life for dead units."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
import torch
from torch import Tensor

from tenpennies_env.agents.network.model import Model, Shape, has_bias
from tenpennies_env.agents.network.storage import StoredModel
from tenpennies_env.agents.network.torch_agent import Caller
from tenpennies_env.core.rules.state import Bytes
from tenpennies_env.training.network import RankNetwork

# A new or revived unit starts this quietly, so that the network plays almost as it did.
_QUIET = 0.05


def grown(model: StoredModel, shape: Shape, random: np.random.Generator) -> Model:
    """The model in a larger network. New blocks come first, as the last has no residual."""
    if not isinstance(model, Model):
        raise ValueError("grow is for the package's network, and init is one of your own")
    old = model.shape
    if old == shape or min(np.subtract(astuple(shape), astuple(old))) < 0:
        raise ValueError(
            f"grow needs a larger network than init's, which has rank_width {old.rank_width}, "
            f"table_width {old.table_width} and blocks {old.blocks}"
        )
    weights = {}
    for name, (outputs, inputs) in (shape.layers() | shape.critic_layers()).items():
        weight = random.normal(0, _QUIET / inputs**0.5, (outputs, inputs)).astype(np.float32)
        bias = np.zeros(outputs, np.float32)
        before = _name_before(name, shape.blocks - old.blocks)
        if (learned := model.weights.get(f"{before}.weight")) is not None:
            columns = np.arange(learned.shape[1])
            if name.startswith(("gather", "critic_in")):  # the table's units, and then others
                columns[old.table_width :] += shape.table_width - old.table_width
            weight[: len(learned), columns] = learned
            bias[: len(learned)] = model.weights.get(f"{before}.bias", 0)
        weights[f"{name}.weight"] = weight
        if has_bias(name):
            weights[f"{name}.bias"] = bias
    return Model(shape, weights)


def _name_before(name: str, new_blocks: int) -> str:
    kind, _, block = name.partition("_")
    return f"{kind}_{int(block) - new_blocks}" if block.isdigit() else name


def revive(
    network: RankNetwork, parts: Sequence[Bytes], hidden: Bytes | None, random: np.random.Generator
) -> float:
    """Give new weights to each unit that fires on none of these rows. Returns their share.

    No gradient reaches such a unit, so it would stay dead (arXiv 2302.12902).
    """
    seen: dict[torch.nn.Module, tuple[Tensor, Tensor]] = {}

    def keep(layer: torch.nn.Module, inputs: tuple[Tensor], outputs: Tensor) -> None:
        seen[layer] = inputs[0], outputs.clone()

    hooks = [layer.register_forward_hook(keep) for layer in network.values()]
    all_dead = []
    with torch.no_grad():
        Caller(network)(parts, hidden)
        for hook in hooks:
            hook.remove()
        for layer, biased in _hidden_layers(network):
            inputs, outputs = seen[layer]
            if biased is not layer:
                outputs = outputs + seen[biased][1][:, None]
            all_dead.append(dead := outputs.flatten(0, -2).amax(0) <= 0)
            if dead.any():
                fresh = inputs.new_tensor(random.normal(size=layer.weight[dead].shape))
                response = inputs.flatten(0, -2) @ fresh.T
                scale = _QUIET / response.std(0).clamp(min=1)
                biased.weight[dead] = 0
                layer.weight[dead] = fresh * scale[:, None]
                biased.bias[dead] = _QUIET - response.mean(0) * scale
    return float(torch.cat(all_dead).float().mean())


def _hidden_layers(network: RankNetwork) -> list[tuple[torch.nn.Linear, torch.nn.Linear]]:
    """Each layer before a ReLU, and the one that holds its bias."""
    layers: dict[str, torch.nn.Linear] = dict(network.items())  # type: ignore[arg-type]
    return [
        (layer, layers[name.replace("rank", "spread")])
        for name, layer in layers.items()
        if not (name.startswith("spread") or name.endswith("logits") or name == "critic_out")
    ]
