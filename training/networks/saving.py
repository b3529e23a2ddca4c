"""A torch network as a model file's contents, which play as it does."""

import functools
import re
import warnings
from dataclasses import astuple

import numpy as np
import torch
from torch import nn

from tenpennies_env.agents.network.model import Model, Outputs, Shape, Weights
from tenpennies_env.agents.network.storage import OwnModel, StoredModel
from tenpennies_env.agents.torch_networks.agent import TorchAgent as TorchAgent
from tenpennies_env.agents.torch_networks.building import (
    NetworkSource,
    network_name,
    network_with,
    weights_of,
)
from tenpennies_env.agents.torch_networks.probes import gives, outputs_of
from tenpennies_env.agents.torch_networks.runner import NetworkRunner, unwrapped
from tenpennies_env.exceptions import BadValueError, RefusalError
from tenpennies_env.training.networks.rank_network import RankNetwork


def is_unmodified(network: nn.Module) -> bool:
    """Whether it is the package's own class as that is made, and so has the compiled twin."""
    network = unwrapped(network)
    if type(network) is not RankNetwork:
        return False
    return _make_up(network) == _stock_make_up(network.shape)


@functools.cache
def _stock_make_up(shape: Shape) -> list[object]:
    with torch.random.fork_rng(devices=[]):
        return _make_up(RankNetwork(*astuple(shape)).float())


def _make_up(network: nn.Module) -> list[object]:
    layers = [
        (
            type(layer),
            "forward" in vars(layer),
            bool(layer._forward_hooks or layer._forward_pre_hooks),
        )
        for layer in network.modules()
    ]
    return [
        *layers,
        {name: (each.shape, each.dtype) for name, each in network.state_dict().items()},
    ]


def layers_of(network: nn.Module) -> str:
    return re.sub(r" at 0x\w+", "", repr(unwrapped(network)))


def stored_model(network: nn.Module, source: NetworkSource, had_twin: bool) -> StoredModel:
    """A copy of the weights, with a warning if they are not all that the network's play needs.

    `had_twin`: it began as ours. It stays so under a hook that only watches it.
    """
    weights, outputs = weights_of(network), outputs_of(network)
    if not all(np.isfinite(each).all() for each in outputs.values()):
        raise DivergedError("the network's outputs are NaN or infinite")
    for name in (name for name, value in weights.items() if np.isnan(value).any()):
        raise DivergedError(f"the network's {name} holds NaN")
    if had_twin and isinstance(ours := unwrapped(network), RankNetwork):
        plain = functools.partial(RankNetwork, *astuple(ours.shape))
        if not _why_not_remade(plain, weights, outputs, ours):
            return Model(ours.shape, weights, {}, outputs)
    if problem := _why_not_remade(source, weights, outputs, network):
        warnings.warn(
            f"the weights are saved, but {network_name(source)!r} cannot play from them as this "
            f"network does: {problem}. The file loads only with a network= that makes it as it is "
            "now. Keep all that changes in parameters or persistent buffers.",
            stacklevel=1,
        )
    return OwnModel(network_name(source), weights, {}, outputs)


def _why_not_remade(
    source: NetworkSource, weights: Weights, outputs: Outputs, like: nn.Module
) -> str:
    try:
        remade = network_with(source, weights).to(NetworkRunner(like).device)
    except RefusalError as error:
        return str(error)
    return "" if gives(remade, outputs) else "made anew, it gives other outputs"


class DivergedError(BadValueError):
    """The weights are no longer worth saving."""
