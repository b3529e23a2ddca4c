"""Starting a run's other processes, and telling why one of them has gone."""

import os
import pickle
import signal
import socket
import tempfile
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import cloudpickle
import torch.distributed as distributed
from tqdm import tqdm

from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import write_atomically
from tenpennies_env.processes import started_workers
from tenpennies_env.stop_signals import TERMINATIONS
from tenpennies_env.training.compute.worker_group import WorkerGroup

# What a worker does. It calls its argument when it is ready, and so joins the group.
Work: TypeAlias = Callable[[Callable[[], WorkerGroup]], None]

_ALONE = "With workers=1, all of it stays in this process."


@contextmanager
def workers_doing(work: Work, size: int, has_callbacks: bool) -> Iterator[WorkerGroup]:
    """This process leads, and `size - 1` others are started."""
    try:
        packed = cloudpickle.dumps(work)
    except Exception as error:  # whatever an agent holds may refuse in its own way
        raise BadValueError(
            f"the network or an agent cannot be sent to a worker: {error}. {_ALONE}"
        ) from None
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder, ranks = Path(name), range(1, size)
        tasks = [partial(_work, packed, folder, rank, size, has_callbacks) for rank in ranks]
        with started_workers(size - 1, _leave_signals_to_the_leader, tasks) as workers:
            # Joining would wait for ever for a worker that has failed.
            while not all((folder / f"ready-{rank}").exists() for rank in ranks):
                _raise_any_failure(workers, folder, seconds=0.02)
            with _joined(folder, 0, size, has_callbacks) as group:
                try:
                    yield group
                except RuntimeError:  # as from a connection that has closed
                    _raise_any_failure(workers, folder, seconds=3)
                    raise


def _raise_any_failure(workers: list[Future[None]], folder: Path, seconds: float) -> None:
    if any(each.exception() for each in wait(workers, seconds, FIRST_EXCEPTION).done):
        for file in sorted(folder.glob("error-*")):
            raise pickle.loads(file.read_bytes()) from None  # from a worker, a moment ago
        raise ChildProcessError(
            "a worker process died: it was killed, crashed, or ran out of memory"
        ) from None


@contextmanager
def _joined(folder: Path, rank: int, size: int, has_callbacks: bool) -> Iterator[WorkerGroup]:
    store = distributed.FileStore(str(folder / "store"), size)  # type: ignore[attr-defined]
    # The first interface is the loopback. Otherwise gloo would listen on the network.
    if os.name == "posix":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", socket.if_nameindex()[0][1])
    # The others wait through the leader's evaluations and callbacks, however long.
    distributed.init_process_group(
        "gloo", store=store, rank=rank, world_size=size, timeout=timedelta(days=7)
    )
    try:
        yield WorkerGroup(folder, has_callbacks)
    finally:
        distributed.destroy_process_group()


def _leave_signals_to_the_leader() -> None:
    """A scheduler sends its SIGTERM to every process, and the leader needs the others to save."""
    for number in TERMINATIONS:
        signal.signal(number, signal.SIG_IGN)
    warnings.simplefilter("ignore")  # the leader gives the same ones
    # Its own lock is a semaphore, which would be reported as leaked when this process is ended.
    tqdm.set_lock(threading.RLock())


def _work(packed: bytes, folder: Path, rank: int, size: int, has_callbacks: bool) -> None:
    with ExitStack() as stack:

        def join() -> WorkerGroup:
            (folder / f"ready-{rank}").touch()
            return stack.enter_context(_joined(folder, rank, size, has_callbacks))

        try:
            _unpacked(packed)(join)
        except BaseException as error:
            # Only the end of this process is sure to wake those that wait for it.
            try:
                error.add_note(f"In worker {rank}:\n{traceback.format_exc()}")
                write_atomically(folder / f"error-{time.time_ns()}", cloudpickle.dumps(error))
            finally:
                os._exit(1)


def _unpacked(packed: bytes) -> Any:
    try:
        return pickle.loads(packed)  # written a moment ago by the leader
    except Exception as error:
        raise BadValueError(
            f"a worker cannot rebuild the network or an agent: {error}. {_ALONE}"
        ) from None
