"""Sharing chunks among processes, for agents that play the same there."""

import contextlib
import pickle
import time
import warnings
from collections import Counter
from collections.abc import Generator, Sequence
from concurrent.futures.process import BrokenProcessPool
from functools import partial

import cloudpickle
import numpy as np
from threadpoolctl import threadpool_limits

from tenpennies_env.agents.errors import AgentError
from tenpennies_env.agents.protocol import runs_users_code
from tenpennies_env.evaluation.playing.chunks import Chunk, Job, Played
from tenpennies_env.processes import most_workers, started_workers

# About what it costs to start a worker. Less work than this is not worth one.
START_SECONDS = 1.5

# In a worker: what it plays, or None if the agents could not be rebuilt there.
_job: Job | None = None


def play_chunks(
    job: Job, chunks: Sequence[Chunk], workers: int | None
) -> Generator[Played, None, None]:
    """Each chunk's games, in order. With `workers=None`, a short job stays in this process."""
    may_travel = workers or all(each.can_travel for seated in job.lineups for each in seated)
    most = most_workers(workers) if may_travel else 1
    started, done = time.perf_counter(), 0
    # One thread here too: a sum may differ with the number of threads that share it.
    with threadpool_limits(1):
        while done < len(chunks):
            left = len(chunks) - done
            useful = min(most, left)
            if workers is None:
                seconds_left = (time.perf_counter() - started) * left / done if done else 0
                useful = min(useful, int(seconds_left / START_SECONDS))
            if useful > 1:
                done += yield from _play_in_pool(job, chunks[done:], useful)
                most = 1  # any chunk that is left has agents that must stay here
            else:
                yield job.play(chunks[done])
                done += 1


def _play_in_pool(job: Job, chunks: Sequence[Chunk], workers: int) -> Generator[Played, None, int]:
    """Returns how many chunks it played: all, unless an agent is not the same in a worker.

    A user's agent plays its first chunk only here, and its second in both places. That shows what
    it left behind in this process, and also what it carries from one game to the next.
    """
    try:
        packed = cloudpickle.dumps(job)
    except Exception as error:  # whatever an agent holds may refuse in its own way
        _warn_of_staying(job, chunks[0], f"an agent cannot be sent to a worker ({error})")
        return 0
    earlier = _earlier_appearances(job, chunks)
    sent = [at for at, counts in enumerate(earlier) if 1 in counts or 0 not in counts]
    tasks = (partial(_play_in_worker, chunks[at]) for at in sent)
    with started_workers(workers, partial(_unpack, packed), tasks) as futures:
        waiting = dict(zip(sent, futures, strict=True))
        futures.clear()  # a result is dropped once it has been used
        for at, chunk in enumerate(chunks):
            try:
                # Even before a chunk that stays here: an agent that crashes should do so there.
                there = next(iter(waiting.values())).result() if waiting else None
            except BrokenProcessPool as error:
                raise ChildProcessError(
                    f"a worker process died while {_names(job, chunk)} were playing: an agent "
                    "crashed, or memory ran out. With one worker, the games are played in the main "
                    "process."
                ) from error
            was_sent = waiting.pop(at, None) is not None
            here = job.play(chunk) if there is None or earlier[at] & {0, 1} else there
            yield here
            if was_sent and not (there and all(map(np.array_equal, here.sheets, there.sheets))):
                cause = "an agent relies on its script's state, earlier games or unseeded chance"
                _warn_of_staying(job, chunk, f"the games differ in a worker, as when {cause}")
                return at + 1
    return len(chunks)


def _earlier_appearances(job: Job, chunks: Sequence[Chunk]) -> list[set[int]]:
    """For each chunk, in how many before it each of its users' agents has played."""
    counts: Counter[int] = Counter()
    found = []
    for chunk in chunks:
        agents = {id(e.agent) for e in job.lineups[chunk.match] if runs_users_code(e.agent)}
        found.append({counts[agent] for agent in agents})
        counts.update(agents)
    return found


def _names(job: Job, chunk: Chunk) -> str:
    return " and ".join(dict.fromkeys(repr(entrant.name) for entrant in job.lineups[chunk.match]))


def _warn_of_staying(job: Job, chunk: Chunk, reason: str) -> None:
    warnings.warn(f"{_names(job, chunk)} play on in this process alone: {reason}", stacklevel=1)


def _unpack(packed: bytes) -> None:
    global _job
    with contextlib.suppress(Exception):  # as when only the parent can import an agent's module
        _job = pickle.loads(packed)  # written a moment ago by the parent
    threadpool_limits(1)


def _play_in_worker(chunk: Chunk) -> Played | None:
    """None if it fails. The parent then plays the chunk, and so has any error with its cause."""
    with contextlib.suppress(AgentError):
        return _job and _job.play(chunk)
    return None
