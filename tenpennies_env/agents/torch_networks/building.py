"""Making a network from its class or name, and moving weights in and out of it."""

import copy
import reprlib
from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor, nn

from tenpennies_env.agents.by_name.importing import import_named, importable_name
from tenpennies_env.agents.errors import AGENT_FAILURES, describe_failure
from tenpennies_env.agents.network.model import Weights
from tenpennies_env.agents.torch_networks.runner import unwrapped
from tenpennies_env.exceptions import BadTypeError, BadValueError

NetworkSource: TypeAlias = Callable[[], nn.Module] | str


def network_name(source: NetworkSource) -> str:
    if isinstance(source, nn.Module) or not (isinstance(source, str) or callable(source)):
        raise BadTypeError(
            "network must be a class, or a function that makes a network with no arguments, not "
            f"an object of type {type(source).__name__}"
        )
    return source if isinstance(source, str) else importable_name(source)


def make_network(source: NetworkSource) -> nn.Module:
    name = network_name(source)
    make = import_named(source, "network") if isinstance(source, str) else source
    try:
        network = make()
    except AGENT_FAILURES as error:
        raise BadValueError(
            f"network {name!r}: making it with no arguments {describe_failure(error)}"
        ) from error
    if not isinstance(network, nn.Module):
        raise BadTypeError(f"network {name!r} gives {reprlib.repr(network)}, not a torch.nn.Module")
    return network


def spare_network(source: NetworkSource) -> nn.Module:
    """One that nobody else holds. Making it draws no number from the caller's generator."""
    with torch.random.fork_rng(devices=[]):
        first, second = make_network(source), make_network(source)
    # A function such as `lambda: net` hands out the same tensors every time.
    tensors = [{*map(id, each.state_dict(keep_vars=True).values())} for each in (first, second)]
    return copy.deepcopy(second) if tensors[0] & tensors[1] else second


def network_with(source: NetworkSource, weights: Weights) -> nn.Module:
    network = spare_network(source)
    load_weights(network, weights)
    return unwrapped(network).eval()


def weights_of(network: nn.Module) -> Weights:
    """A copy of its parameters and buffers."""
    weights = {}
    for name, value in unwrapped(network).state_dict().items():
        if not isinstance(value, Tensor):
            raise BadTypeError(f"the network's state {name!r} is no tensor, so it cannot be saved")
        # NumPy has no bfloat16.
        plain = value.float() if value.dtype == torch.bfloat16 else value
        weights[name] = plain.cpu().numpy().copy()
    return weights


def load_weights(network: nn.Module, weights: Weights) -> None:
    # Model format 2 kept a wrapper's prefix in the names.
    if weights.keys() != network.state_dict().keys():
        network = unwrapped(network)
    try:
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    except RuntimeError as error:
        reason = " ".join(str(error).split())[:400]
        raise BadValueError(f"the saved weights do not fit the network: {reason}") from None
