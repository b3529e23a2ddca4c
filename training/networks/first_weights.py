"""The model that a run starts from: its `init`, perhaps grown or sharpened."""

from dataclasses import astuple, replace

import numpy as np

from tenpennies_env.agents.names import model_path
from tenpennies_env.agents.network.model import Model, Shape, has_bias
from tenpennies_env.agents.network.storage import StoredModel, read_model
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.training.networks.architecture import asked_shape
from tenpennies_env.training.networks.plasticity import QUIET
from tenpennies_env.training.settings import Settings


def first_model(settings: Settings) -> StoredModel | None:
    """None is random weights."""
    if settings.init is None:
        return None
    model = read_model(model_path(settings.init))
    if not settings.grow and settings.sharpen == 1:
        return model
    if not isinstance(model, Model):
        name = "grow" if settings.grow else "sharpen"
        raise BadValueError(f"{name} is for the package's network, and init is one of your own")
    if settings.grow:
        model = grown(model, asked_shape(settings), np.random.default_rng(settings.seed))
    return sharpened(model, settings.sharpen)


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
