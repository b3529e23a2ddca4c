"""Telling the user why the first run pauses."""

import multiprocessing
from typing import Any

from numba.core import event

from tenpennies_env.progress import is_watched, notice


class Announcer(event.Listener):  # type: ignore[misc]
    """Speaks when the first of our functions is compiled. A worker leaves that to its parent."""

    _has_spoken = False

    def on_start(self, started: Any) -> None:
        is_ours = str(started.data["dispatcher"].py_func.__module__).startswith("tenpennies_env.")
        if is_ours and not self._has_spoken:
            self._has_spoken = True
            if is_watched() and multiprocessing.parent_process() is None:
                notice("Compiling Ten Pennies, which can take a minute. Later runs start at once.")

    def on_end(self, _: Any) -> None:
        pass
