"""Many games stepped in one compiled call: the checked edge under every batch."""

from contextlib import AbstractContextManager
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tenpennies_env.core import kernels
from tenpennies_env.core.observation.layout import HIDDEN, OBS, OBSERVATION_SIZE
from tenpennies_env.core.observation.logs import Histories, Logs, histories_of, new_logs, widened
from tenpennies_env.core.observation.reading import by_block
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.options import MAX_PLAYERS
from tenpennies_env.core.rules.refusals import illegal_action
from tenpennies_env.core.rules.state import STATE, Bytes, Floats, Integers, States
from tenpennies_env.core.runtime.threads import Workers
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.machine import require_memory

# A game, and one step's arrays.
BYTES_PER_TABLE = STATE.itemsize + OBSERVATION_SIZE + ACTIONS + 2 * 8 * MAX_PLAYERS


class BatchStep(NamedTuple):
    """What a batch shows after a step, with a row for each table.

    Attributes:
        observation: `[tables, n]`, of the seat that is to act.
        action_mask: `[tables, 304]`, of that seat.
        seat: `[tables]`, that seat.
        rewards: `[tables, players]`, what this step paid.
        done: `[tables]`, whether this step ended a game.
        final_scores: `[tables, players]`, the ended game's scores, and zeros elsewhere.
    """

    observation: Bytes
    action_mask: Bytes
    seat: Integers
    rewards: Floats
    done: NDArray[np.bool_]
    final_scores: Integers


def full_states(games: States) -> Bytes:
    """`state()` for each game."""
    observed, hidden = np.empty((len(games), 1), OBS), np.empty((len(games), 1), HIDDEN)
    kernels.write_states(games, observed[:, 0], hidden[:, 0])
    return np.concatenate([observed.view(np.int8), hidden.view(np.int8)], axis=1)


class Tables:
    """Steps an array of games, which may differ in their options.

    Args:
        games: Seeded records, from `blank_states`.
        reward_kind: `WIN`, `SCORE` or `MONEY`.
        restart: Whether a finished table goes on to its next game.
        threads: How many threads share a step.
        reuse_arrays: Whether each step overwrites the arrays of the last.

    Attributes:
        endings: After `keep_endings`, each table's last finished game.
        history_kept: How many of each seat's latest rows of events can be read.
    """

    endings: States = np.empty(0, STATE)
    history_kept = 0
    _logs: Logs | None = None
    _ended_logs: Logs | None = None

    def __init__(
        self,
        games: States,
        reward_kind: int,
        *,
        restart: bool = True,
        threads: int = 1,
        reuse_arrays: bool = False,
    ) -> None:
        self.games = games
        self.reward_kind = reward_kind
        self._restart = restart
        self._seats = int(games["players"].max())
        self._workers = Workers(threads)
        self._reused = self._new_arrays() if reuse_arrays else None

    @property
    def states(self) -> States:
        """As for a `Game`."""
        return self.games

    @property
    def lock(self) -> AbstractContextManager[object]:
        """Compiled code runs without the GIL, so hold this to read or change `games`."""
        return self._workers.lock

    def keep_endings(self) -> None:
        self.endings = np.zeros_like(self.games)
        self._ended_logs = None if self._logs is None else self._logs.copy()

    def keep_history(self, length: int) -> None:
        """At least so many rows. A game that is under way has them only from now on."""
        if length <= self.history_kept:
            return
        # A table's logs, and one history that is read from them. There may be a copy of each.
        needed = 2 * len(self.games) * (new_logs((self._seats,), length).nbytes + 8 * length)
        require_memory(needed, f"a history of {length:,} at {len(self.games):,} tables", "use less")
        with self.lock:
            if self._logs is None:
                self._logs = new_logs((len(self.games), self._seats), length)
                kernels.begin_all_logs(self.games, self._logs)
            self._logs, self.history_kept = widened(self._logs, length), length
            self._ended_logs = self._logs.copy() if len(self.endings) else None

    def histories(self, length: int, tables: Integers | None = None) -> Histories:
        """Of the seat that is to act, at some tables or at all."""
        tables = np.arange(len(self.games)) if tables is None else tables
        with self.lock:
            self.keep_history(length)
            return histories_of(cast(Logs, self._logs), tables, self.games["actor"][tables], length)

    def ended_history(self, length: int, table: int, seat: int) -> Histories:
        """Of the game in `endings`."""
        logs = cast(Logs, self._ended_logs)
        return histories_of(logs, np.array([table]), np.array([seat]), length)

    def start(self) -> BatchStep:
        """Deal each table's game."""
        with self.lock:
            kernels.start_games(self.games)
            return self.take_up()

    def take_up(self) -> BatchStep:
        """Start from whatever has been put in `games`."""
        if self._logs is not None:
            kernels.begin_all_logs(self.games, self._logs)
        return self._advance(np.full(len(self.games), kernels.WAIT))

    def step(self, actions: ArrayLike, *, may_wait: bool = False) -> BatchStep:
        """Play one action at each table, or none if any is illegal.

        With `may_wait`, a table whose action is `WAIT` stays as it is.
        """
        given = np.asarray(actions)
        if given.shape != self.games.shape:
            raise BadValueError(
                f"actions must have shape {self.games.shape}, one for each table, not {given.shape}"
            )
        if given.dtype.kind not in "iu":
            raise BadTypeError(f"actions must be whole numbers, not {given.dtype}")
        # A private copy: nobody can change an action between its check and its use.
        checked = given.astype(np.int64)
        with self.lock:
            table = kernels.first_illegal(self.games, checked, may_wait)
            if table < 0:
                return self._advance(checked)
            action = int(given[table])
            if not 0 <= action < ACTIONS:
                raise BadValueError(f"table {table}: an action must be from 0 to 303, not {action}")
            raise illegal_action(self.games[table], action, f"table {table}: ")

    def _new_arrays(self) -> BatchStep:
        count = len(self.games)
        return BatchStep(
            np.empty((count, OBSERVATION_SIZE), np.int8),
            np.empty((count, ACTIONS), np.int8),
            np.empty(count, np.int64),
            np.empty((count, self._seats)),
            np.empty(count, np.bool_),
            np.empty((count, self._seats), np.int64),
        )

    def _advance(self, actions: Integers) -> BatchStep:
        step = self._reused or self._new_arrays()
        observed = by_block(step.observation)
        given = (self.games, actions, self.reward_kind, self._restart, self.endings)
        written = (self._logs, self._ended_logs, observed, *step[1:])
        self._workers.run(kernels.step_many, (*given, *written), len(self.games))
        return step
