"""One person's game on the server. A move counts only once it is saved in the game's file."""

import contextlib
import dataclasses
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tenpennies_env.agents.by_name.names import PERSON
from tenpennies_env.agents.errors import AgentError, IllegalMoveError, describe_failure
from tenpennies_env.agents.seats.driver import Driver
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.exceptions import BadValueError, RefusalError
from tenpennies_env.progress import notice
from tenpennies_env.records.game_record import GameRecord, read_record
from tenpennies_env.records.move_log import MoveLog
from tenpennies_env.records.view import View
from tenpennies_env.web.decision_json import decision_json
from tenpennies_env.web.review import ReviewJob
from tenpennies_env.web.selection import plan_json
from tenpennies_env.web.table_json import Json, table_json

# A page that is further behind than this jumps to the present.
_FRAMES_KEPT = 256
_SECONDS_TO_HAND_OVER = 2


class StaleError(BadValueError):
    """The game has gone on since the sender saw it."""


class _Snapshot(NamedTuple):
    """All that requests read. It is replaced whole, so they need no lock."""

    moves: int
    view: View
    decision: Json | None
    frames: tuple[Json, ...]
    since: float


class HostedGame:
    """Agents play in a thread of their own, so that a slow one holds up no request.

    They are made in it too, as an sqlite connection, for one, works only where it was opened.

    Attributes:
        record: As it is saved.
    """

    def __init__(self, path: Path, load_opponent: Callable[[str], Entrant]) -> None:
        self._path, self._load_opponent = path, load_opponent
        self._stamp = _stamp_of(path)
        self.record = read_record(GameRecord, path)
        if PERSON not in self.record.names:
            raise BadValueError(
                f"{path.name} has no seat named {PERSON!r}, so it is not yours to play"
            )
        self._seat = self.record.names.index(PERSON)
        self._game = self.record.game()
        self._move_log = MoveLog(self.record.game(0), self.record.moves)
        # Each seat has its own driver, so that one agent's failure leaves the others seated.
        self._drivers: dict[int, Driver] = {}
        self._entrants: dict[str, Entrant] = {}
        self._loading: int | None = None
        self._review: ReviewJob | None = None
        # One lock is held while anyone moves, and the other until a save's stamp is noted.
        self._playing, self._saving = threading.Lock(), threading.Lock()
        self._calls: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._host_agents, daemon=True)
        self._problem: str | None = None
        view, count = self._move_log.view(self._seat), len(self.record.moves)
        self._shown = _Snapshot(count, view, decision_json(view), (), time.monotonic())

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
            "lastEnding": None if goes_on else self._unanswered_ending(shown.moves),
            "decision": shown.decision,
            "secondsWaited": int(time.monotonic() - shown.since),
            "loading": self._loading,
            "problem": self._problem,
            "isOver": shown.view.over,
        }

    def plan(self, after: int, cards: Any, melds: bool) -> Json:
        with self._turn(after):
            return plan_json(self._game, self.view, cards, melds)

    def move(self, after: int, texts: Sequence[str], is_unasked: bool = False) -> None:
        """Play the person's moves, which may be several that lay cards."""
        with self._turn(after):
            for text in texts:
                self._play(self.view.parse(text), is_unasked)

    @contextlib.contextmanager
    def _turn(self, after: int) -> Iterator[None]:
        """Take the turn, if the game still has `after` moves. So no move is played twice."""
        is_due = self._shown.moves == after and self._shown.decision is not None
        if not (is_due and self._playing.acquire(timeout=_SECONDS_TO_HAND_OVER)):
            raise StaleError("the game has moved on")
        try:
            if self._shown.moves != after:
                raise StaleError("the game has moved on")
            yield
        finally:
            self._playing.release()

    def review(self) -> ReviewJob:
        """Of the person's moves, once the game is over."""
        self._review = self._review or ReviewJob(self.record)
        return self._review

    def retry(self) -> None:
        self._problem, self._shown = None, self._shown._replace(since=time.monotonic())

    def _wake_agents(self) -> None:
        is_due = not (self.view.over or self._shown.decision or self._problem)
        if is_due and self._playing.acquire(blocking=False):
            self._calls.put(True)
            if self._thread.ident is None:
                self._thread.start()

    def close(self) -> None:
        self._calls.put(False)

    def _host_agents(self) -> None:
        while self._calls.get():
            self._play_agents()
        for driver in self._drivers.values():
            driver.leave()

    def _play_agents(self) -> None:
        names, seat = self.record.names, self._seat
        try:
            for seat in range(len(names)):
                if seat != self._seat and seat not in self._drivers:
                    self._sit_down(seat)
            while not self._game.over and (seat := self._game.actor) != self._seat:
                self._drivers[seat].play(self._game, self._play)
        except BaseException as error:  # such as asyncio's CancelledError
            if seat in self._drivers:
                self._drivers.pop(seat).leave()
            self._entrants.pop(names[seat], None)
            self._problem = _without_cards(error, names[seat])
        finally:
            self._loading = None
            self._playing.release()

    def _sit_down(self, seat: int) -> None:
        name, self._loading = self.record.names[seat], seat
        if name not in self._entrants:
            self._entrants[name] = self._load_opponent(name)
        self._drivers[seat] = Driver(self._game, move_logs={0: self._move_log})
        self._drivers[seat].rejoin({seat: self._entrants[name]}, self.record, self._seat)
        self._loading = None

    def _play(self, action: int, is_unasked: bool = False) -> None:
        moves, unasked = self.record.moves, self.record.unasked
        unasked += (len(moves),) * is_unasked
        record = dataclasses.replace(self.record, moves=(*moves, action), unasked=unasked)
        with self._saving:
            if _stamp_of(self._path) != self._stamp:
                raise StaleError("another program has changed this game's file")
            record.save(self._path)
            self.record, self._stamp = record, _stamp_of(self._path)
        self._game.step(action)
        self._move_log.moves.append(action)
        count, told, frames = len(record.moves), len(self.view.events), [*self._shown.frames]
        for view in self._move_log.latest_views(self._seat):
            frames.append(self._frame(view, count, told))
            told = len(view.events)
        kept = tuple(frames[-_FRAMES_KEPT:])
        self._shown = _Snapshot(count, view, decision_json(view), kept, time.monotonic())
        if view.over:
            self.close()

    def _unanswered_ending(self, played: int) -> Json | None:
        """The last round's final table, if the person has made no move of their own since."""
        record, count = self.record, 0
        game = record.game(0)
        for place, move in enumerate(record.moves[:played]):
            if game.actor == self._seat and place not in record.unasked:
                count = 0
            if game.step(move):
                count = place + 1
        view = MoveLog(record.game(0), record.moves[:count]).closing_view(self._seat)
        return None if view is None else self._frame(view, count, None)

    def _frame(self, view: View, moves: int, since: int | None) -> Json:
        return table_json(view, self.record.names, since) | {"moves": moves}


def _stamp_of(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size


def _without_cards(error: BaseException, name: str) -> str:
    """An agent's own words may name its cards, so they go to the server's terminal alone."""
    if isinstance(error, RefusalError | OSError) and not isinstance(error, AgentError):
        notice(f"The game cannot go on: {error}")
        return f"The game cannot go on: {error}"
    problem = error.problem if isinstance(error, AgentError) else describe_failure(error)
    notice(f"The agent {name!r} {problem}")
    fault = "chose an illegal move" if isinstance(error, IllegalMoveError) else "raised an error"
    return (
        f"{name} {fault}. The server's terminal has the details. If you change its code, "
        "restart the server: until then the old code runs."
    )
