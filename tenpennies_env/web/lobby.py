"""A server's games: who may sit down, starting one, and finding those that are saved."""

import dataclasses
import os
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tenpennies_env.agents.by_name.names import BUILT_IN, PERSON, BuiltIn, spelled
from tenpennies_env.agents.seats.entrants import Entrant, one_for_each_seat
from tenpennies_env.core.rules.options import OPTION_NAMES, Options
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import write_new
from tenpennies_env.records.game_record import GameRecord, read_record, record_json
from tenpennies_env.render.scene import display_names
from tenpennies_env.web.hosted_game import HostedGame
from tenpennies_env.web.table_json import Json

MAX_OPEN_GAMES = 32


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
        self._roster = named | BUILT_IN
        self._open: dict[str, HostedGame] = {}
        self._lock = threading.Lock()

    def start_screen(self) -> Json:
        saved = [path for path in self._folder.glob("[!.]*.json") if path.is_file()]
        saved.sort(key=lambda path: path.stat().st_mtime_ns, reverse=True)
        return {
            "agents": list(self._roster.items()),
            "against": self._against,
            "options": dataclasses.asdict(self._options),
            "games": [path.stem for path in saved],
        }

    def summary(self, name: str) -> Json:
        """Of a saved game. The page asks for a few at a time, as each is played through."""
        try:
            record = read_record(GameRecord, path := self._path(name))
        except (OSError, ValueError) as error:
            return {"name": name, "problem": str(error)}
        game = record.game()
        return {
            "name": name,
            "seats": list(zip(display_names(record.names), game.scores, strict=True)),
            "round": game.position()["round"],
            "isOver": game.over,
            "savedAt": path.stat().st_mtime,
        }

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
        self._folder.mkdir(parents=True, exist_ok=True)
        # No name is used twice, as a tab may still show a game whose file has been renamed.
        name = f"game-{time.strftime('%Y%m%d')}-{secrets.token_hex(3)}.json"
        return write_new(self._folder / name, record_json(record)).stem

    def game(self, name: str) -> HostedGame:
        """A game in play, or else from its file."""
        path = self._path(name)
        with self._lock:
            game = self._open.pop(name, None)
            if game is None or not game.is_current():
                if game is not None:
                    game.close()
                self._make_room()
                game = HostedGame(path, self.opponent)
            self._open[name] = game  # the most recently used comes last
            return game

    def opponent(self, name: str) -> Entrant:
        # A run folder with a built-in agent's name is listed as ./name.
        return self._load(BuiltIn(self._allowed(name)))

    def _allowed(self, name: Any) -> str:
        """The roster's spelling of a name."""
        for listed in self._roster if isinstance(name, str) else ():
            if _identity(listed) == _identity(name):
                return listed
        raise BadValueError(
            f"this server does not seat {name!r}: start it again, and name that agent after "
            "--against"
        )

    def _path(self, name: str) -> Path:
        path = self._folder / f"{name}.json"
        if path.stem != name or not os.path.isfile(path):
            raise FileNotFoundError(
                f"there is no saved game named {name!r}: its file has been moved or renamed"
            )
        return path

    def _make_room(self) -> None:
        if len(self._open) >= MAX_OPEN_GAMES:
            idle = next((name for name, game in self._open.items() if not game.is_busy), None)
            if idle is None:
                raise BadValueError(
                    f"agents are thinking in {MAX_OPEN_GAMES} games, which is the limit"
                )
            self._open.pop(idle).close()


def _identity(name: str) -> str:
    """The same for all spellings of a path, such as `runs/x`, `./runs/x/` and the absolute one."""
    return name if name in BUILT_IN else os.path.realpath(os.path.expanduser(name))
