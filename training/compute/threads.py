"""A run's threads. They gain on compiled code and in torch, which both let go of the GIL."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

Result = TypeVar("Result")


class Threads:
    """The calling thread and `count - 1` others."""

    def __init__(self, count: int) -> None:
        self.count, self._others = count, ThreadPoolExecutor(max(1, count - 1))

    def each(self, work: Callable[[int], Result]) -> list[Result]:
        """Call `work` with each thread's number, and wait for all. The caller is number 0."""
        others = [self._others.submit(work, number) for number in range(1, self.count)]
        try:
            first = work(0)
        finally:
            for other in others:
                other.exception()  # which waits for it
        return [first, *(other.result() for other in others)]

    @contextmanager
    def dividing_torchs_threads(self) -> Iterator[None]:
        """Torch's own threads spin while they wait, so each of ours gets only its share of them."""
        usual = torch.get_num_threads()
        torch.set_num_threads(max(1, usual // self.count))
        try:
            yield
        finally:
            torch.set_num_threads(usual)

    def __reduce__(self) -> tuple[type["Threads"], tuple[int]]:
        return Threads, (self.count,)


ONE_THREAD = Threads(1)
