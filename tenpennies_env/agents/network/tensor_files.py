"""Safetensors files with a versioned header and a checksum. Nothing is unpickled."""

import hashlib
import json
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import write_atomically

Arrays: TypeAlias = dict[str, NDArray[Any]]

_HEADER_KEY = "tenpennies"
# These formats have no checksum.
_UNSUMMED = (("model", 1), ("checkpoint", 1))


def write_tensors(path: Path, tensors: Arrays, header: dict[str, Any]) -> None:
    """The header names the file's `kind` and its `format`."""
    # safetensors writes an array's memory as it lies.
    tensors = {name: np.require(array, requirements="C") for name, array in tensors.items()}
    metadata = {_HEADER_KEY: json.dumps(header | {"checksum": _checksum(tensors, header)})}
    write_atomically(path, safetensors.numpy.save(tensors, metadata))


def read_header(path: Path) -> dict[str, Any]:
    """Unchecked, and empty for a file that has none."""
    try:
        with safe_open(path, framework="numpy") as file:
            return dict(json.loads(file.metadata()[_HEADER_KEY]))
    except (SafetensorError, LookupError, RecursionError, TypeError, ValueError):
        return {}


def read_tensors(path: Path, kind: str, newest_format: int) -> tuple[Arrays, dict[str, Any]]:
    """The arrays and header of an undamaged file of this kind, in any format up to the newest."""
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {}).get(_HEADER_KEY, "{}"))
            if not isinstance(header, dict) or header.get("kind") != kind:
                raise BadValueError("it is a safetensors file of another kind")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, RecursionError, TypeError, ValueError) as error:
        raise BadValueError(
            f"{str(path)!r} is damaged or not a Ten Pennies {kind}: {error}"
        ) from None
    if header.get("format") not in range(1, newest_format + 1):
        raise BadValueError(
            f"{str(path)!r} has {kind} format {header.get('format')!r}, and this release reads "
            f"formats up to {newest_format}. Upgrade tenpennies-env."
        )
    stored = header.pop("checksum", None)
    is_unsummed = stored is None and (kind, header["format"]) in _UNSUMMED
    if not is_unsummed and stored != _checksum(tensors, header):
        raise BadValueError(f"{str(path)!r} is damaged: its contents do not match its checksum")
    return tensors, header


def _checksum(tensors: Arrays, header: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(tensors.items()):
        digest.update(json.dumps([name, array.dtype.name, array.shape]).encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
