"""One game, for Python code: the checked edge of the compiled engine."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tenpennies_env.core import kernels
from tenpennies_env.core.observation.layout import OBS, Observation
from tenpennies_env.core.observation.logs import Logs, new_logs
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.position import Position, read_position, write_position
from tenpennies_env.core.rules.refusals import illegal_action, refusal
from tenpennies_env.core.rules.scoring import REWARD_NAMES, forfeit_cost, reward_kind
from tenpennies_env.core.rules.state import (
    OVER,
    STATE,
    Bytes,
    Integers,
    State,
    States,
    blank_states,
    options_of,
)
from tenpennies_env.core.rules.streams import seed_keys
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.core.runtime.compiling import for_arguments_like
from tenpennies_env.core.tables import full_states
from tenpennies_env.exceptions import BadTypeError, BadValueError


@functools.cache
def _step_one() -> Callable[..., int]:
    """Telling the types of two arrays of records would take longer than the move."""
    examples = np.empty(1, STATE), 0, np.empty(1, OBS), 0, np.empty(1)
    return for_arguments_like(kernels.step_one, *examples)


@functools.cache
def _retell() -> Callable[..., int]:
    examples = np.empty(1, STATE), np.empty(1, np.int64), new_logs((1,), 1), np.empty(1, OBS)
    return for_arguments_like(kernels.retell, *examples)


class Game:
    """A game with no RL library round it, for search and tools.

    Only the members that the manual lists are stable.

    Args:
        options: The game's options; the standard four-player game by default.
        seed: Decides the cut, the deals and the reshuffles. None takes a fresh one.
        position: Where to start, in place of the first deal.
        reward: What `step` pays: `"win"`, `"score"` or `"money"`.

    Attributes:
        options: As given.
        actor: The seat that is to act.
        over: Whether the game has ended.
    """

    actor: int
    over: bool

    def __init__(
        self,
        options: Options | None = None,
        seed: int | None = None,
        position: Mapping[str, Any] | None = None,
        reward: str = "win",
    ) -> None:
        if not isinstance(options, Options | None):
            raise BadTypeError(f"options must be an Options, not {type(options).__name__}")
        self.options = options or Options()
        self._reward_kind = reward_kind(reward)
        self._start(seed_keys(seed, 1)[0], 0, position)

    @classmethod
    def at_table(cls, table: State) -> "Game":
        """A copy of one game of a batch."""
        game = object.__new__(cls)
        game.__setstate__((options_of(table), reward_kind("win"), table.tobytes()))
        return game

    def reset(self, seed: int | None = None, position: Mapping[str, Any] | None = None) -> None:
        """Start the first game of a seed, or with no seed the next game of the last one."""
        if seed is None:
            self._start(self._record["seed_key"], self._record["game_number"] + 1, position)
        else:
            self._start(seed_keys(seed, 1)[0], 0, position)

    def _start(self, key: np.uint64, game_number: int, position: Mapping[str, Any] | None) -> None:
        if position is None:
            games = blank_states(1, self.options)
        else:
            games = read_position(position, self.options)
        games["seed_key"], games["game_number"] = key, game_number
        if position is None:
            kernels.start_games(games)
        self._adopt(games)

    def _adopt(self, games: States) -> None:
        """Become the game in an array of one record."""
        self._games = games
        self._record: State = games[0]
        self._legal = games["legal"][0]
        self._observed = np.empty(1, OBS)
        self._actor_vector = self._observed.view(np.int8)
        self._rewards = np.zeros(self.options.players)
        self.actor = int(self._record["actor"])
        self.over = bool(self._record["phase"] == OVER)
        kernels.observe_one(games, self.actor, self._observed)

    def step(self, action: int) -> list[float] | None:
        """Play the actor's action. Returns each seat's reward if it ended a round, else None.

        Raises:
            IllegalActionError: The rules do not allow it. The game is unchanged.
        """
        if type(action) is not int or not 0 <= action < ACTIONS:
            action = whole_number("an action", action, 0, ACTIONS - 1)
        outcome = _step_one()(self._games, action, self._observed, self._reward_kind, self._rewards)
        if outcome == kernels.ILLEGAL:
            raise illegal_action(self._record, action)
        if outcome < kernels.ROUND_ENDED:
            self.actor = outcome
            return None
        self.actor = outcome - kernels.ROUND_ENDED
        self.over = bool(self._record["phase"] == OVER)
        rewards: list[float] = self._rewards.tolist()
        return rewards

    def retell(self, moves: Sequence[int], logs: Logs) -> int:
        """Play moves that were played before, and write their events. Returns how many had room."""
        played = _retell()(self._games, np.array(moves, np.int64), logs, self._observed)
        if played == kernels.ILLEGAL:
            raise BadValueError("these moves are not those of this game")
        self.actor, self.over = int(self._record["actor"]), bool(self._record["phase"] == OVER)
        return played

    def forfeit(self) -> list[float]:
        """End the game against the actor, and return each seat's reward."""
        cost = forfeit_cost(self._record, self._reward_kind)
        rewards = [cost / (self.options.players - 1)] * self.options.players
        rewards[self.actor] = -cost
        self._record["phase"] = OVER
        self._legal[:] = 0
        self._adopt(self._games)
        return rewards

    def refusal(self, action: int) -> str | None:
        """Why the actor may not play an action, or None if they may."""
        return None if self._legal[action] else refusal(self._record, action)

    def end_with_this_round(self) -> None:
        """Drop the later rounds, so that this one's last table is not dealt over."""
        self._record["plays_round"][self._record["round"] :] = 0

    def set_totals(self, paid: Integers, scores: Integers) -> None:
        """Set all eight seats' totals, which play can take past a position's limits."""
        self._record["paid"], self._record["scores"] = paid, scores
        self._adopt(self._games)

    @property
    def reward(self) -> str:
        return REWARD_NAMES[self._reward_kind]

    @property
    def states(self) -> States:
        """The game as a batch of one, for compiled code. It is not a copy."""
        return self._games

    def observe(self, seat: int | None = None) -> Observation:
        """A seat's observation and action mask, in new arrays. The actor's by default."""
        if seat is None:
            return {"observation": self._actor_vector.copy(), "action_mask": self._legal.copy()}
        seat = whole_number("seat", seat, 0, self.options.players - 1)
        observed = np.empty(1, OBS)
        kernels.observe_one(self._games, seat, observed)
        mask = self._legal.copy() if seat == self.actor else np.zeros(ACTIONS, np.int8)
        return {"observation": observed.view(np.int8), "action_mask": mask}

    def legal_actions(self) -> list[int]:
        """The actor's legal actions, in rising order."""
        actions: list[int] = self._legal.nonzero()[0].tolist()
        return actions

    @property
    def scores(self) -> list[int]:
        """Each seat's points from the finished rounds."""
        scores: list[int] = self._record["scores"][: self.options.players].tolist()
        return scores

    def state(self) -> Bytes:
        """The whole game as one vector: `player_0`'s observation, every hand and the stock."""
        return full_states(self._games).reshape(-1)

    def position(self) -> Position:
        """The whole game as plain JSON data."""
        return write_position(self._record)

    def copy(self) -> "Game":
        """An independent game that goes on exactly as this one would."""
        twin = object.__new__(Game)
        twin.__setstate__(self.__getstate__())
        return twin

    # The default would part the array views from the record that they look into.
    def __getstate__(self) -> tuple[Options, int, bytes]:
        return self.options, self._reward_kind, self._games.tobytes()

    def __setstate__(self, saved: tuple[Options, int, bytes]) -> None:
        self.options, self._reward_kind, record = saved
        self._adopt(np.frombuffer(bytearray(record), STATE))
