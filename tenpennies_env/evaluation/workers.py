"""Sharing chunks among processes.

loky starts fresh interpreters. So a worker inherits no thread pool from torch, which would hang
it, and never runs the user's script again, which would need a `__main__` guard.
"""

import multiprocessing.resource_tracker
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

import cloudpickle
import loky
from threadpoolctl import threadpool_limits

from tenpennies_env.evaluation.chunks import Chunk, Fixtures, Played

# About what it costs to start a worker. Less work than this is not worth one.
START_SECONDS = 1.5
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

# In a worker: what it plays, or None if the agents could not be rebuilt there.
_fixtures: Fixtures | None = None


def play_chunks(
    fixtures: Fixtures, chunks: Sequence[Chunk], workers: int | None
) -> Generator[Played, None, None]:
    """Each chunk's games, in order. With `workers=None`, a short job stays in this process."""
    most = loky.cpu_count() if workers is None else workers
    if multiprocessing.current_process().daemon:
        most = 1  # such a process may have no children
    started = time.perf_counter()
    done = 0
    # One thread here too: a sum may differ with the number of threads that share it.
    with threadpool_limits(1):
        while done < len(chunks):
            left = len(chunks) - done
            useful = min(most, left)
            if workers is None:
                seconds_left = (time.perf_counter() - started) * left / done if done else 0
                useful = min(useful, int(seconds_left / START_SECONDS))
            if useful > 1:
                done += yield from _play_in_pool(fixtures, chunks[done:], useful)
                most = 1  # any chunk that is left has agents that cannot travel
            else:
                yield fixtures.play(chunks[done])
                done += 1


def _play_in_pool(
    fixtures: Fixtures, chunks: Sequence[Chunk], workers: int
) -> Generator[Played, None, int]:
    """Returns how many chunks it played: all, unless the agents cannot be sent to a worker."""
    try:
        packed = cloudpickle.dumps(fixtures)
    except Exception:  # whatever an agent holds may refuse in its own way
        return 0
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(packed, os.getpid()), env=_ONE_THREAD
    )
    done = 0
    try:
        with _interrupts_held():
            futures = deque(pool.submit(_play_in_worker, chunk) for chunk in chunks)
        while futures and (played := futures.popleft().result()) is not None:
            yield played
            done += 1
    except BrokenProcessPool as error:
        names = " and ".join(
            dict.fromkeys(repr(e.name) for e in fixtures.lineups[chunks[done].match])
        )
        raise ChildProcessError(
            f"a worker process died while {names} were playing: an agent crashed, or memory ran "
            "out. With one worker, the games are played in the main process."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
    return done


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


def _start_worker(packed: bytes, parent: int) -> None:
    global _fixtures
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()
    try:
        _fixtures = pickle.loads(packed)  # written a moment ago by the parent
    except Exception:  # as when only the parent can import an agent's module
        _fixtures = None
    threadpool_limits(1)


def _exit_with_parent(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _play_in_worker(chunk: Chunk) -> Played | None:
    return None if _fixtures is None else _fixtures.play(chunk)
