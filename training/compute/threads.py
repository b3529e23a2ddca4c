"""Threads that share jobs of a millisecond, hundreds of times a second."""

import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np
import torch
from numba.core import types

from tenpennies_env.core.rules.state import Integers
from tenpennies_env.core.runtime.compiling import kernel

Result = TypeVar("Result")

# Each part of a gradient or of a step costs the same Python, which one thread runs at a time.
_MOST_IN_AN_UPDATE = 4
# A few milliseconds' worth, which covers the pauses between a run's jobs.
_MOST_LOOKS = 10_000
_GIVEN, _DONE = range(2)
_give_way = types.ExternalFunction("sched_yield", types.int32())


class Threads:
    """The calling thread and `count - 1` others. Compiled code and torch let them run at once.

    Between jobs they stay awake for a while. A thread that has slept is slow to start, and in a
    virtual machine it is often put on the core of the thread that woke it.

    Attributes:
        in_an_update: How many of them share a gradient, or a step of the optimiser.
    """

    def __init__(self, count: int) -> None:
        self.count, self.in_an_update = count, min(count, _MOST_IN_AN_UPDATE)
        self._start()

    def _start(self) -> None:
        self._process, self._others = os.getpid(), [_Other(each) for each in range(1, self.count)]
        for other in self._others:
            weakref.finalize(self, other.jobs.put, None)

    def each(self, work: Callable[[int], Result], count: int | None = None) -> list[Result]:
        """Call `work` with the number of each thread, or of the first `count`, and wait for all."""
        if self._process != os.getpid():  # a fork has only the thread that made it
            self._start()
        others = self._others[: (count or self.count) - 1]
        outcomes = [other.give(work) for other in others]
        try:
            first = work(0)
        finally:
            for other in others:
                _stay_awake(other.counts, is_worker=False)
            rest = [outcome.get() for outcome in outcomes]
        for error in (each for each in rest if isinstance(each, BaseException)):
            raise error
        return [first, *rest]

    @contextmanager
    def dividing_torchs_threads(self) -> Iterator[None]:
        """Torch's own threads spin while they wait, so each of ours gets only its share of them."""
        usual = torch.get_num_threads()
        torch.set_num_threads(max(1, usual // self.in_an_update))
        try:
            yield
        finally:
            torch.set_num_threads(usual)

    def __reduce__(self) -> tuple[type["Threads"], tuple[int]]:
        return Threads, (self.count,)


class _Other:
    """The queues carry the jobs and their outcomes. `counts` only says when to look at them."""

    def __init__(self, number: int) -> None:
        self.jobs: SimpleQueue[Any] = SimpleQueue()
        self.counts = np.zeros(2, np.int64)
        threading.Thread(target=self._serve, args=(number,), daemon=True).start()

    def give(self, work: Callable[[int], Any]) -> SimpleQueue[Any]:
        outcome: SimpleQueue[Any] = SimpleQueue()
        self.jobs.put((work, outcome))
        self.counts[_GIVEN] += 1
        return outcome

    def _serve(self, number: int) -> None:
        while job := self.jobs.get():
            work, outcome = job
            try:
                outcome.put(work(number))
            except BaseException as error:
                outcome.put(error)
            del job, work, outcome  # they would keep the whole run alive
            _stay_awake(self.counts, is_worker=True)


def _stay_awake(counts: Integers, is_worker: bool) -> None:
    if hasattr(os, "sched_yield"):  # Windows lacks it
        _watch(counts, is_worker)


@kernel
def _watch(counts: Integers, is_worker: bool) -> None:
    """A worker counts its job as done and watches for the next. The caller watches for that count.

    Counting here, without the GIL, lets the caller take the GIL without sleeping for it.
    """
    if is_worker:
        counts[_DONE] += 1
    for _ in range(_MOST_LOOKS):
        is_idle = counts[_DONE] >= counts[_GIVEN]
        if is_idle != is_worker:
            return
        _give_way()


ONE_THREAD = Threads(1)
