"""Keeping the package's network able to learn, by giving its dead units new life."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from tenpennies_env.agents.torch_networks.runner import NetworkRunner
from tenpennies_env.core.rules.state import Bytes
from tenpennies_env.training.networks.rank_network import RankNetwork

# A new or revived unit starts this quietly, so that the network plays almost as it did.
QUIET = 0.05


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
        NetworkRunner(network)(parts, hidden)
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
                scale = QUIET / response.std(0).clamp(min=1)
                biased.weight[dead] = 0
                layer.weight[dead] = fresh * scale[:, None]
                biased.bias[dead] = QUIET - response.mean(0) * scale
    return float(torch.cat(all_dead).float().mean())


def _hidden_layers(network: RankNetwork) -> list[tuple[torch.nn.Linear, torch.nn.Linear]]:
    """Each layer before a ReLU, and the one that holds its bias."""
    layers: dict[str, torch.nn.Linear] = dict(network.items())  # type: ignore[arg-type]
    return [
        (layer, layers[name.replace("rank", "spread")])
        for name, layer in layers.items()
        if not (name.startswith("spread") or name.endswith("logits") or name == "critic_out")
    ]
