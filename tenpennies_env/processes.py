"""Worker processes, which leave every signal to their parent and end with it.

loky starts fresh interpreters. So a worker inherits no thread pool from torch, which would hang
it, and never runs the user's script again, which would need a `__main__` guard.
"""

import multiprocessing.resource_tracker
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import TypeVar

import loky
import psutil

Result = TypeVar("Result")

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def most_workers(asked: int | None) -> int:
    """None is one for each core that this process may use."""
    if multiprocessing.current_process().daemon:
        return 1  # such a process may have no children
    return int(loky.cpu_count()) if asked is None else asked


@contextmanager
def started_workers(
    count: int, prepare: Callable[[], None], tasks: Iterable[Callable[[], Result]]
) -> Iterator[list[Future[Result]]]:
    """Each worker calls `prepare`, and then its share of the tasks. All are killed afterwards."""
    pool = loky.ProcessPoolExecutor(
        count, initializer=_start, initargs=(prepare, os.getpid()), env=_ONE_THREAD
    )
    try:
        with _interrupts_held():
            futures = [pool.submit(task) for task in tasks]
        yield futures
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers started here are deaf to Ctrl-C from birth, and leave it to their parent."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    # Starting a tracker would unblock the signal.
    loky.backend.resource_tracker.ensure_running()
    multiprocessing.resource_tracker.ensure_running()
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _start(prepare: Callable[[], None], parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()
    prepare()


def _exit_with_parent(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""
    if os.name == "nt":  # there a process keeps its parent's number
        with suppress(psutil.Error):
            psutil.Process(parent).wait()
    else:
        while os.getppid() == parent:
            time.sleep(0.5)
    os._exit(1)
