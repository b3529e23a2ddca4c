"""The model that a run starts from: its `init`, perhaps grown, sharpened or in a larger one."""

import warnings
from dataclasses import astuple, replace

import numpy as np
from torch import nn

from tenpennies_env.agents.network.model import Model, Shape, has_bias
from tenpennies_env.agents.network.storage import StoredModel
from tenpennies_env.agents.torch_networks.building import load_weights, weights_of
from tenpennies_env.agents.torch_networks.probes import outputs_match, outputs_of
from tenpennies_env.agents.torch_networks.runner import unwrapped
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.progress import printable
from tenpennies_env.training.networks.architecture import asked_shape
from tenpennies_env.training.networks.plasticity import QUIET
from tenpennies_env.training.settings import SHAPE_SETTINGS, Settings


def first_model(settings: Settings, model: StoredModel) -> StoredModel:
    """`init`'s model, as the settings change it."""
    if isinstance(model, Model) and not settings.grow:
        for name in settings._given & {*SHAPE_SETTINGS}:
            if getattr(settings, name) not in (getattr(Settings, name), getattr(model.shape, name)):
                warnings.warn(
                    f"{name} has no effect on init's network, unless you add grow", stacklevel=1
                )
    if model.notes.get("deterministic"):
        warnings.warn(
            "init plays its largest output, and PPO will sample from them as logits", stacklevel=1
        )
    if not settings.grow and settings.sharpen == 1:
        return model
    if not isinstance(model, Model):
        name = "grow" if settings.grow else "sharpen"
        raise BadValueError(f"{name} is for the package's network, and init is one of your own")
    if settings.grow:
        model = grown(model, asked_shape(settings), np.random.default_rng(settings.seed))
    return sharpened(model, settings.sharpen)


def fill(network: nn.Module, model: StoredModel) -> str:
    """Give a network all of the model's weights that fit it. Returns what to tell the user."""
    outputs_of(network)  # which makes any lazy layers
    own, given = weights_of(network), model.weights
    if given.keys() == network.state_dict().keys() != own.keys():  # see `load_weights`
        load_weights(network, given)
        return ""

    def fitting(prefix: str) -> dict[str, str]:
        names = {prefix + name: name for name in given if prefix + name in own}
        return {to: name for to, name in names.items() if own[to].shape == given[name].shape}

    # A network may hold the whole of another, as a trunk or as a second opinion.
    parts = {name: fitting(f"{name}.") for name, _ in unwrapped(network).named_modules()}
    whole = {name: part for name, part in parts.items() if len(part) == len(given)}
    filled = fitting("") | {to: name for part in whole.values() for to, name in part.items()}
    if not filled:
        raise BadValueError(
            "init's weights do not fit the network: no tensor has the same name and shape in both"
        )
    load_weights(network, own | {to: given[name] for to, name in filled.items()})
    new, unused = sorted(own.keys() - filled.keys()), sorted(given.keys() - {*filled.values()})
    if unused:
        warnings.warn(
            f"these weights of init's fit nothing, and are left out: {_listed(unused)}",
            stacklevel=1,
        )
    elif not new and model.outputs and not outputs_match(network, model.outputs):
        warnings.warn("with init's weights, this network does not play as init did", stacklevel=1)
    said = [f"init fills each of these, frozen or not: {_listed([*whole])}."] * (len(whole) > 1)
    if new:
        said.append(f"init has nothing for these, which start as they were made: {_listed(new)}.")
    return "\n".join(said)


def _listed(names: list[str]) -> str:
    return ", ".join(map(printable, names[:24])) + f" and {len(names) - 24} more" * (
        len(names) > 24
    )


def sharpened(model: Model, factor: float) -> Model:
    """The model with its logits multiplied, and its critic as it was."""
    scaled = {name: factor * value for name, value in model.weights.items() if "_logits." in name}
    return replace(model, weights=model.weights | scaled, outputs=None)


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
