"""One person's game on the server. Its file is the truth: a move counts once it is saved."""

import dataclasses
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tenpennies_env.agents.catalogue import PERSON
from tenpennies_env.agents.driver import Driver
from tenpennies_env.agents.errors import (
    AGENT_FAILURES,
    AgentError,
    IllegalMoveError,
    describe_failure,
)
from tenpennies_env.agents.seating import Entrant, opponent_seeds
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.progress import notice
from tenpennies_env.records.chronicle import Chronicle
from tenpennies_env.records.record import load_record
from tenpennies_env.records.view import View
from tenpennies_env.web.decision_json import decision_json
from tenpennies_env.web.table_json import Json, table_json

# A page that is further behind than this jumps to the present.
_FRAMES_KEPT = 256
_SECONDS_TO_HAND_OVER = 2


class StaleError(BadValueError):
    """The game has gone on since the sender saw it."""


class _Shown(NamedTuple):
    """All that requests read. It is replaced whole, so they need no lock."""

    moves: int
    view: View
    decision: Json | None
    frames: tuple[Json, ...]
    since: float


class HostedGame:
    """Agents play in a thread of their own, so that a slow one holds up no request.

    Attributes:
        record: As it is saved.
    """

    def __init__(self, path: Path, load_opponent: Callable[[str], Entrant]) -> None:
        self._path, self._load_opponent = path, load_opponent
        self._stamp = _stamp_of(path)
        self.record = load_record(path)
        if PERSON not in self.record.names:
            raise BadValueError(
                f"{path.name} has no seat named {PERSON!r}, so it is not yours to play"
            )
        self._seat = self.record.names.index(PERSON)
        self._game = self.record.game()
        self._chronicle = Chronicle(self.record.game(0), self.record.moves)
        self._driver = Driver(self._game, chronicles={0: self._chronicle})
        # Whoever plays holds the first, and the second is held between a save and its stamp.
        self._playing, self._saving = threading.Lock(), threading.Lock()
        self._problem: str | None = None
        view = self._chronicle.view(self._seat)
        self._shown = _Shown(
            len(self.record.moves), view, decision_json(view), (), time.monotonic()
        )

    @property
    def view(self) -> View:
        return self._shown.view

    @property
    def is_busy(self) -> bool:
        return self._playing.locked()

    def is_current(self) -> bool:
        """False if something else, such as the terminal game, has changed the file."""
        with self._saving:
            return _stamp_of(self._path) == self._stamp

    def state(self, since: int | None) -> Json:
        """The table after each move past the first `since`, and what the game is waiting for."""
        self._wake_agents()
        shown = self._shown
        frames = [frame for frame in shown.frames if since is not None and frame["moves"] > since]
        goes_on = since == shown.moves or bool(frames and frames[0]["moves"] - 1 == since)
        return {
            "moves": shown.moves,
            "seat": self._seat,
            "options": dataclasses.asdict(self.record.options),
            "isJump": not goes_on,
            "frames": frames if goes_on else [self._frame(shown.view, shown.moves, None)],
            "decision": shown.decision,
            "secondsWaited": int(time.monotonic() - shown.since),
            "problem": self._problem,
            "isOver": shown.view.over,
        }

    def move(self, after: int, text: str) -> None:
        """Play the person's move, if the game still has `after` moves. So none is played twice."""
        is_due = self._shown.moves == after and self._shown.decision is not None
        if not (is_due and self._playing.acquire(timeout=_SECONDS_TO_HAND_OVER)):
            raise StaleError("the game has moved on")
        try:
            if self._shown.moves != after:
                raise StaleError("the game has moved on")
            self._play(self.view.parse(text))
        finally:
            self._playing.release()

    def retry(self) -> None:
        self._problem, self._shown = None, self._shown._replace(since=time.monotonic())

    def _wake_agents(self) -> None:
        is_due = not (self.view.over or self._shown.decision or self._problem)
        if is_due and self._playing.acquire(blocking=False):
            threading.Thread(target=self._play_agents, daemon=True).start()

    def _play_agents(self) -> None:
        try:
            if not self._driver.seats:
                others = [seat for seat in range(len(self.record.names)) if seat != self._seat]
                names = {seat: self.record.names[seat] for seat in others}
                loaded = {name: self._load_opponent(name) for name in set(names.values())}
                seeds = opponent_seeds(self.record.seed, len(self.record.moves), others)
                self._driver.seat({seat: loaded[name] for seat, name in names.items()}, seeds)
            self._driver.play(self._game, self._play)
        except AGENT_FAILURES as error:
            self._driver.seats = {}
            self._problem = _without_cards(error)
        finally:
            self._playing.release()

    def _play(self, action: int) -> None:
        record = dataclasses.replace(self.record, moves=(*self.record.moves, action))
        with self._saving:
            if _stamp_of(self._path) != self._stamp:
                raise StaleError("another program has changed this game's file")
            record.save(self._path)
            self.record, self._stamp = record, _stamp_of(self._path)
        self._game.step(action)
        self._chronicle.moves.append(action)
        moves, told, frames = len(record.moves), len(self.view.events), [*self._shown.frames]
        for view in self._chronicle.latest_views(self._seat):
            frames.append(self._frame(view, moves, told))
            told = len(view.events)
        kept = tuple(frames[-_FRAMES_KEPT:])
        self._shown = _Shown(moves, view, decision_json(view), kept, time.monotonic())

    def _frame(self, view: View, moves: int, since: int | None) -> Json:
        return table_json(view, self.record.names, since) | {"moves": moves}


def _stamp_of(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size


def _without_cards(error: BaseException) -> str:
    """An agent's own words may name its cards, so they go to the server's terminal alone."""
    if isinstance(error, IllegalMoveError):
        notice(f"The agent {error.agent!r} {error.problem}")
        return f"{error.agent} chose an illegal move. The server's terminal has the details."
    if isinstance(error, AgentError):
        notice(f"The agent {error.agent!r} {error.problem}")
        return f"{error.agent} raised an error. The server's terminal has the details."
    notice(f"The game cannot go on: it {describe_failure(error)}")
    return f"The game cannot go on: {error}"
