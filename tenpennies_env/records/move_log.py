"""One game's moves, from which its views and histories come."""

from collections.abc import Iterable

import numpy as np

from tenpennies_env.core.game import Game
from tenpennies_env.core.kernels import FORFEIT
from tenpennies_env.core.observation.events import MOST_ROWS_AT_ONCE
from tenpennies_env.core.observation.logs import (
    BEGINS_EVENT,
    KINDS,
    Histories,
    Logs,
    as_array,
    new_logs,
    widened,
)
from tenpennies_env.core.rules.state import STATE, Integers
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.core.view.events import Recall
from tenpennies_env.core.view.fields import snapshot
from tenpennies_env.records.view import View

_SCORE = BEGINS_EVENT | 1 + KINDS.index("score")


class MoveLog:
    """Moves are only listed as they are played. The engine tells their events when they are wanted.

    Attributes:
        moves: All so far. Whoever steps the game appends to it.
    """

    _logs: Logs = new_logs((0,), 1)

    def __init__(self, start: Game, moves: Iterable[int] = ()) -> None:
        self.moves = list(moves)
        self._game = start.copy()
        self._told = 0
        self._before_last_move = b""
        self._recalls: dict[int | None, Recall] = {}

    def view(self, seat: int | None) -> View:
        """What a seat has seen by now. None opens every hand."""
        seat = self._checked(seat)
        return self._view(self._game, seat, self._recalled(seat))

    def history(self, seat: int, length: int) -> Histories:
        """The same as `view(seat).array(length)`."""
        return as_array(self._rows(seat), length)

    def closing_view(self, seat: int | None) -> View | None:
        """If the last move ended a round, that round's last table, before the next deal."""
        seat = self._checked(seat)
        rows = self._recalled(seat)
        if not self._before_last_move or self.moves[-1] == FORFEIT:
            return None
        twin = Game.at_table(np.frombuffer(self._before_last_move, STATE)[0])
        twin.end_with_this_round()
        if twin.step(self.moves[-1]) is None:
            return None
        last_score = np.flatnonzero(rows.view(np.int16)[::4] == _SCORE)[-1]
        return self._view(twin, seat, rows[: last_score + 1])

    def latest_views(self, seat: int | None) -> list[View]:
        """The tables that the last move led to: the next deal follows a round's last table."""
        now, closing = self.view(seat), self.closing_view(seat)
        return [now] if now.over or closing is None else [closing, now]

    def _checked(self, seat: int | None) -> int | None:
        players = self._game.options.players
        return None if seat is None else whole_number("seat", seat, 0, players - 1)

    def _view(self, game: Game, seat: int | None, rows: Integers) -> View:
        view = object.__new__(View)
        vars(view).update(
            seat=seat,
            options=self._game.options,
            over=self._game.over,
            obs=game.observe(None if seat == game.actor else seat),
            _snapshot=snapshot(game, seat),
            _recall=self._recalls[seat],
            _rows=rows,
        )
        return view

    def _recalled(self, seat: int | None) -> Integers:
        if seat not in self._recalls:
            self._recalls[seat] = Recall(seat or 0, self._game.options.players)
        return self._recalls[seat].following(self._rows(seat))

    def _rows(self, seat: int | None) -> Integers:
        self._catch_up()
        log = self._logs[-1 if seat is None else seat]
        rows: Integers = log[: log[-1]]
        return rows

    def _catch_up(self) -> None:
        if not len(self._logs):
            self._logs = new_logs((self._game.options.players + 1,), 2 * MOST_ROWS_AT_ONCE)
            self._game.retell([], self._logs)
        while self._told < len(self.moves):
            # The onlooker's log is the longest. None of these rings is ever let go round.
            self._logs = widened(self._logs, self._logs[-1, -1] + MOST_ROWS_AT_ONCE)
            self._before_last_move = self._game.states.tobytes()
            end = max(self._told + 1, len(self.moves) - 1)
            self._told += self._game.retell(self.moves[self._told : end], self._logs)
