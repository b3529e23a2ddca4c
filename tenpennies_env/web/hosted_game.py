"""One person's game on the server. Its file is the truth: a move counts once it is saved."""

import contextlib
import dataclasses
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tenpennies_env.agents.by_name.names import PERSON
from tenpennies_env.agents.errors import (
    AgentError,
    IllegalMoveError,
    describe_failure,
)
from tenpennies_env.agents.seats.driver import Driver
from tenpennies_env.agents.seats.entrants import Entrant, opponent_seeds
from tenpennies_env.exceptions import BadValueError, RefusalError
from tenpennies_env.progress import notice
from tenpennies_env.records.game_record import GameRecord, read_record
from tenpennies_env.records.move_log import MoveLog
from tenpennies_env.records.view import View
from tenpennies_env.web.decision_json import decision_json, plan_json
from tenpennies_env.web.review_job import ReviewJob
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
    last_ending: Json | None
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
        self._drivers: dict[str, Driver] = {}
        self._review: ReviewJob | None = None
        # Whoever plays holds the first, and the second is held between a save and its stamp.
        self._playing, self._saving = threading.Lock(), threading.Lock()
        self._calls: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._host_agents, daemon=True)
        self._problem: str | None = None
        view = self._move_log.view(self._seat)
        self._shown = _Shown(
            len(self.record.moves),
            view,
            decision_json(view),
            (),
            self._last_ending(),
            time.monotonic(),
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
            "lastEnding": None if goes_on else shown.last_ending,
            "decision": shown.decision,
            "secondsWaited": int(time.monotonic() - shown.since),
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
        """Only if the game still has `after` moves. So none is played twice."""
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
        self._review = self._review or ReviewJob(self.record, self._seat)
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
        self._drivers.clear()

    def _play_agents(self) -> None:
        names, name = self.record.names, None
        try:
            for name in dict.fromkeys(names[: self._seat] + names[self._seat + 1 :]):
                if name not in self._drivers:
                    self._drivers[name] = self._seated(name)
            while not self._game.over and self._game.actor != self._seat:
                name = names[self._game.actor]
                self._drivers[name].play(self._game, self._play)
        except BaseException as error:  # such as asyncio's CancelledError
            self._drivers.clear()
            self._problem = _without_cards(error, name)
        finally:
            self._playing.release()

    def _seated(self, name: str) -> Driver:
        others = [seat for seat in range(len(self.record.names)) if seat != self._seat]
        seeds = opponent_seeds(self.record.seed, len(self.record.moves), others)
        seeds = {seat: seeds[seat] for seat in others if self.record.names[seat] == name}
        driver = Driver(self._game, move_logs={0: self._move_log})
        driver.seat(dict.fromkeys(seeds, self._load_opponent(name)), seeds)
        return driver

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
        ending = self._shown.last_ending
        for view in self._move_log.latest_views(self._seat):
            frames.append(self._frame(view, count, told))
            ending, told = frames[-1] if view.phase == "over" else ending, len(view.events)
        kept = tuple(frames[-_FRAMES_KEPT:])
        self._shown = _Shown(count, view, decision_json(view), kept, ending, time.monotonic())

    def _last_ending(self) -> Json | None:
        game, moves = self.record.game(0), self.record.moves
        count = max((n for n, move in enumerate(moves, 1) if game.step(move)), default=0)
        view = MoveLog(self.record.game(0), moves[:count]).closing_view(self._seat)
        return None if view is None else self._frame(view, count, None)

    def _frame(self, view: View, moves: int, since: int | None) -> Json:
        return table_json(view, self.record.names, since) | {"moves": moves}


def _stamp_of(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size


def _without_cards(error: BaseException, name: str | None) -> str:
    """An agent's own words may name its cards, so they go to the server's terminal alone."""
    if isinstance(error, IllegalMoveError):
        notice(f"The agent {error.agent!r} {error.problem}")
        return f"{error.agent} chose an illegal move. The server's terminal has the details."
    if isinstance(error, AgentError):
        notice(f"The agent {error.agent!r} {error.problem}")
        return f"{error.agent} raised an error. The server's terminal has the details."
    if isinstance(error, RefusalError | OSError):
        notice(f"The game cannot go on: {error}")
        return f"The game cannot go on: {error}"
    notice(f"The agent {name!r} {describe_failure(error)}")
    return f"{name} raised an error. The server's terminal has the details."
