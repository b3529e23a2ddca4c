"""Sharing a kernel's rows among threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


class Workers:
    """A thread pool that survives `fork`, copying and pickling by starting anew."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool: ThreadPoolExecutor | None = None
        self._pool_process = 0

    def run(self, kernel: Callable[..., None], arguments: tuple[Any, ...], rows: int) -> None:
        """Call `kernel(*arguments, start, stop)` on slices that together cover the rows."""
        if self._threads == 1:
            kernel(*arguments, 0, rows)
            return
        if self._pool is None or self._pool_process != os.getpid():
            self._pool, self._pool_process = ThreadPoolExecutor(self._threads - 1), os.getpid()
        edges = [rows * part // self._threads for part in range(self._threads + 1)]
        others = [
            self._pool.submit(kernel, *arguments, edges[part], edges[part + 1])
            for part in range(1, self._threads)
        ]
        try:
            kernel(*arguments, 0, edges[1])
        finally:
            for other in others:
                other.result()

    def __reduce__(self) -> tuple[type["Workers"], tuple[int]]:
        return Workers, (self._threads,)
