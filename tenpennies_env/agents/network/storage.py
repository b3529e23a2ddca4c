"""Model files: safetensors weights with a versioned header. Nothing is unpickled."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from tenpennies_env import __version__
from tenpennies_env.agents.network.model import Model, Shape, has_bias
from tenpennies_env.core.checks import whole_number
from tenpennies_env.core.layout import OBSERVATION_VERSION
from tenpennies_env.files import write_atomically

MODEL_FORMAT = 1
MODEL_FILE = "model.safetensors"
MAX_BLOCKS = 16
_HEADER_KEY = "tenpennies"


def write_tensors(path: Path, tensors: dict[str, NDArray[Any]], header: dict[str, Any]) -> None:
    metadata = {_HEADER_KEY: json.dumps(header)}
    write_atomically(path, safetensors.numpy.save(tensors, metadata))


def read_tensors(
    path: Path, kind: str, known_format: int
) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """The arrays and header of a file that must be of the given kind and format."""
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {}).get(_HEADER_KEY, "{}"))
            if not isinstance(header, dict) or header.get("kind") != kind:
                raise ValueError("it is a safetensors file of another kind")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, TypeError, ValueError) as error:
        raise ValueError(f"{str(path)!r} is damaged or not a Ten Pennies {kind}: {error}") from None
    if header.get("format") != known_format:
        raise ValueError(
            f"{str(path)!r} has {kind} format {header.get('format')!r}, and this release reads "
            f"format {known_format}. Upgrade tenpennies-env."
        )
    return tensors, header


def write_model(path: Path, model: Model) -> None:
    header = {
        "kind": "model",
        "format": MODEL_FORMAT,
        "observation_version": OBSERVATION_VERSION,
        "package_version": __version__,
        "shape": asdict(model.shape),
        "notes": model.notes,
    }
    write_tensors(path, model.weights, header)


def read_model(path: Path) -> Model:
    """Read a model file, or a run folder's model."""
    if path.is_dir():
        if not (path / MODEL_FILE).is_file():
            raise FileNotFoundError(f"{str(path)!r} is not a run folder: it has no {MODEL_FILE}")
        path = path / MODEL_FILE
    if path.suffix == ".zip":
        raise ValueError(
            f"{str(path)!r} looks like a Stable-Baselines3 archive, and opening one can run code. "
            "If you trust it, use SB3Agent(MaskablePPO.load(path))."
        )
    weights, header = read_tensors(path, "model", MODEL_FORMAT)
    if header.get("observation_version") != OBSERVATION_VERSION:
        raise ValueError(
            f"{str(path)!r} needs observation version {header.get('observation_version')!r}, and "
            f"this release has version {OBSERVATION_VERSION}. Upgrade tenpennies-env."
        )
    try:
        model = Model(Shape(**header.get("shape", {})), weights, header.get("notes", {}))
        check_weights(model)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{str(path)!r} is a damaged model: {error}") from None
    return model


def check_weights(model: Model) -> None:
    whole_number("blocks", model.shape.blocks, 1, MAX_BLOCKS)
    for layer, (outputs, inputs) in model.shape.layers().items():
        shapes: dict[str, tuple[int, ...]] = {f"{layer}.weight": (outputs, inputs)}
        if has_bias(layer):
            shapes[f"{layer}.bias"] = (outputs,)
        for name, shape in shapes.items():
            found = model.weights.get(name)
            if found is None or found.shape != shape or found.dtype != np.float32:
                raise ValueError(f"{name} should be float32 of shape {shape}")
            if not np.isfinite(found).all():
                raise ValueError(f"{name} holds values that are not finite")
