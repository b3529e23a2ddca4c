"""Model files: a network's weights, what network they are for, and how they were trained."""

import contextlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from tenpennies_env import __version__
from tenpennies_env.agents.by_name.names import RUN_FILE, model_path
from tenpennies_env.agents.network.model import Model, Outputs, Shape, Weights, has_bias
from tenpennies_env.agents.network.tensor_files import read_tensors, write_tensors
from tenpennies_env.agents.network.training_notes import without_folders
from tenpennies_env.core.observation.layout import OBSERVATION_VERSION
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import PathName

MODEL_FORMAT = 4
MAX_BLOCKS = 16


@dataclass(frozen=True)
class OwnModel:
    """The weights of a user's own network, which is named as `module:class`.

    Attributes:
        folder: Where to look for that module, if it is not found otherwise.
    """

    network: str
    weights: Weights
    notes: dict[str, Any] = field(default_factory=dict)
    outputs: Outputs | None = None
    folder: str | None = None


StoredModel: TypeAlias = Model | OwnModel


def write_model(path: Path, model: StoredModel) -> None:
    header = {
        "kind": "model",
        "format": MODEL_FORMAT,
        "observation_version": OBSERVATION_VERSION,
        "package_version": __version__,
        **architecture_of(model),
        "notes": without_folders(model.notes),
    }
    write_tensors(path, model.weights, header)


def read_model(name: PathName) -> StoredModel:
    """Read a model file, or a run folder's model."""
    path = model_path(name)
    weights, header = read_tensors(path, "model", MODEL_FORMAT)
    if header.get("observation_version") != OBSERVATION_VERSION:
        raise BadValueError(
            f"{str(path)!r} needs observation version {header.get('observation_version')!r}, and "
            f"this release has version {OBSERVATION_VERSION}. Upgrade tenpennies-env."
        )
    if "network" in header and not header.get("folder"):  # which only format 3 has
        header["folder"] = _network_folder(path.absolute())
    try:
        return checked_model(header, weights)
    except (TypeError, ValueError) as error:
        raise BadValueError(f"{str(path)!r} is a damaged model: {error}") from None


def _network_folder(model: Path) -> str:
    """A model names no folder, but its run does. A lone file's code may lie beside it."""
    for run in model.parents[:2]:
        with contextlib.suppress(OSError, LookupError, RecursionError, TypeError, ValueError):
            return str(Path(json.loads((run / RUN_FILE).read_bytes())["network_folder"]))
    return str(model.parent)


def architecture_of(model: StoredModel) -> dict[str, Any]:
    """The part of a header that says which network the weights are for."""
    if isinstance(model, OwnModel):
        return {"network": model.network, "outputs": model.outputs}
    return {"shape": asdict(model.shape), "outputs": model.outputs}


def checked_model(header: dict[str, Any], weights: Weights) -> StoredModel:
    notes, outputs = dict(header.get("notes", {})), header.get("outputs")
    if "network" in header:
        return OwnModel(str(header["network"]), weights, notes, outputs, header.get("folder"))
    shape = Shape(**header.get("shape", {}))
    whole_number("blocks", shape.blocks, 1, MAX_BLOCKS)
    for name in ("rank_width", "table_width"):
        whole_number(name, getattr(shape, name), 1)
    # Compiled code reads these without checking any size.
    for layer, (units, inputs) in (shape.layers() | shape.critic_layers()).items():
        sizes: dict[str, tuple[int, ...]] = {f"{layer}.weight": (units, inputs)}
        if has_bias(layer):
            sizes[f"{layer}.bias"] = (units,)
        for name, size in sizes.items():
            found = weights.get(name)
            if found is None or found.shape != size or found.dtype != np.float32:
                raise BadValueError(f"{name} should be float32 of shape {size}")
            if not np.isfinite(found).all():
                raise BadValueError(f"{name} holds values that are not finite")
    return Model(shape, weights, notes, outputs)
