"""An evaluation's folder of records, from which `resume` takes the games that were played."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.core.rules.options import Options
from tenpennies_env.evaluation.playing.deals import DealtGame, dealt_games
from tenpennies_env.evaluation.playing.score_sheets import Finished
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import LOCK_FILES, locked
from tenpennies_env.records.game_record import GameRecord, read_record

_RECORD_NAME = re.compile(r"deal-([0-9]+)-seat-([0-7])\.json")


class KeptGames:
    """A folder with a record of each game of one match, and nothing else.

    Attributes:
        found: The records that were there at the start, by deal and the agent's seat.
    """

    def __init__(
        self, folder: Path, lineup: Sequence[Entrant], options: Options, deals: int
    ) -> None:
        self._folder, self._options, self._digits = folder, options, len(str(deals - 1))
        self._agents = [(entrant.name, entrant.version) for entrant in lineup]
        self.found: dict[tuple[int, int], Path] = {}

    def adopt_games(self, seeds: Sequence[int], replaces_illegal: bool, is_mixed: bool) -> None:
        """Adopt the folder's games, once each has proved to be one that this job would play."""
        for path in _visible_files(self._folder):
            numbers = _RECORD_NAME.fullmatch(path.name)
            if numbers is None:
                raise self._refusal(path, "is not a record of an evaluation")
            deal, seat = map(int, numbers.groups())
            record = read_record(GameRecord, path)
            if record.options != self._options or seat >= self._options.players:
                raise self._refusal(path, f"has other options: {record.options}")
            if deal >= len(seeds):
                raise self._refusal(path, "is of a job with more games")
            dealt = dealt_games(deal, seeds[deal : deal + 1], len(self._agents), is_mixed)[seat]
            if fault := self._fault_in(record, dealt, replaces_illegal):
                raise self._refusal(path, fault)
            self.found[deal, seat] = path

    def _fault_in(self, record: GameRecord, dealt: DealtGame, replaces_illegal: bool) -> str:
        names, checksums = self._seated(dealt)
        if record.seed != dealt.seed or record.position is not None:
            return "was dealt from another seed"
        if record.names != names:
            return f"was played by {list(record.names)}, not {list(names)}"
        if not record.checksums:
            return "does not say which weights played it"
        for name, ours, theirs in zip(names, checksums, record.checksums, strict=True):
            if ours != theirs:
                return f"was played by {name!r} with other weights or settings"
        if record.replaced and not replaces_illegal:
            return "has illegal moves that were replaced, which needs on_illegal='random'"
        return "" if record.game().over else "is not a finished game"

    def _refusal(self, path: Path, fault: str) -> BadValueError:
        return BadValueError(
            f"cannot resume in {str(self._folder)!r}: {path.name!r} {fault}. Give the arguments of "
            "the job that began there, or name a new folder."
        )

    def has(self, dealt: DealtGame) -> bool:
        return self._path(dealt).exists()

    def read(self, dealt: DealtGame) -> Finished:
        record = read_record(GameRecord, self._path(dealt))
        game, movers = record.game(0), np.empty(len(record.moves), np.int64)
        for index, action in enumerate(record.moves):
            movers[index] = game.actor
            game.step(action)
        decisions, illegal = (
            np.bincount(seats, minlength=len(self._agents))[None].astype(np.int32)
            for seats in (movers, movers[list(record.replaced)])
        )
        return Finished(game.states, decisions, illegal)

    def write(self, dealt: DealtGame, moves: list[int], replaced: list[int]) -> None:
        """Unless the folder has it. `replaced` has the indices of the stand-in's moves."""
        if not self.has(dealt):
            names, checksums = self._seated(dealt)
            record = GameRecord(
                self._options, dealt.seed, moves, names, replaced=replaced, checksums=checksums
            )
            self._folder.mkdir(exist_ok=True)
            record.save(self._path(dealt))

    def _seated(self, dealt: DealtGame) -> tuple[tuple[str, ...], ...]:
        """The names by seat, and the checksums."""
        return tuple(zip(*(self._agents[place] for place in dealt.seating), strict=True))

    def _path(self, dealt: DealtGame) -> Path:
        name = f"deal-{dealt.deal:0{self._digits}}-seat-{dealt.agents_seat}.json"
        return self.found.get((dealt.deal, dealt.agents_seat), self._folder / name)


@contextlib.contextmanager
def claimed_for_records(folder: Path, agents: int, resume: bool) -> Iterator[list[Path]]:
    """Hold the folder against other jobs. Gives it, or for a method a subfolder for each agent."""
    if folder.exists() and not folder.is_dir():
        raise BadValueError(f"records need a new or empty folder, and {str(folder)!r} is a file")
    with locked(folder, f"{str(folder)!r} is another job's folder of records"):
        try:
            if not resume and _visible_files(folder):
                raise BadValueError(
                    f"records need a new or empty folder, and {str(folder)!r} is neither. To play "
                    "only the games that it lacks, add --resume, or resume=True in Python."
                )
            yield [folder] if agents == 1 else _subfolders(folder, agents)
        finally:
            # Programs read every file here as a record. Windows removes the lock on release.
            with contextlib.suppress(OSError):
                (folder / LOCK_FILES[0]).unlink()


def _subfolders(folder: Path, agents: int) -> list[Path]:
    subfolders = [folder / f"agent-{number}" for number in range(agents)]
    if others := set(_visible_files(folder)) - set(subfolders):
        raise BadValueError(
            f"cannot resume: {str(min(others))!r} is from a job with other agents. Name the agents "
            "of the job that began there, or a new folder."
        )
    return subfolders


def _visible_files(folder: Path) -> list[Path]:
    """Names that start with a dot are what macOS, editors and a killed job leave behind."""
    return sorted(folder.glob("[!.]*"))
