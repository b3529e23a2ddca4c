"""Many tables in one compiled call."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from tenpennies_env.core.checks import true_or_false, whole_number
from tenpennies_env.core.layout import check_observation_version
from tenpennies_env.core.options import ALL_ROUNDS, Options
from tenpennies_env.core.position import Position, write_position
from tenpennies_env.core.scoring import reward_kind
from tenpennies_env.core.state import Bytes, States, blank_states
from tenpennies_env.core.streams import seed_keys
from tenpennies_env.core.tables import BatchStep, Tables, full_states

MAX_TABLES = 2**20
MAX_THREADS = 256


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

    def __init__(
        self,
        tables: int = 1024,
        players: int = 4,
        seed: int | None = None,
        *,
        rounds: Sequence[int] = ALL_ROUNDS,
        pennies: int | None = 10,
        reshuffles: int = 3,
        decks: int | None = None,
        buy_own_discard: bool = True,
        reward: str = "win",
        threads: int = 1,
        reuse_arrays: bool = False,
        observation_version: int = 1,
    ) -> None:
        check_observation_version(observation_version)
        self.tables = whole_number("tables", tables, 1, MAX_TABLES)
        self.options = Options(players, rounds, pennies, reshuffles, decks, buy_own_discard)
        games = blank_states(self.tables, self.options)
        games["seed_key"] = seed_keys(seed, self.tables)
        self._tables = Tables(
            games,
            reward_kind(reward),
            threads=whole_number("threads", threads, 1, MAX_THREADS),
            reuse_arrays=true_or_false("reuse_arrays", reuse_arrays),
        )
        self._started = False

    def reset(self, seed: int | None = None) -> BatchStep:
        """Start each table's first game of a seed, or with no seed its next game."""
        games = self._tables.games
        if seed is not None:
            games["seed_key"] = seed_keys(seed, self.tables)
            games["game_number"] = 0
        elif self._started:
            games["game_number"] += 1
        self._started = True
        return self._tables.start()

    def step(self, actions: ArrayLike) -> BatchStep:
        """Play one action at each table. If any is illegal, raise and change no table."""
        self._started_games()
        return self._tables.step(actions)

    def state(self) -> Bytes:
        """Each table's whole game as one vector, for centralised critics."""
        return full_states(self._started_games())

    def position(self, table: int) -> Position:
        """One table's game as plain JSON data."""
        table = whole_number("table", table, 0, self.tables - 1)
        return write_position(self._started_games()[table])

    def _started_games(self) -> States:
        if not self._started:
            raise ValueError("there are no games yet: call reset() first")
        return self._tables.games
