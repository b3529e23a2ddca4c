"""Sharing a kernel's rows among threads, and keeping other threads out meanwhile."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from itertools import pairwise
from typing import Any


class Workers:
    """A thread pool and a lock, which survive `fork`, copying and pickling by starting anew."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._start()

    @property
    def lock(self) -> AbstractContextManager[object]:
        """Hold it to read or change what the kernel works on."""
        if self._process != os.getpid():
            self._start()
        return self._lock

    def _start(self) -> None:
        self._lock = threading.RLock()
        # It starts a thread only when it has work for one.
        self._pool = ThreadPoolExecutor(max(1, self._threads - 1))
        self._process = os.getpid()

    def run(self, kernel: Callable[..., None], arguments: tuple[Any, ...], rows: int) -> None:
        """Call `kernel(*arguments, start, stop)` for each thread's share, and wait for all."""
        with self.lock:
            if self._threads == 1:
                return kernel(*arguments, 0, rows)
            ends = [rows * share // self._threads for share in range(1, self._threads + 1)]
            others = [self._pool.submit(kernel, *arguments, *span) for span in pairwise(ends)]
            try:
                kernel(*arguments, 0, ends[0])
            finally:
                wait(others)
            for other in others:
                other.result()

    def __reduce__(self) -> tuple[type["Workers"], tuple[int]]:
        return Workers, (self._threads,)
