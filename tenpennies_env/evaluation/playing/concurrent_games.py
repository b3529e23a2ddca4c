"""Several games at once in threads, for agents that spend their time waiting."""

import itertools
import threading
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace

from tenpennies_env.evaluation.playing.chunks import SAVING, Chunk, Job, Lineup, Played
from tenpennies_env.evaluation.playing.deals import DealtGame
from tenpennies_env.evaluation.playing.score_sheets import Finished

# Games that wait their turn, for each thread. One long game then holds up no others.
_BACKLOG = 4


def play_concurrently(
    job: Job, chunks: Sequence[Chunk], threads: int
) -> Generator[Played, None, None]:
    """Each chunk's games, in order."""
    for match, of_match in itertools.groupby(chunks, key=lambda chunk: chunk.match):
        yield from _play_match(job, job.lineups[match], list(of_match), threads)


def _play_match(
    job: Job, lineup: Lineup, chunks: list[Chunk], threads: int
) -> Generator[Played, None, None]:
    players, stop, own = len(lineup), threading.Event(), threading.local()

    def play(dealt: DealtGame) -> Finished:
        if not hasattr(own, "lineup"):
            own.lineup = _for_one_thread(lineup)
        return job.play_alone(own.lineup, dealt, stop)

    games = (game for chunk in chunks for game in job.games(chunk))
    started: deque[Future[Finished]] = deque()
    pool = ThreadPoolExecutor(threads)

    def next_finished() -> Finished:
        room = _BACKLOG * threads - len(started)
        started.extend(pool.submit(play, game) for game in itertools.islice(games, room))
        while not started[0].done():
            playing = [game for game in started if not game.done() or game.exception()]
            for game in wait(playing, return_when=FIRST_COMPLETED).done:
                game.result()  # a failure in any game ends the others at once
        return started.popleft().result()

    try:
        for chunk in chunks:
            count = len(chunk.seeds) * players
            yield job.scored(chunk, [next_finished() for _ in range(count)])
    finally:
        with SAVING:
            stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _for_one_thread(lineup: Lineup) -> Lineup:
    """An object with `act_batch` takes its threads in turn, so a class makes one for each."""
    made = {
        entrant: replace(entrant, agent=entrant.factory())
        for entrant in set(lineup)
        if entrant.factory and not entrant.remembers and entrant.abilities.runs_users_code
    }
    return [made.get(entrant, entrant) for entrant in lineup]
