"""A tournament's finished matches on disk, until the whole of it has been played."""

import contextlib
import dataclasses
import hashlib
import json
import warnings
from collections.abc import Sequence
from pathlib import Path

from tenpennies_env import __version__
from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.network.tensor_files import read_tensors, write_tensors
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.evaluation.playing.schedule import Schedule
from tenpennies_env.evaluation.playing.score_sheets import Sheets
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import PathName, user_path

MATCH_FORMAT = 1


class KeptMatches:
    """A file for each match, named after all that decides its result.

    So a match is played again if a setting, a model or an agent's module has changed, and
    tournaments can share a folder.
    """

    def __init__(self, folder: PathName, schedule: Schedule) -> None:
        self._folder = user_path(folder)
        if self._folder.exists() and not self._folder.is_dir():
            raise BadValueError(f"{str(self._folder)!r} is a file; matches are kept in a folder")
        self._conditions = [__version__, dataclasses.asdict(schedule.options), schedule.seed]
        self._conditions += [schedule.deals, schedule.replaces_illegal]

    def read(self, seated: Sequence[Entrant]) -> Sheets | None:
        if not (path := self._path(seated)).exists():
            return None
        try:
            sheets = Sheets(**read_tensors(path, "match", MATCH_FORMAT)[0])
        except ValueError as error:
            warnings.warn(f"{error}. That match is played again.", stacklevel=1)
            return None
        for name in {e.name for e in seated if not isinstance(e.agent, BuiltInAgent)}:
            warnings.warn(
                f"the kept matches of {name!r} are used. If it has changed, as by loading other "
                "weights, play the tournament anew.",
                stacklevel=1,
            )
        return sheets

    def write(self, seated: Sequence[Entrant], sheets: Sheets) -> None:
        header = {"kind": "match", "format": MATCH_FORMAT}
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            write_tensors(self._path(seated), sheets._asdict(), header)
        except OSError as error:
            warnings.warn(f"finished matches cannot be kept: {error}", stacklevel=1)

    def forget(self, matches: Sequence[Sequence[Entrant]]) -> None:
        with contextlib.suppress(OSError):
            for seated in matches:
                self._path(seated).unlink(missing_ok=True)
            self._folder.rmdir()

    def _path(self, seated: Sequence[Entrant]) -> Path:
        agents = [(entrant.name, entrant.version) for entrant in seated]
        digest = hashlib.sha256(json.dumps([self._conditions, agents]).encode())
        return self._folder / f"{digest.hexdigest()[:24]}.safetensors"
