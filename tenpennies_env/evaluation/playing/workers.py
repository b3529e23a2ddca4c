"""Sharing chunks among processes. A user's own agent goes there only as a name, to be imported."""

import contextlib
import io
import pickle
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.evaluation.playing.chunks import Chunk, Job, Played
from tenpennies_env.exceptions import BadValueError, RefusalError
from tenpennies_env.processes import most_workers, started_workers

# About what it costs to start a worker. Less work than this is not worth one.
START_SECONDS = 1.5

# In a worker: what it plays, or None if the agents could not be loaded there.
_job: Job | None = None


def play_chunks(
    job: Job, chunks: Sequence[Chunk], workers: int | None
) -> Generator[Played, None, None]:
    """Each chunk's games, in order. With `workers=None`, a short job stays in this process."""
    most = most_workers(workers) if _runs_in_workers(job, workers) else 1
    started = time.perf_counter()
    # One thread here too: a sum may differ with the number of threads that share it.
    with threadpool_limits(1):
        for done, chunk in enumerate(chunks):
            left = len(chunks) - done
            useful = min(most, left)
            if workers is None:
                seconds_left = (time.perf_counter() - started) * left / done if done else 0
                useful = min(useful, int(seconds_left / START_SECONDS))
            if useful > 1:
                yield from _play_in_pool(job, chunks[done:], useful)
                return
            yield job.play(chunk)


def _runs_in_workers(job: Job, workers: int | None) -> bool:
    """A worker would lack whatever a script has loaded or set, so a script must ask for it."""
    entrants = [member for lineup in job.lineups for one in lineup for member in one.members]
    own = [entrant for entrant in entrants if entrant.abilities.runs_users_code]
    if workers is None:
        return all(entrant.reload and entrant.is_from_command_line for entrant in own)
    unnamed = [entrant.name for entrant in own if entrant.reload is None]
    if unnamed and workers > 1:
        warnings.warn(
            f"the games are played in this process alone, as {unnamed[0]!r} was not given by a "
            "name that a worker can import. For workers, pass it as 'module:factory'.",
            stacklevel=1,
        )
    return not unnamed


def _play_in_pool(job: Job, chunks: Sequence[Chunk], workers: int) -> Generator[Played, None, None]:
    _JobPickler(packed := io.BytesIO()).dump(job)
    tasks = (partial(_play_in_worker, chunk) for chunk in chunks)
    with started_workers(workers, partial(_unpack, packed.getvalue()), tasks) as futures:
        waiting = deque(futures)
        futures.clear()  # a result is dropped once it has been used
        for chunk in chunks:
            try:
                played = waiting.popleft().result()
            except BrokenProcessPool as error:
                names = dict.fromkeys(repr(entrant.name) for entrant in job.lineups[chunk.match])
                raise ChildProcessError(
                    f"a worker process died while {' and '.join(names)} were playing: an agent "
                    "crashed, or memory ran out. With one worker, the games are played in the main "
                    "process."
                ) from error
            yield played or job.play(chunk)


class _JobPickler(pickle.Pickler):
    def reducer_override(self, part: Any) -> Any:
        if type(part) is not Entrant:
            return NotImplemented
        if part.abilities.runs_users_code:
            return _reloaded, (part.reload, part.name, part.version)
        return Entrant, (part.name, part.agent)


def _reloaded(reload: Callable[[], Entrant], name: str, version: str) -> Entrant:
    if (entrant := reload()).version != version:
        raise BadValueError(f"{name!r} has been saved again since the job loaded it")
    return replace(entrant, name=name)


def _unpack(packed: bytes) -> None:
    global _job
    with contextlib.suppress(Exception):  # the parent then plays every chunk
        _job = pickle.loads(packed)  # written a moment ago by the parent
    threadpool_limits(1)


def _play_in_worker(chunk: Chunk) -> Played | None:
    """None if it fails. The parent then plays the chunk, and so has any error with its cause."""
    with contextlib.suppress(RefusalError):
        return _job and _job.play(chunk)
    return None
