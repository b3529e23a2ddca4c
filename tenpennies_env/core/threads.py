"""Sharing a kernel's rows among threads.

Waking a thread takes about as long as stepping a few hundred tables. So a thread that has done its
share watches for a moment, without the GIL, for the next call to begin, and only then sleeps.
"""

import os
import threading
import weakref
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeAlias

import numpy as np

from tenpennies_env.core.compiling import compiled
from tenpennies_env.core.memory import publish, read_published
from tenpennies_env.core.state import Integers

# The calling thread's share.
_CALLER = 0
# A few tenths of a millisecond.
_MOST_LOOKS = 500_000
# Each thread's signal has its own cache lines.
_SIGNAL_WIDTH = 16

# None ends the thread.
_Jobs: TypeAlias = SimpleQueue[Callable[[], object] | None]


class _Helper:
    """A thread that runs jobs in order. An executor's futures would cost a fifth of a step."""

    def __init__(self) -> None:
        self.jobs: _Jobs = SimpleQueue()
        self._errors: list[Exception] = []
        threading.Thread(target=self._serve, args=(self.jobs, self._errors), daemon=True).start()
        weakref.finalize(self, self.jobs.put, None)

    @staticmethod
    def _serve(jobs: _Jobs, errors: list[Exception]) -> None:
        while job := jobs.get():
            try:
                job()
            except Exception as error:
                errors.append(error)

    def wait(self) -> None:
        idle = threading.Event()
        self.jobs.put(idle.set)
        idle.wait()
        if self._errors:
            raise self._errors.pop()


class Workers:
    """A thread pool that survives `fork`, copying and pickling by starting anew."""

    def __init__(self, threads: int) -> None:
        # The number of the last call that the caller has begun, and that each helper has finished.
        self._signals = np.zeros((threads, _SIGNAL_WIDTH), np.int64)
        self._calls = 0
        self._helpers: list[_Helper] = []
        self._helpers_process = 0

    def run(self, kernel: Callable[..., bool], arguments: tuple[Any, ...]) -> None:
        """Call `kernel(*arguments, signals, call, share)` for each share, and wait for all.

        The kernel takes its rows from `begin_share`, and returns the result of `end_share`.
        """
        if self._helpers_process != os.getpid():
            self._helpers = [_Helper() for _ in range(1, len(self._signals))]
            self._helpers_process = os.getpid()
        self._calls += 1
        arguments = (*arguments, self._signals, self._calls)
        all_finished = False
        try:
            for share, helper in enumerate(self._helpers, 1):
                helper.jobs.put(partial(kernel, *arguments, share))
            all_finished = kernel(*arguments, _CALLER)
        finally:
            if not all_finished:
                for helper in self._helpers:
                    helper.wait()

    def __reduce__(self) -> tuple[type["Workers"], tuple[int]]:
        return Workers, (len(self._signals),)


@compiled
def begin_share(signals: Integers, call: int, share: int, rows: int) -> tuple[int, int]:
    """The first row of a share, and the row after its last."""
    if share == _CALLER:
        publish(signals[_CALLER], call)
    return rows * share // len(signals), rows * (share + 1) // len(signals)


@compiled
def end_share(signals: Integers, call: int, share: int) -> bool:
    """For the caller, whether it saw every helper finish."""
    if share != _CALLER:
        publish(signals[share], call)
        return _soon_reaches(signals[_CALLER], call + 1)
    for helper in range(1, len(signals)):  # noqa: SIM110 - numba has no generator expressions
        if not _soon_reaches(signals[helper], call):
            return False
    return True


@compiled
def _soon_reaches(signal: Integers, call: int) -> bool:
    looks = 0
    while looks < _MOST_LOOKS and read_published(signal) < call:
        looks += 1
    return looks < _MOST_LOOKS
