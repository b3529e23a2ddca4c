"""The model that a run starts from: its `init`, perhaps grown, sharpened or in a larger one."""

from dataclasses import astuple, replace
from functools import partial

import numpy as np
import torch
from torch import nn

from tenpennies_env.agents.network.model import Model, Shape, Weights, has_bias
from tenpennies_env.agents.network.storage import StoredModel
from tenpennies_env.agents.torch_networks.building import (
    NetworkSource,
    load_weights,
    network_with,
    spare_network,
    weights_of,
)
from tenpennies_env.agents.torch_networks.probes import outputs_match, outputs_of
from tenpennies_env.agents.torch_networks.runner import unwrapped
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.progress import printable
from tenpennies_env.training.networks.architecture import asked_shape
from tenpennies_env.training.networks.plasticity import QUIET
from tenpennies_env.training.networks.rank_network import RankNetwork
from tenpennies_env.training.settings import Settings


def first_model(settings: Settings, model: StoredModel) -> StoredModel:
    """`init`'s model, as the settings change it."""
    if model.notes.get("deterministic"):
        raise BadValueError(
            "init plays its largest output, and PPO would sample from its outputs as logits. Make "
            "it the teacher of a new run instead. Or, if they are logits, save it again with "
            "save_model(..., deterministic=False)."
        )
    if not settings.grow and settings.sharpen == 1:
        return model
    if not isinstance(model, Model):
        name = "grow" if settings.grow else "sharpen"
        raise BadValueError(f"{name} is for the package's network, and init is one of your own")
    if settings.grow:
        model = grown(model, asked_shape(settings), np.random.default_rng(settings.seed))
    last_layers = {name: value for name, value in model.weights.items() if "_logits." in name}
    sharpened = {name: settings.sharpen * value for name, value in last_layers.items()}
    return replace(model, weights=model.weights | sharpened, outputs=None)


def fill(network: nn.Module, source: NetworkSource, model: StoredModel) -> list[str]:
    """Give a network all of the model's weights that fit it. Returns what to tell the user."""
    outputs_of(network)  # which makes any lazy layers
    own, given = weights_of(network), model.weights
    if given.keys() == network.state_dict().keys() != own.keys():  # see `load_weights`
        load_weights(network, given)
        return []

    def fitting(prefix: str) -> dict[str, str]:
        names = {prefix + name: name for name in given if prefix + name in own}
        return {to: name for to, name in names.items() if own[to].shape == given[name].shape}

    # A network may hold the whole of another, as a trunk or as a second opinion.
    parts = {name: fitting(f"{name}.") for name, _ in unwrapped(network).named_modules()}
    whole = {name: part for name, part in parts.items() if len(part) == len(given)}
    filled = fitting("") | {to: name for part in whole.values() for to, name in part.items()}
    weights = {to: given[name] for to, name in filled.items()}
    _refuse_overwriting(network, source, weights)
    load_weights(network, own | weights)
    new, unused = sorted(own.keys() - filled.keys()), sorted(given.keys() - {*filled.values()})
    # Only parts that are added to the whole of init may change its play.
    if (unused or not new) and not _plays_as(network, model, if_unknown=not unused):
        left_out = f" These would be left out: {_listed(unused)}." if unused else ""
        raise BadValueError(
            f"init's weights do not fit the network, which would not play as init does.{left_out} "
            "Make the network as init's was, or make init the teacher. To take over only some "
            "layers, copy them from `load_network` in your class, and leave init out."
        )
    said = [f"init fills each of these: {_listed([*whole])}."] if len(whole) > 1 else []
    if unused:
        said.append(f"These of init's weights fit nothing, and are left out: {_listed(unused)}.")
    if new:
        said.append(f"init has nothing for these, which start as they were made: {_listed(new)}.")
    return said


def _refuse_overwriting(network: nn.Module, source: NetworkSource, weights: Weights) -> None:
    """A frozen matrix that is random waits for `init`. One that is not was put there on purpose."""
    parameters, own = unwrapped(network).named_parameters(), weights_of(network)
    frozen = [name for name, each in parameters if not each.requires_grad and each.ndim > 1]
    changed = [name for name in frozen if name in weights and (own[name] != weights[name]).any()]
    torch.rand(1)  # so that a second network draws other numbers than the first
    again = unwrapped(spare_network(source)).state_dict() if changed else {}
    for name in changed:
        if not nn.parameter.is_lazy(again[name]) and np.array_equal(own[name], again[name].float()):
            raise BadValueError(
                f"init would overwrite {printable(name)}, which your network has loaded and "
                "frozen. Keep that part outside the network, as in a function with "
                "functools.cache. Or load nothing into it, if it is to have init's weights."
            )


def _plays_as(network: nn.Module, model: StoredModel, if_unknown: bool) -> bool:
    outputs = model.outputs
    if outputs is None and isinstance(model, Model):
        ours = partial(RankNetwork, *astuple(model.shape))
        outputs = outputs_of(network_with(ours, model.weights))
    return outputs_match(network, {"logits": outputs["logits"]}) if outputs else if_unknown


def _listed(names: list[str], most: int = 24) -> str:
    shown = ", ".join(map(printable, names[:most]))
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def grown(model: Model, shape: Shape, random: np.random.Generator) -> Model:
    """The model in a larger network. New blocks come first, as the last has no residual."""
    old = model.shape
    if old == shape or min(np.subtract(astuple(shape), astuple(old))) < 0:
        raise BadValueError(
            f"grow needs a larger network than init's, which has rank_width {old.rank_width}, "
            f"table_width {old.table_width} and blocks {old.blocks}"
        )
    weights = {}
    for name, (outputs, inputs) in (shape.layers() | shape.critic_layers()).items():
        weight = random.normal(0, QUIET / inputs**0.5, (outputs, inputs)).astype(np.float32)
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
