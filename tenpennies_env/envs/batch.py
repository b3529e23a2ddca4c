"""Many tables in one compiled call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tenpennies_env.core.observation.layout import OBSERVATION_SIZE, check_observation_version
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.position import Position, write_position
from tenpennies_env.core.rules.scoring import reward_kind
from tenpennies_env.core.rules.state import States, blank_states
from tenpennies_env.core.rules.streams import seed_keys
from tenpennies_env.core.runtime.checks import true_or_false, whole_number
from tenpennies_env.core.tables import BYTES_PER_TABLE, BatchStep, Tables, full_states
from tenpennies_env.envs.spaces import INT8, checked_dtype
from tenpennies_env.machine import require_memory

MAX_TABLES = 2**20
MAX_THREADS = 256


def require_room(tables: int, dtype: np.dtype[Any], extra_bytes: int = 0) -> None:
    """Refuse more tables than fit in memory, with a step that the caller still holds."""
    each = BYTES_PER_TABLE + OBSERVATION_SIZE * (2 * dtype.itemsize - 1) + extra_bytes
    require_memory(tables * each, f"{tables:,} tables", "use fewer")


class BatchEnv:
    """Independent tables that each take one action a step. A finished table starts anew.

    Args:
        tables: How many, up to 1,048,576. Table 0 plays the games of `env` with the same seed.
        seed: Decides all deals. None takes a fresh one.
        threads: How many threads share a step. The results do not depend on it.
        reuse_arrays: False returns new arrays, which are yours to keep. True overwrites the same
            arrays at each step.

    The other arguments are those of `env`.
    """

    # On the class, for batches that release 1 pickled.
    _dtype = INT8
    _reused: NDArray[Any] | None = None

    def __init__(
        self,
        tables: int = 1024,
        players: int = Options.players,
        seed: int | None = None,
        *,
        rounds: Sequence[int] = Options.rounds,
        pennies: int | None = Options.pennies,
        reshuffles: int = Options.reshuffles,
        decks: int | None = Options.decks,
        buy_own_discard: bool = Options.buy_own_discard,
        reward: str = "win",
        threads: int = 1,
        reuse_arrays: bool = False,
        observation_version: int = 1,
        observation_dtype: DTypeLike = "int8",
    ) -> None:
        check_observation_version(observation_version)
        self._dtype = checked_dtype(observation_dtype)
        self.tables = whole_number("tables", tables, 1, MAX_TABLES)
        self.options = Options(players, rounds, pennies, reshuffles, decks, buy_own_discard)
        require_room(self.tables, self._dtype)
        games = blank_states(self.tables, self.options)
        games["seed_key"] = seed_keys(seed, self.tables)
        self._tables = Tables(
            games,
            reward_kind(reward),
            threads=whole_number("threads", threads, 1, MAX_THREADS),
            reuse_arrays=true_or_false("reuse_arrays", reuse_arrays),
        )
        if reuse_arrays and self._dtype != INT8:
            self._reused = np.empty((self.tables, OBSERVATION_SIZE), self._dtype)
        self._started = False

    def reset(self, seed: int | None = None) -> BatchStep:
        """Start each table's first game of a seed, or with no seed its next game."""
        keys = None if seed is None else seed_keys(seed, self.tables)
        with self._tables.lock:
            games = self._tables.games
            if keys is not None:
                games["seed_key"], games["game_number"] = keys, 0
            elif self._started:
                games["game_number"] += 1
            step = self._tables.start()
            self._started = True
            return self._shown(step)

    def step(self, actions: ArrayLike) -> BatchStep:
        """Play one action at each table. If any is illegal, raise and change no table."""
        self._started_games()
        return self._shown(self._tables.step(actions))

    def state(self) -> NDArray[Any]:
        """Each table's whole game as one vector, for centralised critics."""
        with self._tables.lock:
            return full_states(self._started_games()).astype(self._dtype, copy=False)

    def position(self, table: int) -> Position:
        """One table's game as plain JSON data."""
        table = whole_number("table", table, 0, self.tables - 1)
        with self._tables.lock:
            return write_position(self._started_games()[table])

    def _shown(self, step: BatchStep) -> BatchStep:
        if self._dtype == INT8:
            return step
        if self._reused is None:
            return step._replace(observation=step.observation.astype(self._dtype))
        self._reused[:] = step.observation
        return step._replace(observation=self._reused)

    def _started_games(self) -> States:
        if not self._started:
            raise ValueError("there are no games yet: call reset() first")
        return self._tables.games
