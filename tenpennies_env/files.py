"""Users' paths, and writing a file whole or not at all."""

import errno
import hashlib
import os
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from tenpennies_env.exceptions import BadValueError

PathName: TypeAlias = str | os.PathLike[str]

# macOS leaves this in any folder that a user has looked at, which is no less empty for it.
FINDER_FILE = ".DS_Store"
LOCK_FILES = (".lock", ".held")
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP)
# Windows refuses to replace a file while anyone reads it, which is seldom for long.
_PAUSES_FOR_READERS = (0.01, 0.05, 0.2, 0.5, 1, 1, 2)


def user_path(path: PathName) -> Path:
    """A path with its `~` spelled out."""
    if "\0" in os.fspath(path):
        raise BadValueError(f"{os.fspath(path)!r} is no path: it holds a null character")
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise FileNotFoundError(
            f"{os.fspath(path)!r} starts with the home folder of a user who is unknown here. "
            "For a name that really starts with ~, put ./ before it."
        ) from None


def writable_path(path: PathName) -> Path:
    """Where a file would really go, once it is clear that it can go there."""
    name = os.fspath(path)
    target = Path(os.path.realpath(user_path(name)))
    if target.is_dir() or name.endswith(("/", os.sep)):
        raise IsADirectoryError(f"{name!r} is a folder; name a file")
    if os.path.lexists(target) and not target.is_file():
        raise BadValueError(f"{name!r} is not an ordinary file")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {str(target.parent)!r} to write in")
    if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
        raise PermissionError(f"there is no permission to write {name!r}")
    return target


@contextmanager
def locked(folder: Path, refusal: str) -> Iterator[None]:
    """Make a folder, and hold it against other jobs. `refusal` says who has it, if one does."""
    from filelock import FileLock, SoftFileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    flocked, marker = (folder / name for name in LOCK_FILES)
    try:
        try:
            # filelock's own fallback would first delete the other holder's file.
            held = FileLock(flocked, timeout=0, fallback_to_soft=False).acquire()
        except OSError as error:
            if error.errno not in _NO_FLOCK:
                raise
            refusal += f". If it has died, delete {str(marker)!r}"
            held = SoftFileLock(marker, timeout=0).acquire()
    except Timeout:
        raise BadValueError(refusal) from None
    with held:
        yield


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_atomically(path: PathName, content: bytes) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one."""
    target = writable_path(path)
    with _draft(target.parent, content, like=target) as draft:
        _replace(draft, target)


def _replace(draft: Path, target: Path) -> None:
    for pause in _PAUSES_FOR_READERS:
        try:
            return os.replace(draft, target)
        except PermissionError:
            time.sleep(pause)
    os.replace(draft, target)


def write_new(path: PathName, content: bytes) -> Path:
    """Write a file that replaces none: at `path`, or else numbered beside it. Returns where."""
    wanted = user_path(path)
    with _draft(wanted.parent, content) as draft:
        target = _claim_a_name(wanted)
        _replace(draft, target)
    return target


def _claim_a_name(wanted: Path) -> Path:
    """Make an empty file, under a name that no other has."""
    path, number = wanted, 1
    while True:
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            return path
        number += 1
        path = wanted.with_stem(f"{wanted.stem}-{number}")


@contextmanager
def _draft(folder: Path, content: bytes, like: Path | None = None) -> Iterator[Path]:
    """If the file `like` exists, the draft is open to no more people than that, at any time."""
    draft = folder / f".{uuid.uuid4().hex}.part"
    try:
        if like is not None and like.exists():
            draft.touch(0o600)
            _copy_access(like, draft)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(source: Path, target: Path) -> None:
    status = source.stat()
    mode = stat.S_IMODE(status.st_mode)
    if hasattr(os, "chown"):
        try:
            os.chown(target, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG  # these rights were meant for another group
    with suppress(OSError):  # some disks, such as FAT, keep no rights
        target.chmod(mode)
