"""Many tables in one compiled call: freshly dealt, copied from games, or guessed by a seat."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tenpennies_env.agents.scripted.guessed_games import worlds_of
from tenpennies_env.core.game import Game
from tenpennies_env.core.observation.layout import OBSERVATION_SIZE, check_observation_version
from tenpennies_env.core.observation.logs import Histories, checked_history
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.position import Position, write_position
from tenpennies_env.core.rules.scoring import reward_kind
from tenpennies_env.core.rules.state import STATE, Bytes, States, blank_states, options_of
from tenpennies_env.core.rules.streams import seed_keys
from tenpennies_env.core.runtime.checks import true_or_false, whole_number
from tenpennies_env.core.tables import BYTES_PER_TABLE, BatchStep, Tables, full_states
from tenpennies_env.envs.spaces import INT8, checked_dtype
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.machine import require_memory

MAX_TABLES = 2**20
MAX_THREADS = 256


def require_room(tables: int, dtype: np.dtype[Any], keeps_a_second_game: bool = False) -> None:
    """Refuse more tables than fit in memory, with a step that the caller still holds."""
    each = (
        BYTES_PER_TABLE
        + OBSERVATION_SIZE * (2 * dtype.itemsize - 1)
        + STATE.itemsize * keeps_a_second_game
    )
    require_memory(tables * each, f"{tables:,} tables", "use fewer")


class BatchEnv:
    """Independent tables that each take one action a step. A finished table starts anew.

    Args:
        tables: How many, up to 1,048,576. Table 0 plays the games of `env` with the same seed.
        seed: Decides all deals. None takes a fresh one.
        threads: How many threads share a step. The results do not depend on it.
        reuse_arrays: False returns new arrays, which are yours to keep. True overwrites the same
            arrays at each step.
        history: How many rows `history()` gives for each table, up to 65,536.

    The other arguments are those of `env`.
    """

    # A batch that starts from given games has these, and is made without `__init__`.
    _dtype = INT8
    _reused: NDArray[Any] | None = None
    _starts: States | None = None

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
        history: int | None = None,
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
        self._tables.keep_history(checked_history(history))
        self._started = False

    @classmethod
    def from_games(
        cls, games: Sequence[Game], *, reward: str | None = None, history: int | None = None
    ) -> "BatchEnv":
        """A table for a copy of each game. `reset()` brings every table back to its game.

        The games must have one table size, and may differ in their other options. `options` is then
        the first one's. They pay their own reward, unless `reward` names another. A game has no
        past, so its history opens as that of a position does.
        """
        if not isinstance(games, Sequence) or not all(isinstance(game, Game) for game in games):
            raise BadTypeError("from_games takes a list of tp.Game, such as env.game")
        require_room(whole_number("the number of games", len(games), 1, MAX_TABLES), INT8, True)
        if len(sizes := {game.options.players for game in games}) > 1:
            raise BadValueError(f"the games must have one table size, not {sorted(sizes)}")
        if over := [number for number, game in enumerate(games) if game.over]:
            raise BadValueError(f"game {over[0]} is over, so it has no move to play")
        if reward is None and len({game.reward for game in games}) > 1:
            raise BadValueError("the games pay different rewards: choose one with reward=")
        states = np.frombuffer(bytearray().join(game.states.tobytes() for game in games), STATE)
        batch = cls._starting_from(states, games[0].options, reward or games[0].reward)
        batch._tables.keep_history(checked_history(history))
        return batch

    @classmethod
    def _starting_from(cls, starts: States, options: Options, reward: str) -> "BatchEnv":
        batch = object.__new__(cls)
        batch.tables, batch.options = len(starts), options
        batch._starts, batch._started = starts, True
        batch._tables = Tables(_as_bytes(starts).copy().view(STATE), reward_kind(reward))
        return batch

    def reset(self, seed: int | None = None) -> BatchStep:
        """Start each table's first game of a seed, or with no seed its next game.

        A batch that was made from games goes back to them. A seed changes their later shuffles.
        """
        keys = None if seed is None else seed_keys(seed, self.tables)
        with self._tables.lock:
            games = self._tables.games
            if self._starts is not None:
                if keys is not None:
                    self._starts["seed_key"] = keys
                _as_bytes(games)[:] = _as_bytes(self._starts)
                return self._tables.take_up()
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

    def history(self) -> Histories:
        """int16 `[tables, history, 4]`: the `view.array` of each table's seat to act."""
        if not self._tables.history_kept:
            raise BadValueError(
                "this batch keeps no history: make it with history=N. Guessed worlds have none."
            )
        self._started_games()
        return self._tables.histories(self._tables.history_kept)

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
            raise BadValueError("there are no games yet: call reset() first")
        return self._tables.games


def _as_bytes(games: States) -> Bytes:
    """NumPy copies records field by field, which is many times as slow."""
    return games.view(np.int8)


def sample_worlds(
    obs: Mapping[str, Any] | ArrayLike,
    count: int = 256,
    seed: int | None = None,
    *,
    likely: bool = False,
    reward: str = "win",
) -> BatchEnv:
    """Games that the observer cannot tell from the real one. The observer is seat 0 in each.

    `reset()` brings the batch back to the same worlds, with the same cards to come.

    Args:
        obs: Any seat's observation, as a dict or as its vector alone.
        count: How many worlds.
        seed: Decides the hidden cards and all later shuffles. None takes a fresh one.
        likely: Lean to hands that sensible players would have kept. False deals them uniformly.
        reward: What the batch pays.

    Raises:
        ValueError: No game gives this observation, or its game is over.
    """
    count = whole_number("count", count, 1, MAX_TABLES)
    true_or_false("likely", likely)
    require_room(count, INT8, keeps_a_second_game=True)
    worlds = worlds_of(obs, count, seed, likely)
    return BatchEnv._starting_from(worlds, options_of(worlds[0]), reward)
