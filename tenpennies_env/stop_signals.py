"""The signals that ask a job to stop: Ctrl-C, a scheduler's SIGTERM and a hang-up's SIGHUP."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

TERMINATIONS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Terminated(KeyboardInterrupt):
    """SIGTERM or SIGHUP, on the path that Ctrl-C takes. No agent can be blamed for it."""

    def __init__(self, number: int) -> None:
        self.exit_code = 128 + number


@contextmanager
def terminations_raised() -> Iterator[None]:
    """Make SIGTERM and SIGHUP raise `Terminated`, once: they often come twice."""

    def stop(number: int, _: object) -> None:
        for each in TERMINATIONS:
            signal.signal(each, signal.SIG_IGN)
        raise Terminated(number)

    with _handling(TERMINATIONS, stop):
        yield


@contextmanager
def stops_held_back(ask_to_stop: Callable[[], None]) -> Iterator[None]:
    """Only ask the job to stop, and pass the signal on when it has. A second Ctrl-C is final."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)
        ask_to_stop()

    with _handling([signal.SIGINT, *TERMINATIONS], note):
        yield
    if received:
        if received[0] == signal.SIGINT:
            raise KeyboardInterrupt
        if callable(handler := signal.getsignal(received[0])):
            handler(received[0], None)
        raise SystemExit(128 + received[0])


@contextmanager
def _handling(numbers: list[int], handler: Callable[[int, object], None]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    usual = {number: signal.getsignal(number) for number in numbers if is_main}
    # `nohup` ignores SIGHUP so that the job goes on.
    taken = [n for n in usual if n == signal.SIGINT or usual[n] not in (signal.SIG_IGN, None)]
    for number in taken:
        signal.signal(number, handler)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, usual[number] or signal.SIG_DFL)
