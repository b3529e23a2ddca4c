"""Checked settings, and playing any number of matches on the deals that they fix."""

import dataclasses
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tenpennies_env.core.checks import suggestion, true_or_false, whole_number
from tenpennies_env.core.options import Options
from tenpennies_env.evaluation.chunks import Chunk, Fixtures, Played, by_seat
from tenpennies_env.evaluation.entrants import Entrant, lineup
from tenpennies_env.evaluation.seeding import deal_seeds
from tenpennies_env.evaluation.sheets import Sheets, joined
from tenpennies_env.evaluation.workers import play_chunks
from tenpennies_env.records.record import Record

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
        known = [part.name for part in dataclasses.fields(Options)]
        for name in options:
            if name not in known:
                hint = suggestion(name, [*known, "games", "seed", "workers", "progress"])
                raise TypeError(f"there is no argument or game option {name!r}.{hint}")
        self.options = Options(**options)
        self.seed = whole_number("seed", seed, 0)
        self.deals = -(-whole_number("games", games, 1, MAX_GAMES) // self.options.players)
        self._workers = (
            None if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
        )
        self._progress = true_or_false("progress", progress)

    def play(
        self, matches: Sequence[tuple[Entrant, Entrant]], records: Path | None = None
    ) -> list[Sheets]:
        """The sheets of each (agent, opponent) match. `records` is a folder for a single one."""
        players = self.options.players
        lineups = [lineup(agent, opponent, players) for agent, opponent in matches]
        fixtures = Fixtures(lineups, self.options, keep_moves=records is not None)
        fixtures.compile()
        chunks = fixtures.chunks(deal_seeds(self.seed, self.deals))
        parts: list[list[Sheets]] = [[] for _ in matches]
        total = len(matches) * self.deals * players
        deals_done = 0
        # A log file keeps every redrawing of the bar.
        pause = 0.1 if self._progress and sys.stderr.isatty() else 2
        with (
            tqdm(
                total=total, unit="game", leave=False, mininterval=pause, disable=not self._progress
            ) as bar,
            closing(play_chunks(fixtures, chunks, self._workers)) as results,
        ):
            for chunk, played in zip(chunks, results, strict=True):
                parts[chunk.match].append(played.sheets)
                if records is not None:
                    self._save(records, lineups[chunk.match], chunk, played, deals_done)
                deals_done += len(chunk.seeds)
                bar.update(len(chunk.seeds) * players)
        return [joined(sheets) for sheets in parts]

    def _save(
        self, folder: Path, seated: Sequence[Entrant], chunk: Chunk, played: Played, first_deal: int
    ) -> None:
        digits = len(str(self.deals - 1))
        for game, moves in enumerate(played.moves):
            deal, seat = divmod(game, self.options.players)
            names = [entrant.name for entrant in by_seat(seated, seat)]
            record = Record(options=self.options, seed=chunk.seeds[deal], moves=moves, names=names)
            record.save(folder / f"deal-{first_deal + deal:0{digits}}-seat-{seat}.json")
