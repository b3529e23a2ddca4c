"""Checked settings, and playing any number of matches on the deals that they fix."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

from tqdm import tqdm

from tenpennies_env.agents.seats.entrants import require_separate_objects
from tenpennies_env.core.rules.options import OPTION_NAMES, Options
from tenpennies_env.core.runtime.checks import one_of, suggestion, true_or_false, whole_number
from tenpennies_env.evaluation.playing.chunks import Job, Lineup
from tenpennies_env.evaluation.playing.concurrent_games import play_concurrently
from tenpennies_env.evaluation.playing.deals import deal_seeds
from tenpennies_env.evaluation.playing.kept import KeptGames
from tenpennies_env.evaluation.playing.score_sheets import Sheets, joined
from tenpennies_env.evaluation.playing.workers import play_chunks
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.progress import printable, progress_bar

MAX_GAMES = 10_000_000
MAX_WORKERS = 1024
MAX_CONCURRENT = 1024


class Schedule:
    def __init__(
        self,
        games: int,
        seed: int,
        workers: int | None,
        progress: bool,
        options: Mapping[str, Any],
        on_illegal: str = "raise",
        concurrent: int = 1,
    ) -> None:
        for name in options:
            if name not in OPTION_NAMES:
                others = ("games", "seed", "workers", "progress", "on_illegal", "concurrent")
                hint = suggestion(name, [*OPTION_NAMES, *others])
                raise BadTypeError(f"there is no argument or game option {name!r}.{hint}")
        self.options = Options(**options)
        self.seed = whole_number("seed", seed, 0)
        self.deals = -(-whole_number("games", games, 1, MAX_GAMES) // self.options.players)
        self._workers = (
            None if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
        )
        self._progress = true_or_false("progress", progress)
        self.replaces_illegal = one_of("on_illegal", on_illegal, ("raise", "random")) == "random"
        self._concurrent = whole_number("concurrent", concurrent, 1, MAX_CONCURRENT)
        self._has_told_of_illegal = False
        if self._concurrent > 1 and self._workers not in (None, 1):
            raise BadValueError("concurrent games are played in one process, so leave out workers")

    def require_seats(self, matches: Sequence[Lineup]) -> None:
        for lineup in matches:
            require_separate_objects(lineup, self._concurrent)

    def play(
        self,
        matches: Sequence[Lineup],
        records: KeptGames | None = None,
        on_finished: Callable[[int, Sheets], None] | None = None,
        *,
        is_mixed: bool = False,
        bar: "tqdm[Any] | None" = None,
    ) -> list[Sheets]:
        """The sheets of each match.

        Args:
            records, is_mixed: As for `Job`.
            on_finished: Hears of each match by its number, as soon as it has been played.
            bar: Counts the games, in place of a bar for these matches alone.
        """
        players, seeds = self.options.players, deal_seeds(self.seed, self.deals)
        self.require_seats(matches)
        job = Job(matches, self.options, self.replaces_illegal, is_mixed, records)
        job.compile()
        if self._concurrent > 1:
            chunks = job.chunks(seeds, most_games=1)
            playing = play_concurrently(job, chunks, self._concurrent)
        else:
            chunks = job.chunks(seeds)
            playing = play_chunks(job, chunks, self._workers)
        finished: list[Sheets] = []
        parts: list[Sheets] = []
        total, show = len(matches) * self.deals * players, self._progress and bar is None
        with progress_bar(total, show, unit="game", leave=False) as own_bar, closing(playing):
            for chunk, played in zip(chunks, playing, strict=True):
                parts.append(played.sheets)
                if played.first_fault and not self._has_told_of_illegal:
                    self._has_told_of_illegal = True
                    reason = printable(played.first_fault)
                    warnings.warn(
                        f"illegal moves are replaced. The first, by {reason}", stacklevel=1
                    )
                (own_bar if bar is None else bar).update(len(chunk.seeds) * players)
                if chunk.first_deal + len(chunk.seeds) == self.deals:
                    finished.append(joined(parts))
                    parts = []
                    if on_finished:
                        on_finished(chunk.match, finished[-1])
        return finished
