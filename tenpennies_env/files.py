"""Writing a file whole or not at all."""

import os
import uuid
from pathlib import Path


def writable_path(path: str | os.PathLike[str]) -> Path:
    """Where a file would really go, once it is clear that it can go there."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{os.fspath(path)!r} is a folder; name a file")
    if target.exists() and not target.is_file():
        raise ValueError(f"{os.fspath(path)!r} is not an ordinary file")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {str(target.parent)!r} to write in")
    if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
        raise PermissionError(f"there is no permission to write {os.fspath(path)!r}")
    return target


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one."""
    target = writable_path(path)
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
