"""How the package uses numba: three decorators, and a cache that cannot go stale."""

import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import config
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_CORE = Path(__file__).parent


def compiled(function: Function) -> Function:
    """Compile a function that only other compiled functions call. It may not allocate."""
    # Python entry points take a third of the compile time, so these have none.
    return cast(Function, _jit(function, no_cpython_wrapper=True))


def inlined(function: Function) -> Function:
    """Like `compiled`, for a few lines on a hot path."""
    return cast(Function, _jit(function, no_cpython_wrapper=True, forceinline=True))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk. It may not allocate.

    Nothing checks its indices: the caller validates every argument.
    """
    dispatcher = _jit(function, nogil=True)
    folder = _cache_folder(Path(function.__code__.co_filename).parent)
    if folder is not None:
        usual, config.CACHE_DIR = config.CACHE_DIR, folder
        try:
            dispatcher._cache = _QuickCache(function)
        finally:
            config.CACHE_DIR = usual
    return cast(Function, dispatcher)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads a kernel without first importing all of numba's compiler, which doubles start-up."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _jit(function: Callable[..., Any], **options: bool) -> Any:
    # Without numba's runtime no array is reference-counted, which would dominate a step.
    return numba.njit(_nrt=False, no_cfunc_wrapper=True, error_model="numpy", **options)(function)


@functools.cache
def _cache_folder(package: Path) -> str | None:
    """A writable folder named after all the source that a kernel of `package` can contain.

    numba watches only a kernel's own file, so it would miss a change to a callee or a constant.
    A kernel may therefore use only its own folder and the core.
    """
    digest = hashlib.sha256(f"boundscheck={config.BOUNDSCHECK}".encode())
    for source in sorted({*_CORE.glob("*.py"), *package.glob("*.py")}):
        digest.update(source.read_bytes())
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for root in (os.environ.get("NUMBA_CACHE_DIR"), user_cache):
        if root and not root.startswith("~"):
            folder = Path(root, "tenpennies-env", digest.hexdigest()[:16])
            try:
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
            except OSError:
                continue
            return str(folder)
    return None
