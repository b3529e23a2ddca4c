"""How the package uses numba: the decorators that compile a function."""

import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from tenpennies_env.core.runtime.first_run import Announcer, CollectorPause
from tenpennies_env.exceptions import MissingPackageError

Function = TypeVar("Function", bound=Callable[..., Any])

event.register("numba:compile", Announcer())
event.register("numba:compile", CollectorPause())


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
