"""What happens while numba compiles the package, which is on the first run."""

import contextlib
import gc
import multiprocessing
import sys
from typing import Any

from numba.core import event

_NOTICE = "Compiling Ten Pennies, which can take a minute. Later runs start at once."


def _is_ours(compiling: Any) -> bool:
    return str(compiling.data["dispatcher"].py_func.__module__).startswith("tenpennies_env.")


class CollectorPause(event.Listener):  # type: ignore[misc]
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
