"""Torch networks in and out of model files, which play as they do."""

import functools
import json
import os
from dataclasses import astuple, replace
from typing import Any, cast

import numpy as np
import torch
from torch import nn

from tenpennies_env.agents.by_name.names import ADVISER, Shipped, meaning_of
from tenpennies_env.agents.errors import AGENT_FAILURES, describe_failure
from tenpennies_env.agents.network.loading import allowed_code
from tenpennies_env.agents.network.model import Model, Outputs, Shape, Weights
from tenpennies_env.agents.network.storage import OwnModel, StoredModel, read_model, write_model
from tenpennies_env.agents.network.training_notes import trained_with
from tenpennies_env.agents.torch_networks.agent import TorchAgent as TorchAgent
from tenpennies_env.agents.torch_networks.agent import stored_network
from tenpennies_env.agents.torch_networks.building import (
    NetworkSource,
    network_name,
    network_with,
    weights_of,
)
from tenpennies_env.agents.torch_networks.probes import outputs_match, outputs_of
from tenpennies_env.agents.torch_networks.runner import NetworkRunner, scripted_class, unwrapped
from tenpennies_env.core.runtime.checks import true_or_false
from tenpennies_env.exceptions import BadTypeError, BadValueError, RefusalError
from tenpennies_env.files import PathName, writable_path
from tenpennies_env.training.networks.rank_network import RankNetwork

_NOTES = "_tenpennies_notes"


def load_network(
    name: PathName, *, network: NetworkSource | None = None, allow_code: bool = False
) -> nn.Module:
    """A trained agent's network, as a torch module in evaluation mode.

    Args:
        name: A shipped network such as `"master"`, a model file or a run folder.
        network: The class of a model that was trained with a network of your own.
        allow_code: Import the network that the file names.
    """
    if not isinstance(name, str | os.PathLike):
        raise BadTypeError(f"load_network takes a name or a path, not {type(name).__name__}")
    true_or_false("allow_code", allow_code)
    if meaning_of(name) == Shipped(ADVISER):
        raise BadValueError(
            f"{ADVISER!r} is two networks. For long games load 'legend', and for short ones "
            f"{str(Shipped(ADVISER).path)!r}."
        )
    model, holder = read_model(name), repr(os.fspath(name))
    if network is None and isinstance(model, OwnModel):
        network = allowed_code(holder, model.network, allow_code, model.folder)
    elif isinstance(model, Model) and network in (None, RankNetwork):
        network = functools.partial(RankNetwork, *astuple(model.shape))
    loaded = stored_network(cast(NetworkSource, network), model, holder)
    attach_notes(loaded, model.notes)
    return loaded


def attach_notes(network: nn.Module, notes: dict[str, Any]) -> None:
    """For `save_model` to find, in the network or any part of it. As text, they hinder no export.

    The network may be changed before it is saved, so the settings are not called its own.
    """
    kept = {"settings_of_original": trained_with(notes)}
    text = json.dumps(kept | {"deterministic": bool(notes.get("deterministic"))})
    for part in network.modules():
        vars(part)[_NOTES] = text


def _attached_notes(network: nn.Module) -> dict[str, Any]:
    """A frozen part, such as a model to stay close to, counts only if no other has any."""
    noted = [part for part in network.modules() if _NOTES in vars(part)]
    learning = [part for part in noted if any(each.requires_grad for each in part.parameters())]
    return dict(json.loads(vars((learning or noted)[0])[_NOTES])) if noted else {}


def save_model(
    network: nn.Module,
    path: PathName,
    *,
    deterministic: bool | None = None,
    made_by: NetworkSource | None = None,
) -> None:
    """Write any network with the trainer's interface as a model file, which is then an agent.

    Args:
        network: However it was trained. It is left as it is.
        path: The file. One that is already there is replaced in one step.
        deterministic: It plays its largest output, as a network of action values should. By default
            it does not, unless it was loaded from a file that did.
        made_by: What makes it with no arguments, or that as `"module:name"`. Its class by default.
    """
    NetworkRunner(network)  # which refuses anything that is no network
    if (target := writable_path(path)).suffix.lower() in (".zip", ".py"):
        raise BadValueError(
            f"a {target.suffix} file is not read as a model: end it in .safetensors"
        )
    notes = _attached_notes(network)
    if deterministic is not None:
        notes["deterministic"] = true_or_false("deterministic", deterministic)
    plain = unwrapped(network)
    source = made_by or scripted_class(plain) or type(plain)
    try:
        model = stored_model(network, source, is_unmodified(network))
    except UnloadableError as error:
        raise BadValueError(
            f"this network is not saved, as {error} If its class needs arguments, give a function "
            "that makes it as made_by=."
        ) from None
    except AGENT_FAILURES as error:
        problem = error if isinstance(error, RefusalError) else f"it {describe_failure(error)}"
        raise BadValueError(f"this network cannot be saved: {problem}") from error
    write_model(target, replace(model, notes=notes))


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


def stored_model(network: nn.Module, source: NetworkSource, had_twin: bool) -> StoredModel:
    """A copy of the weights, if they are all that the network's play needs.

    `had_twin`: it began as ours. It stays so under a hook that only watches it.
    """
    outputs = outputs_of(network)  # first, as that makes any lazy layers
    weights = weights_of(network)
    if not all(np.isfinite(each).all() for each in outputs.values()):
        raise DivergedError("the network's outputs are NaN or infinite")
    for name in (name for name, value in weights.items() if np.isnan(value).any()):
        raise DivergedError(f"the network's {name} holds NaN")
    if had_twin and isinstance(ours := unwrapped(network), RankNetwork):
        plain = functools.partial(RankNetwork, *astuple(ours.shape))
        if not _why_not_remade(plain, weights, outputs):
            if not all(np.isfinite(each).all() for each in weights.values()):
                raise DivergedError("one of the network's weights is infinite")
            return Model(ours.shape, weights, {}, outputs)
    model = OwnModel(network_name(source), weights, {}, outputs)
    if problem := _why_not_remade(source, weights, outputs):
        raise UnloadableError(model, problem)
    return model


def _why_not_remade(source: NetworkSource, weights: Weights, outputs: Outputs) -> str:
    try:
        remade = network_with(source, weights)
    except RefusalError as error:
        return str(error)
    return "" if outputs_match(remade, outputs) else "made anew, it gives other outputs"


class UnloadableError(BadValueError):
    """A file of these weights would load only with a network that is made as this one is now."""

    def __init__(self, model: OwnModel, problem: str) -> None:
        super().__init__(
            f"{model.network!r} could not be loaded from its weights again: {problem}. Keep each "
            "random tensor, and all that changes, in a parameter or a persistent buffer."
        )
        self.model = model


class DivergedError(BadValueError):
    """The weights are no longer worth saving."""
