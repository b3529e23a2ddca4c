"""Which network a run trains, ours or the user's: making it, trying it out, and storing it."""

import re
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import cast

import numpy as np
import torch
from torch import nn

from tenpennies_env.agents.errors import describe_failure
from tenpennies_env.agents.network.agent import NetworkAgent, PolicyAgent
from tenpennies_env.agents.network.choices import UNAVAILABLE, Choices
from tenpennies_env.agents.network.inputs import HIDDEN_FEATURES
from tenpennies_env.agents.network.model import Model, Shape
from tenpennies_env.agents.network.storage import StoredModel
from tenpennies_env.agents.torch_networks.agent import TorchAgent
from tenpennies_env.agents.torch_networks.building import (
    NetworkSource,
    network_name,
    network_with,
    spare_network,
)
from tenpennies_env.agents.torch_networks.probes import (
    fixed_games,
    fixed_inputs,
    outputs_of,
)
from tenpennies_env.agents.torch_networks.runner import (
    NetworkRunner,
    Pass,
    evaluation_mode,
    unwrapped,
)
from tenpennies_env.core.rules.cards import CARDS
from tenpennies_env.core.rules.options import MAX_PLAYERS
from tenpennies_env.core.rules.state import STATE
from tenpennies_env.exceptions import BadValueError, RefusalError
from tenpennies_env.machine import require_memory
from tenpennies_env.older_releases.runs import network_name_in_format_2
from tenpennies_env.training.compute.hardware import autocast
from tenpennies_env.training.networks.rank_network import RankNetwork
from tenpennies_env.training.networks.saving import is_unmodified, stored_model
from tenpennies_env.training.ppo.extra_loss import (
    Minibatch,
    extra_losses,
    has_extra_loss,
    true_hands,
)
from tenpennies_env.training.settings import SHAPE_SETTINGS, Settings

_OURS = (RankNetwork, network_name(RankNetwork), "tenpennies_env.training:RankNetwork")
# A weight, its gradient, the optimiser's state, and a checkpoint's copies of them.
_BYTES_PER_WEIGHT = 64


@dataclass(frozen=True)
class Architecture:
    """A network that has been tried out.

    Attributes:
        shape: If it is the package's own, unmodified, and so plays without torch.
        layers: The new network as torch prints it, which shows settings such as its dropout.
        stored_bytes, bytes_in_batch: What a decision takes in the rollout, and in a gradient step.
    """

    source: NetworkSource
    device: torch.device
    shape: Shape | None
    layers: str
    takes_hidden: bool
    stored_bytes: int
    bytes_in_batch: int
    history: int

    def stored(self, network: nn.Module) -> StoredModel:
        if self.shape is None:
            _require_blind_policy(network)
        return stored_model(network, self.source, self.shape is not None)

    def agent(self, model: StoredModel, seed: int | None = None) -> PolicyAgent:
        if isinstance(model, Model):
            return NetworkAgent(model, seed)
        network = network_with(self.source, model.weights).to(self.device)
        return TorchAgent(network, seed)


@dataclass(frozen=True)
class _OurNetwork:
    shape: Shape

    def __call__(self) -> RankNetwork:
        return RankNetwork(*astuple(self.shape))


def own_name(source: NetworkSource) -> str | None:
    """The name of a user's network, and None for ours."""
    return None if source in _OURS or isinstance(source, _OurNetwork) else network_name(source)


def asked_shape(settings: Settings) -> Shape:
    return Shape(*(getattr(settings, name) for name in SHAPE_SETTINGS))


def network_source(
    settings: Settings, given: NetworkSource | None, start: StoredModel | None
) -> NetworkSource:
    """The user's network, or else ours in the shape of the first weights or of the settings."""
    if given is not None and given not in _OURS:
        return given
    shape = start.shape if isinstance(start, Model) else asked_shape(settings)
    weights = sum(rows * columns for rows, columns in shape.layers().values())
    require_memory(weights * _BYTES_PER_WEIGHT, "this network", "lower its widths or blocks")
    return _OurNetwork(shape)


def try_out(source: NetworkSource, device: torch.device, bf16: bool) -> Architecture:
    """Refuse a network that could not learn, or could not be loaded again."""
    name, network = network_name(source), spare_network(source).to(device)
    try:
        return _try_out(source, NetworkRunner(network), bf16)
    except Exception as error:
        problem = f"{error}" if isinstance(error, RefusalError) else f"it {describe_failure(error)}"
        advice = " If it cannot run in bf16, set precision to fp32." * ("BFloat16" in problem)
        raise BadValueError(f"network {name!r} cannot be trained: {problem}{advice}") from error


def _try_out(source: NetworkSource, runner: NetworkRunner, bf16: bool) -> Architecture:
    parts, actions = fixed_inputs(runner)
    network, activations = runner.network, []

    def count(tensor: torch.Tensor) -> torch.Tensor:
        activations.append(tensor.nbytes)
        return tensor

    with autocast(runner.device, bf16), evaluation_mode(network):
        runner([part[:1] for part in parts])
        runner(parts)
    for what, numbers in outputs_of(network).items():
        if not np.isfinite(numbers).all():
            raise BadValueError(f"its {what} hold NaN or infinity. The trainer applies the mask.")
    layers = re.sub(r" at 0x\w+", "", repr(unwrapped(network)))
    network.train()
    counting = torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor)
    with autocast(runner.device, bf16), counting:
        found = runner.run(parts)
        extra = _trial_losses(network, found, actions) if has_extra_loss(network) else {}
    logits, values = found[:2]
    for name in (name for name, loss in extra.items() if not loss.isfinite()):
        raise BadValueError(f"its extra_loss gives NaN or infinity as {name!r}")
    if not logits.isfinite().all():
        raise BadValueError("its logits hold NaN or infinity. The trainer applies the mask.")
    if not logits.requires_grad:
        raise BadValueError("its logits depend on no parameter that can learn")
    sum(extra.values(), logits.square().mean() + values.square().mean()).backward()  # type: ignore[no-untyped-call]
    for name, parameter in network.named_parameters():
        if (gradient := parameter.grad) is not None and (
            gradient.is_sparse or not gradient.isfinite().all()
        ):
            raise BadValueError(f"the gradient of {name} is sparse, or holds NaN or infinity")
    torch.rand(1)  # so that a second network draws other numbers than the first
    stored_model(network, source, had_twin=False)
    # A policy that starts at zero would show its use of `hidden` only once it had learned.
    with torch.no_grad():
        for parameter in (each for each in network.parameters() if each.is_floating_point()):
            parameter.add_(torch.randn_like(parameter), alpha=0.05)
    _require_blind_policy(network)

    weights = sum(parameter.nbytes for parameter in network.parameters())
    stored = actions[0].nbytes + sum(part[0].nbytes for part in parts)
    stored += MAX_PLAYERS * CARDS * has_extra_loss(network)
    in_batch = 2 * max(0, sum(activations) - weights) // len(actions)
    shape = cast(RankNetwork, unwrapped(network)).shape if is_unmodified(network) else None
    return Architecture(
        source, runner.device, shape, layers, runner.takes_hidden, stored, in_batch, runner.history
    )


def _require_blind_policy(network: nn.Module) -> None:
    runner = NetworkRunner(unwrapped(network))
    if runner.takes_hidden:
        parts, actions = fixed_inputs(runner)
        told = np.random.default_rng(0).integers(64, size=(len(actions), HIDDEN_FEATURES))
        with evaluation_mode(runner.network):
            logits = runner(parts)[0], runner(parts, told.astype(np.int8))[0]
        if not torch.allclose(*logits, equal_nan=True):
            raise BadValueError(
                "the network's logits depend on `hidden`, which only its values may use"
            )


def _trial_losses(network: nn.Module, found: Pass, actions: Choices) -> Mapping[str, torch.Tensor]:
    games = np.array([game.states[0] for game in fixed_games()], STATE)
    mask, hands = (
        torch.from_numpy(each).to(found.logits.device)
        for each in (actions != UNAVAILABLE, true_hands(games, np.arange(len(games))))
    )
    spread = torch.linspace(-1, 1, len(games), device=mask.device)
    played = (mask, mask.int().argmax(1), spread, spread, hands.float())
    return extra_losses(network, found.third, Minibatch(found.inputs, *found[:2], *played))


def is_named(source: NetworkSource, name: str | None) -> bool:
    """Whether a file that has this name may mean this network. Its outputs then settle it."""
    names = {network_name(source), network_name_in_format_2(source)}
    # A script's own classes have another module when they are imported.
    if any(each.startswith("__main__:") for each in (*names, str(name))):
        return str(name).partition(":")[2] in {each.partition(":")[2] for each in names}
    return name in names
