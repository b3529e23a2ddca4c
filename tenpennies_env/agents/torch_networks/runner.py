"""Calling any torch network that has the trainer's interface."""

import inspect
import reprlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tenpennies_env.agents.network.choices import Choices
from tenpennies_env.agents.network.inputs import (
    FEATURES,
    HIDDEN_FEATURES,
    Inputs,
    inputs_named,
    packed_histories,
    unpacked_histories,
)
from tenpennies_env.agents.protocol import history_length
from tenpennies_env.core.observation.logs import Histories, checked_history
from tenpennies_env.core.rules.state import Bytes, Integers
from tenpennies_env.exceptions import BadTypeError, BadValueError

_PARALLEL = (nn.DataParallel, nn.parallel.DistributedDataParallel)


def unwrapped(network: nn.Module) -> nn.Module:
    """The module inside `torch.compile` and `DataParallel`, which hide its signature and names."""
    inner = (
        network.module if isinstance(network, _PARALLEL) else getattr(network, "_orig_mod", None)
    )
    return network if inner is None else unwrapped(inner)


def scripted_class(network: nn.Module) -> type[nn.Module] | None:
    return getattr(getattr(network, "_concrete_type", None), "py_class", None)


def declared(network: nn.Module, name: str, default: Any) -> Any:
    """An attribute of the network. Scripting leaves those of its class behind."""
    network = unwrapped(network)
    inherited = getattr(scripted_class(network), name, default)
    return getattr(network, name, partial(inherited, network) if callable(inherited) else inherited)


def _parameters_of(forward: Any) -> dict[str, bool]:
    """Whether each must be given."""
    if isinstance(forward, torch.ScriptMethod):
        return {each.name: not each.has_default_value() for each in forward.schema.arguments[1:]}
    parameters = inspect.signature(forward).parameters.values()
    return {p.name: p.default is p.empty and p.kind is not p.VAR_KEYWORD for p in parameters}


class Pass(NamedTuple):
    """A forward pass: logits and values in float32, any third output, and what led to them."""

    logits: Tensor
    values: Tensor
    third: Any
    inputs: tuple[Tensor, ...]


class NetworkRunner:
    """Calls a network on stored bytes, in the way that its `inputs` and signature ask for.

    Attributes:
        history: How many rows it reads. They are then the last part of its inputs.
    """

    history = 0

    def __init__(self, network: nn.Module) -> None:
        if not isinstance(network, nn.Module):
            raise BadTypeError(f"a network is a torch.nn.Module, not {reprlib.repr(network)}")
        self.network = network
        self.inputs: Inputs = inputs_named(declared(network, "inputs", "features"))
        parameters = _parameters_of(unwrapped(network).forward)
        self.takes_hidden, self._names_history = "hidden" in parameters, "history" in parameters
        needed = sum(is_needed for name, is_needed in parameters.items() if name != "hidden")
        if self._names_history or needed > len(self.inputs.shapes):
            self.history = checked_history(history_length(declared(network, "history", 0)))
        if parameters.get("history") and not self.history:
            raise BadValueError(
                "`forward` takes a history: give the network its length, as in self.history = 64"
            )

    def encode(
        self, observations: Bytes, masks: Bytes, rows: Integers | None, *histories: Histories
    ) -> tuple[tuple[Bytes, ...], Choices]:
        """As `Inputs.encode`. The histories are of those rows only."""
        parts, actions = self.inputs.encode(observations, masks, rows)
        return (*parts, *map(packed_histories, histories)), actions

    @property
    def device(self) -> torch.device:
        return next((each.device for each in self.network.parameters()), torch.device("cpu"))

    def __call__(
        self, parts: Sequence[Bytes], hidden: Bytes | None = None
    ) -> tuple[Tensor, Tensor]:
        return self.run(parts, hidden)[:2]

    def run(self, parts: Sequence[Bytes], hidden: Bytes | None = None) -> Pass:
        """Without `hidden`, a critic that takes it gets zeros."""
        rows, device = len(parts[0]), self.device
        floats = map(self.inputs.as_floats, parts[: len(self.inputs.shapes)])
        arrays = *floats, *map(unpacked_histories, parts[len(self.inputs.shapes) :])
        given = by_place = tuple(torch.from_numpy(array).to(device) for array in arrays)
        extra = {}
        if self.history and self._names_history:
            by_place, extra["history"] = given[:-1], given[-1]
        if self.takes_hidden:
            hidden = np.zeros((rows, HIDDEN_FEATURES), np.int8) if hidden is None else hidden
            extra["hidden"] = torch.from_numpy(FEATURES.as_floats(hidden)).to(device)
        outputs = self.network(*by_place, **extra)
        wanted = [(rows, self.inputs.choices), (rows,)]
        is_pair = isinstance(outputs, tuple | list)
        found = [getattr(each, "shape", each) for each in (outputs if is_pair else [outputs])]
        if found[:2] != wanted or len(found) > 3:
            shapes = [list(each) if isinstance(each, torch.Size) else each for each in found]
            raise BadValueError(
                f"for {rows} rows a network must return logits of shape {list(wanted[0])} and "
                f"values of shape [{rows}], and at most one more output, but it "
                f"returned {reprlib.repr(shapes)[1:-1]}"
            )
        third = outputs[2] if len(outputs) == 3 else None
        return Pass(outputs[0].float(), outputs[1].float(), third, given)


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
