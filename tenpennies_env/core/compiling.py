"""How the package uses numba: one decorator, a cache that cannot go stale, two fast moves."""

import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import cgutils, config, types
from numba.extending import intrinsic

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
            dispatcher.enable_caching()
        finally:
            config.CACHE_DIR = usual
    return cast(Function, dispatcher)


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


def _memory(context: Any, builder: Any, kind: Any, value: Any) -> tuple[Any, Any]:
    """The address and byte count of a record or a contiguous array."""
    if isinstance(kind, types.Record):
        return value, context.get_constant(types.intp, kind.size)
    if kind.layout != "C":
        raise TypeError("only contiguous arrays can be moved as one block")
    array = context.make_array(kind)(context, builder, value)
    return array.data, builder.mul(array.nitems, array.itemsize)


def _clear(typing_context: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cgutils.memset(builder, *_memory(context, builder, target, arguments[0]), 0)

    return types.void(target), generate


def _copy_to(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, room = _memory(context, builder, target, arguments[0])
        origin, size = _memory(context, builder, source, arguments[1])
        count = builder.select(builder.icmp_signed("<", room, size), room, size)
        cgutils.raw_memcpy(builder, to, origin, count, 1)

    return types.void(target, source), generate


# Slice assignment is slow to compile and to run; these become a few vector moves.
clear: Callable[[Any], None] = intrinsic(_clear)
copy_to: Callable[[Any, Any], None] = intrinsic(_copy_to)
