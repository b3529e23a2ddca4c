"""Any torch network with the trainer's interface: making it, calling it, and playing with it."""

import inspect
import reprlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from tenpennies_env.agents.errors import AGENT_FAILURES, raised
from tenpennies_env.agents.importing import import_named, importable_name
from tenpennies_env.agents.network.agent import PolicyAgent
from tenpennies_env.agents.network.choices import Choices, Logits
from tenpennies_env.agents.network.inputs import FEATURES, HIDDEN_FEATURES, Inputs, inputs_named
from tenpennies_env.agents.network.model import Weights
from tenpennies_env.agents.network.storage import StoredModel
from tenpennies_env.agents.network.win_chances import why_no_win_chances
from tenpennies_env.core.rules.state import Bytes

NetworkSource: TypeAlias = Callable[[], nn.Module] | str


class Caller:
    """Calls a network on stored bytes, in the way that its `inputs` and signature ask for."""

    def __init__(self, network: nn.Module) -> None:
        if not isinstance(network, nn.Module):
            raise TypeError(f"a network is a torch.nn.Module, not {reprlib.repr(network)}")
        self.network = network
        self.inputs: Inputs = inputs_named(getattr(network, "inputs", "features"))
        self.takes_hidden = "hidden" in inspect.signature(network.forward).parameters

    @property
    def device(self) -> torch.device:
        return next((each.device for each in self.network.parameters()), torch.device("cpu"))

    def __call__(
        self, parts: Sequence[Bytes], hidden: Bytes | None = None
    ) -> tuple[Tensor, Tensor]:
        """Logits and values in float32. Without `hidden`, a critic that takes it gets zeros."""
        rows, device = len(parts[0]), self.device
        given = [self.inputs.as_floats(part) for part in parts]
        extra = {}
        if self.takes_hidden:
            hidden = np.zeros((rows, HIDDEN_FEATURES), np.int8) if hidden is None else hidden
            extra["hidden"] = torch.from_numpy(FEATURES.as_floats(hidden)).to(device)
        outputs = self.network(*(torch.from_numpy(part).to(device) for part in given), **extra)
        wanted = [(rows, self.inputs.choices), (rows,)]
        is_pair = isinstance(outputs, tuple | list)
        found = [getattr(each, "shape", each) for each in (outputs if is_pair else [outputs])]
        if found != wanted:
            shapes = [list(each) if isinstance(each, torch.Size) else each for each in found]
            raise ValueError(
                f"for {rows} rows a network must return logits of shape {list(wanted[0])} and "
                f"values of shape [{rows}], but it returned {reprlib.repr(shapes)[1:-1]}"
            )
        return outputs[0].float(), outputs[1].float()


class TorchAgent(PolicyAgent):
    """Plays with a torch network that has the trainer's interface, in evaluation mode.

    It follows the network as that goes on learning.

    Args:
        network: A module such as `RankNetwork()`, on any device.
        seed: Seeds its sampling, which leaves torch's global generator alone.
        deterministic: Play the likeliest move and do not sample.
    """

    def __init__(
        self, network: nn.Module, seed: int | None = None, *, deterministic: bool = False
    ) -> None:
        super().__init__(seed, deterministic)
        self._caller = Caller(network)
        self.name = type(network).__name__

    @property
    def _inputs(self) -> Inputs:
        return self._caller.inputs

    def _what_decides(self) -> list[Any]:
        return [self._deterministic, *weights_of(self._caller.network).values()]

    def _run(
        self, observations: Bytes, masks: Bytes, hidden: Bytes | None = None
    ) -> tuple[Logits, Choices, Logits]:
        parts, actions = self._inputs.encode(observations, masks)
        with evaluation_mode(self._caller.network):
            outputs = self._caller(parts, hidden)
        logits, values = (np.ascontiguousarray(output.cpu().numpy()) for output in outputs)
        if not np.isfinite(logits[actions >= 0]).all():
            raise ValueError("the network's logits are not all finite")
        return logits, actions, values


def stored_agent(source: NetworkSource, model: StoredModel, deterministic: bool) -> TorchAgent:
    agent = TorchAgent(network_with(source, model.weights), deterministic=deterministic)
    agent._no_win_chances = why_no_win_chances(model.notes, agent._caller.takes_hidden)
    return agent


@contextmanager
def evaluation_mode(network: nn.Module) -> Iterator[None]:
    """No dropout and no gradients. Each layer then goes back to the mode that it had."""
    learning = [layer for layer in network.modules() if layer.training]
    if learning:
        network.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for layer in learning:
            layer.training = True


def network_name(source: NetworkSource) -> str:
    if isinstance(source, nn.Module) or not (isinstance(source, str) or callable(source)):
        raise TypeError(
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
        raise ValueError(
            f"network {name!r}: making it with no arguments {raised(error)}"
        ) from error
    if not isinstance(network, nn.Module):
        raise TypeError(f"network {name!r} gives {reprlib.repr(network)}, not a torch.nn.Module")
    return network


def network_with(source: NetworkSource, weights: Weights) -> nn.Module:
    """A new network with these weights. Making it draws no number from the caller's generator."""
    with torch.random.fork_rng(devices=[]):
        network = make_network(source)
    load_weights(network, weights)
    return network.eval()


def weights_of(network: nn.Module) -> Weights:
    """A copy of its parameters and buffers."""
    weights = {}
    for name, value in network.state_dict().items():
        if not isinstance(value, Tensor):
            raise TypeError(f"the network's state {name!r} is no tensor, so it cannot be saved")
        # NumPy has no bfloat16.
        plain = value.float() if value.dtype == torch.bfloat16 else value
        weights[name] = plain.cpu().numpy().copy()
    return weights


def load_weights(network: nn.Module, weights: Weights) -> None:
    try:
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    except RuntimeError as error:
        reason = " ".join(str(error).split())[:400]
        raise ValueError(f"the saved weights do not fit the network: {reason}") from None
