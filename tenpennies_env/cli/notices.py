"""Telling the user why the first run pauses."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tenpennies_env.progress import notice


@contextmanager
def announce_compilation() -> Iterator[None]:
    """Say once, on standard error, if numba has to compile."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        announced = False

        def on_start(self, _: Any) -> None:
            if not self.announced:
                self.announced = True
                notice("Compiling the game. Later runs start at once.")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
