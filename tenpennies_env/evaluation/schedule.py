"""Checked settings, and playing any number of matches on the deals that they fix."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from tenpennies_env.agents.seating import Entrant
from tenpennies_env.core.rules.options import OPTION_NAMES, Options
from tenpennies_env.core.runtime.checks import suggestion, true_or_false, whole_number
from tenpennies_env.evaluation.chunks import Chunk, Fixtures, Played, by_seat, lineup
from tenpennies_env.evaluation.score_sheets import Sheets, joined
from tenpennies_env.evaluation.seeding import deal_seeds
from tenpennies_env.evaluation.workers import play_chunks
from tenpennies_env.files import write_new
from tenpennies_env.progress import progress_bar
from tenpennies_env.records.record import Record, record_json

MAX_GAMES = 10_000_000
MAX_WORKERS = 1024


class Schedule:
    def __init__(
        self,
        games: int,
        seed: int,
        workers: int | None,
        progress: bool,
        options: Mapping[str, Any],
    ) -> None:
        for name in options:
            if name not in OPTION_NAMES:
                hint = suggestion(name, [*OPTION_NAMES, "games", "seed", "workers", "progress"])
                raise TypeError(f"there is no argument or game option {name!r}.{hint}")
        self.options = Options(**options)
        self.seed = whole_number("seed", seed, 0)
        self.deals = -(-whole_number("games", games, 1, MAX_GAMES) // self.options.players)
        self._workers = (
            None if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
        )
        self._progress = true_or_false("progress", progress)

    def play(
        self,
        matches: Sequence[Sequence[Entrant]],
        records: Path | None = None,
        on_finished: Callable[[int, Sheets], None] | None = None,
    ) -> list[Sheets]:
        """The sheets of each match, which is the agent and who sits in each seat to its left.

        Args:
            records: A folder, for a single match.
            on_finished: Hears of each match by its number, as soon as it has been played.
        """
        players = self.options.players
        lineups = [lineup(entrants) for entrants in matches]
        fixtures = Fixtures(lineups, self.options, keep_moves=records is not None)
        fixtures.compile()
        chunks = fixtures.chunks(deal_seeds(self.seed, self.deals))
        finished: list[Sheets] = []
        parts: list[Sheets] = []
        total, deals_done = len(matches) * self.deals * players, 0
        with (
            progress_bar(total, self._progress, unit="game", leave=False) as bar,
            closing(play_chunks(fixtures, chunks, self._workers)) as results,
        ):
            for chunk, played in zip(chunks, results, strict=True):
                parts.append(played.sheets)
                if records is not None:
                    self._save(records, lineups[chunk.match], chunk, played, deals_done)
                deals_done += len(chunk.seeds)
                bar.update(len(chunk.seeds) * players)
                if deals_done == self.deals:
                    finished.append(joined(parts))
                    parts, deals_done = [], 0
                    if on_finished:
                        on_finished(chunk.match, finished[-1])
        return finished

    def _save(
        self, folder: Path, seated: Sequence[Entrant], chunk: Chunk, played: Played, first_deal: int
    ) -> None:
        digits = len(str(self.deals - 1))
        for game, moves in enumerate(played.moves):
            deal, seat = divmod(game, self.options.players)
            names = [entrant.name for entrant in by_seat(seated, seat)]
            record = Record(options=self.options, seed=chunk.seeds[deal], moves=moves, names=names)
            name = f"deal-{first_deal + deal:0{digits}}-seat-{seat}.json"
            write_new(folder / name, record_json(record))
