"""Which network a run trains, ours or the user's: making it, trying it out, and storing it."""

from dataclasses import astuple, dataclass

import numpy as np
import torch
from torch import nn

from tenpennies_env.agents.errors import raised
from tenpennies_env.agents.network.agent import NetworkAgent, PolicyAgent
from tenpennies_env.agents.network.choices import Choices, Logits
from tenpennies_env.agents.network.features import Encoded
from tenpennies_env.agents.network.forward import forward
from tenpennies_env.agents.network.inputs import HIDDEN_FEATURES
from tenpennies_env.agents.network.loading import allowed_network
from tenpennies_env.agents.network.model import Model, Shape
from tenpennies_env.agents.network.packing import pack
from tenpennies_env.agents.network.storage import OwnModel, StoredModel
from tenpennies_env.agents.network.torch_agent import (
    Caller,
    NetworkSource,
    TorchAgent,
    evaluation_mode,
    make_network,
    network_name,
    network_with,
    weights_of,
)
from tenpennies_env.agents.resolver import load_agent
from tenpennies_env.blame import is_refusal
from tenpennies_env.core.rules.state import Bytes
from tenpennies_env.envs.batch import BatchEnv
from tenpennies_env.machine import require_memory
from tenpennies_env.training.hardware import autocast
from tenpennies_env.training.network import RankNetwork
from tenpennies_env.training.settings import Settings

_OURS = (RankNetwork, "tenpennies_env.training:RankNetwork", network_name(RankNetwork))
_SHAPE_SETTINGS = ("rank_width", "table_width", "blocks")
# A weight, its gradient, the optimiser's state, and a checkpoint's copies of them.
_BYTES_PER_WEIGHT = 64
_TRIAL_ROWS = 48


@dataclass(frozen=True)
class Architecture:
    """A network that has been tried out.

    Attributes:
        has_twin: It computes what the package's compiled network does, and so needs no torch.
        stored_bytes, bytes_in_batch: What a decision takes in the rollout, and in a gradient step.
    """

    source: NetworkSource
    device: torch.device
    has_twin: bool
    stored_bytes: int
    bytes_in_batch: int

    def stored(self, network: nn.Module) -> StoredModel:
        """A copy of the weights. Ours then play without torch."""
        if self.has_twin and isinstance(network, RankNetwork):
            return Model(network.shape, weights_of(network))
        return OwnModel(network_name(self.source), weights_of(network))

    def agent(self, model: StoredModel, seed: int | None = None) -> PolicyAgent:
        if isinstance(model, Model):
            return NetworkAgent(model, seed)
        return TorchAgent(network_with(self.source, model.weights).to(self.device), seed)


@dataclass(frozen=True)
class _OurNetwork:
    shape: Shape

    def __call__(self) -> RankNetwork:
        return RankNetwork(*astuple(self.shape))


def own_name(source: NetworkSource) -> str | None:
    """The name of a user's network, and None for ours."""
    return None if source in _OURS or isinstance(source, _OurNetwork) else network_name(source)


def asked_shape(settings: Settings) -> Shape:
    return Shape(*(getattr(settings, name) for name in _SHAPE_SETTINGS))


def network_source(
    settings: Settings, given: NetworkSource | None, start: StoredModel | None, allow_code: bool
) -> NetworkSource:
    """The network that the user gave, or else that of the first weights, or else ours."""
    if given is not None and given not in _OURS:
        for name in _SHAPE_SETTINGS if start is None else ():
            if getattr(settings, name) != getattr(Settings, name):
                raise ValueError(f"{name} is for the package's network, and you gave your own")
        return given
    if isinstance(start, OwnModel) and given is None:
        return allowed_network("the model that this run goes on from", start.network, allow_code)
    shape = start.shape if isinstance(start, Model) else asked_shape(settings)
    weights = sum(rows * columns for rows, columns in shape.layers().values())
    require_memory(weights * _BYTES_PER_WEIGHT, "this network", "lower its widths or blocks")
    return _OurNetwork(shape)


def try_out(source: NetworkSource, device: torch.device, bf16: bool) -> Architecture:
    """Refuse a network that could not learn, or could not be loaded again."""
    name, network = network_name(source), make_network(source).to(device)
    try:
        return _try_out(source, Caller(network), bf16)
    except Exception as error:
        problem = f"{error}" if is_refusal(error) else f"it {raised(error)}"
        advice = " If it cannot run in bf16, set precision to fp32." * ("BFloat16" in problem)
        raise ValueError(f"network {name!r} cannot be trained: {problem}{advice}") from error


def _try_out(source: NetworkSource, caller: Caller, bf16: bool) -> Architecture:
    batch, greedy = BatchEnv(_TRIAL_ROWS, players=3, seed=0), load_agent("greedy")
    step = batch.reset()
    for _ in range(9):
        step = batch.step(greedy.act_batch(step.observation, step.action_mask))
    parts, actions = caller.inputs.encode(step.observation, step.action_mask)
    network, activations = caller.network, []

    def count(tensor: torch.Tensor) -> torch.Tensor:
        activations.append(tensor.nbytes)
        return tensor

    with autocast(caller.device, bf16), evaluation_mode(network):
        caller([part[:1] for part in parts])
        logits, _ = caller(parts)
        told = np.full((_TRIAL_ROWS, HIDDEN_FEATURES), 16, np.int8)
        if caller.takes_hidden and not logits.allclose(caller(parts, told)[0], equal_nan=True):
            raise ValueError("its logits depend on `hidden`, which only its values may use")
    has_twin = _check_reloading(source, caller, parts, actions)
    with autocast(caller.device, bf16), torch.autograd.graph.saved_tensors_hooks(count, _itself):
        outputs = caller(parts)
    for what, output in zip(("logits", "values"), outputs, strict=True):
        if not output.isfinite().all():
            raise ValueError(f"its {what} hold NaN or infinity. The trainer applies the mask.")
    if not outputs[0].requires_grad:
        raise ValueError("its logits depend on no parameter that can learn")
    sum(output.square().mean() for output in outputs).backward()  # type: ignore[union-attr]
    for name, parameter in network.named_parameters():
        if (gradient := parameter.grad) is not None and (
            gradient.is_sparse or not gradient.isfinite().all()
        ):
            raise ValueError(f"the gradient of {name} is sparse, or holds NaN or infinity")
    weights = sum(parameter.nbytes for parameter in network.parameters())
    stored = actions[0].nbytes + sum(part[0].nbytes for part in parts)
    in_batch = 2 * max(0, sum(activations) - weights) // _TRIAL_ROWS
    return Architecture(source, caller.device, has_twin, stored, in_batch)


def _check_reloading(
    source: NetworkSource, caller: Caller, parts: tuple[Bytes, ...], actions: Choices
) -> bool:
    """A network made anew must play the same with these weights. Returns whether ours does too."""
    network, weights = caller.network, weights_of(caller.network)

    def logits_of(each: Caller) -> Logits:
        with evaluation_mode(each.network):
            return np.where(actions >= 0, each(parts)[0].cpu().numpy(), 0)

    def is_the_same(found: Logits) -> bool:
        return np.allclose(np.where(actions >= 0, found, 0), logits, 1e-3, 1e-6, equal_nan=True)

    # The compiled twin leaves out a forced move.
    actions = np.where((actions >= 0).sum(axis=1, keepdims=True) > 1, actions, np.int16(-1))
    logits = logits_of(caller)
    if not is_the_same(logits_of(Caller(network_with(source, weights).to(caller.device)))):
        raise ValueError(
            "made again with the same saved weights, it gives other logits. Keep each random "
            "tensor in a parameter or a persistent buffer, and draw none in evaluation mode."
        )
    if type(network) is not RankNetwork:
        return False
    twin = pack(Model(network.shape, weights))
    return own_name(source) is None or is_the_same(
        forward(twin, Encoded(parts[0], parts[1], actions))[0]
    )


def _itself(tensor: torch.Tensor) -> torch.Tensor:
    return tensor
