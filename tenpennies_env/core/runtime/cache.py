"""Compiled kernels on disk, in a cache that cannot go stale and is never trusted unchecked.

numba's own cache watches only a kernel's file, loads damaged code, and raises on a full disk. This
one stands in its place, through private hooks of numba's.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import tempfile
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from tenpennies_env.files import write_atomically

_CORE = Path(__file__).parents[1]
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def attach_cache(dispatcher: Any) -> None:
    """Keep a kernel's compilations, if there is a folder to keep them in."""
    hooks = ((dispatcher, "_cache"), (CompileResult, "_reduce"), (CompileResult, "_rebuild"))
    if not all(hasattr(*hook) for hook in hooks):
        raise AttributeError("numba has changed how it caches")
    function = dispatcher.py_func
    folder = cache_folder(Path(function.__code__.co_filename).parent)
    if folder is not None:
        dispatcher._cache = _KernelCache(folder, f"{function.__module__}.{function.__name__}")


class _KernelCache(NullCache):  # type: ignore[misc]
    """A file for each signature and kind of processor, replaced whole and led by a checksum."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Whatever is wrong with an entry, compiling again puts it right.
        with contextlib.suppress(Exception):
            context.refresh()
            path = self._path(signature, context)
            content = path.read_bytes()
            code = content[_CHECKSUM_BYTES:]
            if content[:_CHECKSUM_BYTES] == _checksum(path, code):
                return CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # Code that holds addresses is good for this process alone.
        if not result.library.has_dynamic_globals:
            with contextlib.suppress(OSError, ValueError):
                path, code = self._path(signature, result.target_context), dumps(result._reduce())
                write_atomically(path, _checksum(path, code) + code)

    def _path(self, signature: Any, context: Any) -> Path:
        processor = context.codegen().magic_tuple()
        key = hashlib.sha256(repr((signature, processor)).encode()).hexdigest()[:16]
        return self._folder / f"{self._name}-{key}.nbc"


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


@functools.cache
def cache_folder(package: Path) -> Path | None:
    """A folder of this user's alone, named after all the source that a kernel can contain.

    A kernel may therefore use only its own folder, `package`, and the core.
    """
    user = os.getuid() if hasattr(os, "getuid") else None
    versions = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
    digest = hashlib.sha256(repr((user, versions, numba.config.BOUNDSCHECK)).encode())
    for source in sorted({*_CORE.rglob("*.py"), *package.glob("*.py")}):
        digest.update(source.read_bytes())
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for root in (os.environ.get("NUMBA_CACHE_DIR"), user_cache):
        if root and not root.startswith("~"):
            folder = Path(root, "tenpennies-env", digest.hexdigest()[:16])
            with contextlib.suppress(OSError):
                folder.mkdir(0o700, parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                # An entry is code, so it must not be one that another user could have written.
                if user in (None, folder.stat().st_uid):
                    return folder
    return None
