"""Calling any torch network that has the trainer's interface."""

import inspect
import reprlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tenpennies_env.agents.network.choices import Choices
from tenpennies_env.agents.network.fixed_point import ONE
from tenpennies_env.agents.network.inputs import (
    HIDDEN_FEATURES,
    Inputs,
    inputs_named,
    packed_histories,
    unpacked_histories,
)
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


def _signature_of(forward: Any) -> inspect.Signature:
    if not isinstance(forward, torch.ScriptMethod):
        return inspect.signature(forward)
    kind, required = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    return inspect.Signature(
        [
            inspect.Parameter(
                each.name, kind, default=None if each.has_default_value() else required
            )
            for each in forward.schema.arguments[1:]
        ]
    )


class Pass(NamedTuple):
    """A forward pass: logits and values in float32, any third output, and what led to them."""

    logits: Tensor
    values: Tensor
    third: Any
    inputs: tuple[Tensor, ...]


class NetworkRunner:
    """Calls a network on stored bytes.

    `forward` gets its `inputs` in order, and then its history if it has `history = N`, whatever the
    parameters are called. Only a parameter named `hidden` is apart: it gets the critic's inputs.

    Attributes:
        history: How many rows it reads. They are then the last part of its inputs.
    """

    history = 0
    # If `hidden` comes before one of the inputs, its place among them.
    _hidden_at: int | None = None

    def __init__(self, network: nn.Module) -> None:
        if not isinstance(network, nn.Module):
            raise BadTypeError(f"a network is a torch.nn.Module, not {reprlib.repr(network)}")
        self.network = network
        self.inputs: Inputs = inputs_named(declared(network, "inputs", "features"))
        length = declared(network, "history", 0)
        # Anything but a number is the user's own, such as a list of past losses.
        self.history = checked_history(length) if isinstance(length, Number) and length else 0
        self._check(_signature_of(unwrapped(network).forward))

    def _check(self, signature: inspect.Signature) -> None:
        given = [*self.inputs.names, *["history"] * (self.history > 0)]
        wanted, names = f"forward({', '.join(given)})", list(signature.parameters)
        self.takes_hidden = "hidden" in names
        in_order = [n for n, p in signature.parameters.items() if p.kind <= p.POSITIONAL_OR_KEYWORD]
        if "hidden" in in_order[: len(given)]:
            self._hidden_at = in_order.index("hidden")
        try:
            by_place, by_name = self._arranged(given, "hidden")
            taken = signature.bind(*by_place, **by_name).arguments
            if self.history and "history" in names and taken.get("history") != "history":
                raise TypeError("its parameter `history` is in another place")
        except TypeError as error:
            advice = (
                f"With history = {self.history}, the history comes after the other inputs. If that "
                "attribute means something else, rename it."
                if self.history
                else "For a history, give the network its length, as in self.history = 64."
            )
            raise BadValueError(
                f"the network is called as {wanted}, and its parameters are ({', '.join(names)}): "
                f"{error}. {advice}"
            ) from None

    def _arranged(self, inputs: Sequence[Any], hidden: Any) -> tuple[list[Any], dict[str, Any]]:
        """`forward`'s arguments by place and by name."""
        if self._hidden_at is None:
            return [*inputs], {"hidden": hidden} if self.takes_hidden else {}
        return [*inputs[: self._hidden_at], hidden, *inputs[self._hidden_at :]], {}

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
        rows, device, units = len(parts[0]), self.device, self.inputs.units
        given = (
            *(_floats(part, unit, device) for part, unit in zip(parts, units, strict=False)),
            *(
                torch.from_numpy(unpacked_histories(part)).to(device)
                for part in parts[len(units) :]
            ),
        )
        told = None
        if self.takes_hidden:
            hidden = np.zeros((rows, HIDDEN_FEATURES), np.int8) if hidden is None else hidden
            told = _floats(hidden, ONE, device)
        by_place, by_name = self._arranged(given, told)
        outputs = self.network(*by_place, **by_name)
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


def _floats(part: Bytes, unit: int, device: torch.device) -> Tensor:
    return torch.from_numpy(part).to(device).float().mul_(1 / unit)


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
