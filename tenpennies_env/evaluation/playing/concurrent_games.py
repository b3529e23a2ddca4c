"""Several games at once in threads, for agents that spend their time waiting."""

import itertools
import queue
import threading
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.copying import copy_for_another_seat
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.evaluation.playing.chunks import Chunk, Job, Played, lineup, refreshed
from tenpennies_env.evaluation.playing.games import Lineup, play_game
from tenpennies_env.evaluation.playing.score_sheets import Finished, all_finished

# Games that wait their turn, for each thread. One long game then holds up no others.
_BACKLOG = 4


def play_concurrently(
    job: Job, matches: Sequence[Sequence[Entrant]], chunks: Sequence[Chunk], threads: int
) -> Generator[Played, None, None]:
    """Each chunk's games, in order. No object is in two games at once."""
    for match, of_match in itertools.groupby(chunks, key=lambda chunk: chunk.match):
        yield from _play_match(job, matches[match], list(of_match), threads)


def _play_match(
    job: Job, entrants: Sequence[Entrant], chunks: list[Chunk], threads: int
) -> Generator[Played, None, None]:
    players = len(entrants)
    threads = min(threads, players * sum(len(chunk.seeds) for chunk in chunks))
    free: queue.SimpleQueue[Lineup] = queue.SimpleQueue()
    for seated in _separate_lineups(entrants, threads):
        free.put(seated)
    stop = threading.Event()

    def play(seed: int, seating: list[int]) -> Finished:
        own = free.get()
        try:
            seated = refreshed(own)
            return play_game([seated[place] for place in seating], seed, job.conditions, stop)
        finally:
            free.put(own)

    games = (game for chunk in chunks for game in job.games(chunk))
    started: deque[Future[Finished]] = deque()
    pool = ThreadPoolExecutor(threads)

    def next_finished() -> Finished:
        room = _BACKLOG * threads - len(started)
        started.extend(pool.submit(play, *game) for game in itertools.islice(games, room))
        while not started[0].done():
            playing = [game for game in started if not game.done() or game.exception()]
            for game in wait(playing, return_when=FIRST_COMPLETED).done:
                game.result()  # a failure in any game ends the others at once
        return started.popleft().result()

    try:
        for chunk in chunks:
            count = len(chunk.seeds) * players
            yield job.scored(chunk, all_finished(next_finished() for _ in range(count)))
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _separate_lineups(entrants: Sequence[Entrant], count: int) -> list[Lineup]:
    def own(entrant: Entrant) -> Entrant:
        # Seating shares an agent that has no memory, but it may have a random generator.
        if entrant.remembers or isinstance(entrant.agent, BuiltInAgent):
            return entrant
        return Entrant(entrant.name, copy_for_another_seat(entrant.agent, entrant.name, False))

    everyone, players = lineup(list(entrants) * count), len(entrants)
    lineups = [everyone[at : at + players] for at in range(0, len(everyone), players)]
    return [lineups[0], *([own(entrant) for entrant in seated] for seated in lineups[1:])]
