"""A server's games: who may sit down, starting one, and finding those that are saved."""

import dataclasses
import re
import reprlib
import secrets
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tenpennies_env.agents.by_name.names import BUILT_IN, PERSON, spelled
from tenpennies_env.agents.seats.entrants import Entrant, one_for_each_seat
from tenpennies_env.core.rules.options import OPTION_NAMES, Options
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import write_new
from tenpennies_env.records.game_record import GameRecord, read_record, record_json
from tenpennies_env.render.scene import display_names
from tenpennies_env.web.hosted_game import HostedGame
from tenpennies_env.web.table_json import Json

MAX_SAVED_GAMES = 10_000
MAX_OPEN_GAMES = 32
_LISTED_GAMES = 12
_FILE_STEM = re.compile(r"game(-[1-9][0-9]{0,8})?")


class Lobby:
    """Keeps games in a folder. It seats the built-in agents and those of `against`, and no others.

    Args:
        folder: It is made when the first game starts.
        against, options: What the start screen suggests.
        load: Makes an entrant of a name. Each game gets its own.
        seed: Of every new game. None takes a fresh one for each.
    """

    def __init__(
        self,
        folder: Path,
        against: Sequence[str],
        options: Options,
        load: Callable[[str], Entrant],
        seed: int | None = None,
    ) -> None:
        self._folder, self._options, self._load, self._seed = folder, options, load, seed
        self._against = one_for_each_seat([*map(spelled, against)], options.players - 1)
        named = dict.fromkeys(self._against, "Named when this server was started.")
        self.roster = named | BUILT_IN
        self._open: dict[str, HostedGame] = {}
        self._lock = threading.Lock()

    def start_screen(self) -> Json:
        return {
            "agents": list(self.roster.items()),
            "against": self._against,
            "options": dataclasses.asdict(self._options),
            **self.saved_games(0),
        }

    def saved_games(self, first: int) -> Json:
        """A few at a time, as each is played through for its scores."""
        paths = self._saved()
        games = [self._summary(path) for path in paths[first : first + _LISTED_GAMES]]
        return {"games": games, "count": len(paths)}

    def options_from(self, given: Any) -> Options:
        if not isinstance(given, dict) or not given.keys() <= set(OPTION_NAMES):
            raise BadValueError(f"the options are {', '.join(OPTION_NAMES)}")
        return dataclasses.replace(self._options, **given)

    def start(self, options: Any, against: Any) -> str:
        """Save a new game, and return its name."""
        if not isinstance(against, list):
            raise BadValueError("against must be a list of agents' names")
        chosen = self.options_from(options)
        names = one_for_each_seat([self._allowed(name) for name in against], chosen.players - 1)
        # A short seed could be found from the cards that the page shows.
        seed = secrets.randbits(63) if self._seed is None else self._seed
        record = GameRecord(chosen, seed, names=(PERSON, *names))
        with self._lock:
            self._folder.mkdir(parents=True, exist_ok=True)
            if len(self._saved()) >= MAX_SAVED_GAMES:
                raise BadValueError(
                    f"the folder holds {MAX_SAVED_GAMES:,} games, which is the limit: move some "
                    "away, or start the server with another --folder"
                )
            return write_new(self._folder / "game.json", record_json(record)).stem

    def game(self, name: str) -> HostedGame:
        """A game in play, or else from its file."""
        path = self._folder / f"{name}.json"
        if not (_FILE_STEM.fullmatch(name) and path.is_file()):
            raise FileNotFoundError(f"there is no saved game named {reprlib.repr(name)}")
        with self._lock:
            game = self._open.pop(name, None)
            if game is None or not game.is_current():
                if game is not None:
                    game.close()
                self._make_room()
                game = HostedGame(path, self.opponent)
            self._open[name] = game  # the latest to be used comes last
            return game

    def opponent(self, name: str) -> Entrant:
        return self._load(self._allowed(name))

    def _allowed(self, name: Any) -> str:
        if not isinstance(name, str) or spelled(name) not in self.roster:
            raise BadValueError(
                f"this server does not seat {reprlib.repr(name)}: start it again, and name that "
                "agent after --against"
            )
        return spelled(name)

    def _make_room(self) -> None:
        if len(self._open) >= MAX_OPEN_GAMES:
            idle = next((name for name, game in self._open.items() if not game.is_busy), None)
            if idle is None:
                raise BadValueError(
                    f"agents are thinking in {MAX_OPEN_GAMES} games, which is the limit"
                )
            self._open.pop(idle).close()

    def _saved(self) -> list[Path]:
        """The latest played comes first."""
        paths = [path for path in self._folder.glob("*.json") if _FILE_STEM.fullmatch(path.stem)]
        paths = [path for path in paths if path.is_file()]
        return sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)

    def _summary(self, path: Path) -> Json:
        try:
            record = read_record(GameRecord, path)
        except (OSError, ValueError) as error:
            return {"name": path.stem, "problem": str(error)}
        game = record.game()
        return {
            "name": path.stem,
            "seats": list(zip(display_names(record.names), game.scores, strict=True)),
            "round": game.position()["round"],
            "isOver": game.over,
            "savedAt": path.stat().st_mtime,
        }
