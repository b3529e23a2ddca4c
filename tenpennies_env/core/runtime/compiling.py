"""How the package uses numba: the decorators, and what happens while they compile."""

import contextlib
import gc
import multiprocessing
import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from tenpennies_env.exceptions import MissingPackageError

Function = TypeVar("Function", bound=Callable[..., Any])

_NOTICE = "Compiling Ten Pennies, which can take a minute. Later runs start at once."


def compiled(function: Function) -> Function:
    """Compile a function that only other compiled functions call. It may not allocate."""
    # Python entry points take a third of the compile time, so these have none.
    return cast(Function, _jit(function, no_cpython_wrapper=True))


def inlined(function: Function) -> Function:
    """Like `compiled`, for a few lines on a hot path."""
    return cast(Function, _jit(function, no_cpython_wrapper=True, forceinline=True))


def pasted(function: Function) -> Function:
    """numba copies it into its callers, which spares compiling it alone and again within them.

    For a function with one caller, or one that only calls a few large ones.
    """
    return cast(Function, numba.njit(inline="always", **_options())(function))


def python_or_compiled(function: Function) -> Function:
    """A few lines that are plain Python for Python, and are compiled into compiled callers."""
    return cast(Function, register_jitable(**_options(forceinline=True))(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk. It may not allocate.

    Nothing checks its indices: the caller validates every argument.
    """
    return cast(Function, _cached(_jit(function, nogil=True)))


def exclusive_kernel(function: Function) -> Function:
    """A `kernel` that keeps the GIL, so that no other thread can step the same game meanwhile."""
    return cast(Function, _cached(_jit(function)))


def for_arguments_like(function: Function, *examples: Any) -> Function:
    """A kernel's code for exactly these types, which saves working them out at each call."""
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, examples))))


def _jit(function: Callable[..., Any], **options: bool) -> Any:
    return numba.njit(**_options(**options))(function)


def _options(**options: bool) -> dict[str, Any]:
    # Without numba's runtime no array is reference-counted, which would dominate a step.
    wanted = {"_nrt": False, "no_cfunc_wrapper": True, **options}
    # These options only make things faster, so a numba that lacks one goes without it.
    known = {name: value for name, value in wanted.items() if _has_option(name)}
    return {"error_model": "numpy", **known}


def _has_option(name: str) -> bool:
    return name == "nogil" or hasattr(getattr(numba.core.cpu, "CPUTargetOptions", None), name)


def _cached(dispatcher: Any) -> Any:
    if numba.config.DISABLE_JIT:
        raise MissingPackageError("Ten Pennies runs only compiled: unset NUMBA_DISABLE_JIT")
    try:
        from tenpennies_env.core.runtime.cache import attach_cache

        attach_cache(dispatcher)
    except (AttributeError, ImportError):
        warnings.warn(
            f"numba {numba.__version__} lacks a hook that the cache of compiled code needs, so "
            "each process compiles Ten Pennies for itself. Upgrade tenpennies-env.",
            stacklevel=1,
        )
    return dispatcher


def _is_ours(compiling: Any) -> bool:
    return str(compiling.data["dispatcher"].py_func.__module__).startswith("tenpennies_env.")


class _CollectorPause(event.Listener):  # type: ignore[misc]
    """The garbage collector would spend a twelfth of the time searching numba's live objects."""

    _paused_for: Any = None

    def on_start(self, started: Any) -> None:
        if gc.isenabled() and _is_ours(started):
            self._paused_for = started.data["dispatcher"]
            gc.disable()

    def on_end(self, ended: Any) -> None:
        if ended.data["dispatcher"] is self._paused_for:
            self._paused_for = None
            gc.enable()


class Announcer(event.Listener):  # type: ignore[misc]
    """Speaks when the first of our functions is compiled. A worker leaves that to its parent."""

    _has_spoken = False

    def on_start(self, started: Any) -> None:
        if _is_ours(started) and not self._has_spoken:
            self._has_spoken = True
            # Standard error may be closed, or missing.
            with contextlib.suppress(AttributeError, OSError, ValueError):
                is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
                if is_watched and multiprocessing.parent_process() is None:
                    print(_NOTICE, file=sys.stderr, flush=True)

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", Announcer())
event.register("numba:compile", _CollectorPause())
