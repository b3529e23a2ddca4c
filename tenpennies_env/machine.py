"""Refusing a job that cannot fit in this machine, before it starts to try."""

import contextlib
from pathlib import Path

from tenpennies_env.exceptions import BadValueError

# Anything smaller is not worth asking the system about.
_SURE_TO_FIT = 2**28
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def total_memory() -> int:
    """The machine's memory in bytes, or less in a container that has a limit."""
    import psutil

    limits = [int(psutil.virtual_memory().total)]
    for name in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(name).read_bytes()))
    return min(limits)


def require_memory(needed: int, what: str, remedy: str) -> None:
    if needed > _SURE_TO_FIT and needed > (there := total_memory()):
        raise BadValueError(
            f"{what} would need about {needed / 1e9:,.1f} GB of memory, and this machine has "
            f"{there / 1e9:,.1f} GB: {remedy}"
        )
