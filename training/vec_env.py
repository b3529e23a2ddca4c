"""The game as a Stable-Baselines3 VecEnv."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Wrapper, spaces
from numpy.typing import DTypeLike, NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from tenpennies_env.agents.by_name.names import GREEDY
from tenpennies_env.agents.by_name.resolver import Opponents, as_given, weighted
from tenpennies_env.core.game import Game
from tenpennies_env.core.kernels import observe_one
from tenpennies_env.core.observation.layout import OBS, check_observation_version
from tenpennies_env.core.observation.logs import checked_history
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.rules.scoring import reward_kind
from tenpennies_env.core.rules.state import Floats, States, options_of
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.envs.arena import LEARNER, Arena, Pool
from tenpennies_env.envs.batch import MAX_TABLES, require_room
from tenpennies_env.envs.outer_wrappers import check_wrappers, with_maskable_hint
from tenpennies_env.envs.single_game import ignored_option, is_like_an_argument, position_option
from tenpennies_env.envs.spaces import checked_dtype, one_seat_observation, one_seat_space
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.older_releases import Upgradable


class ArenaVecEnv(Upgradable, VecEnv):
    """Shows an arena's learner one decision a table, playing everyone else in between."""

    _history = 0

    def __init__(
        self, arena: Arena, seed: int | None, dtype: DTypeLike = np.float32, history: int = 0
    ) -> None:
        self._arena, self._history = arena, history
        arena.tables.keep_history(history)
        self._opponents: Opponents = ()
        self._episodes: Floats | None = None
        self._first_seed = None if seed is None else whole_number("seed", seed, 0)
        self.render_mode = None
        super().__init__(
            len(arena.games), one_seat_space(np.dtype(dtype), history), spaces.Discrete(ACTIONS)
        )

    @property
    def opponents(self) -> Opponents:
        """As they were given. New ones sit down for each table's next game."""
        return as_given(self._opponents)

    @opponents.setter
    def opponents(self, opponents: Opponents) -> None:
        self.set_opponents(opponents)

    def set_opponents(self, opponents: Opponents) -> None:
        """The same as assigning `opponents`."""
        self._arena.replace_opponents(*weighted(opponents))
        self._opponents = as_given(opponents)

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """For the next `reset`: a `position` for every table, or a list with one dict for each."""
        if isinstance(options, list) and len(options) != self.num_envs:
            raise BadValueError(f"there are {len(options)} options for {self.num_envs} tables")
        each = options if isinstance(options, list) else [options or {}]
        for key in (key for given in each for key in given if key != "position"):
            raise BadValueError(ignored_option(key))
        self._starts(each)
        super().set_options(options)

    def _starts(self, options: Sequence[dict[str, Any]]) -> dict[int, States]:
        starts = {}
        for table, position in enumerate(map(position_option, options)):
            if position is not None:
                game = Game(options_of(self._arena.games[table]), position=position)
                if game.over:
                    raise BadValueError("a table cannot start from a game that is over")
                starts[table] = game.states
        return starts

    def reset(self) -> Any:
        check_wrappers(self)
        seed, self._first_seed = self._first_seed, None
        self._arena.reset(
            seed if self._seeds[0] is None else self._seeds[0], self._starts(self._options)
        )
        self._reset_seeds()
        self._reset_options()
        self._unreported, self._episodes = np.zeros(self.num_envs), None
        self._play_to_learner(None)
        return self._observed()

    def _observed(self) -> Any:
        past = self._arena.tables.histories(self._history) if self._history else None
        return one_seat_observation(self.observation_space, self._arena.now.observation, past)

    def _last_seen(self, table: int, seat: int) -> Any:
        observed = np.empty(1, OBS)
        observe_one(self._arena.endings()[table : table + 1], seat, observed)
        length = self._history
        past = self._arena.tables.ended_history(length, table, seat)[0] if length else None
        return one_seat_observation(self.observation_space, observed.view(np.int8), past)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = np.asarray(actions)

    def step_wait(self) -> VecEnvStepReturn:
        self._started()
        check_wrappers(self)
        try:
            rewards, done, infos = self._play_to_learner(self._actions)
        except IllegalActionError as error:
            raise with_maskable_hint(error) from None
        if self._episodes is None:
            self._episodes, self._first_step_at = np.zeros((2, self.num_envs)), time.time()
        self._episodes += rewards, np.ones(self.num_envs)
        for table in done.nonzero()[0]:
            paid, steps = self._episodes[:, table].tolist()
            seconds = round(time.time() - self._first_step_at, 6)
            infos[table]["episode"] = {"r": round(paid, 6), "l": int(steps), "t": seconds}
            self._episodes[:, table] = 0
        return self._observed(), rewards, done, infos

    def _started(self) -> Arena:
        if not self._arena.has_started:
            raise BadValueError("there are no games yet: call reset() first")
        return self._arena

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions at each table."""
        return self._started().now.action_mask.astype(np.bool_)

    def _play_to_learner(
        self, actions: NDArray[Any] | None
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_], list[dict[str, Any]]]:
        arena = self._arena
        has_acted = actions is not None
        arena.endings()  # so that they are kept
        if has_acted and np.count_nonzero(arena.seating == LEARNER) > self.num_envs:
            raise BadValueError(
                "the learner has several seats at these tables, which only its own `learn` can "
                "keep apart: make a TableVecEnv"
            )
        rewards = np.zeros(self.num_envs, np.float32)
        done = np.zeros(self.num_envs, np.bool_)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        while actions is not None or (arena.to_act() != LEARNER).any():
            is_learner = arena.step(actions) == LEARNER
            actions = None
            self._unreported += (arena.now.rewards * is_learner).sum(axis=1)
            for table in np.flatnonzero(arena.now.done).tolist():
                # A short game can end before the learner has acted in it. That one is dropped.
                if has_acted and not done[table]:
                    rewards[table], done[table] = self._unreported[table], True
                    seat = int(is_learner[table].argmax())
                    infos[table] = {
                        "seat": seat,
                        "scores": arena.now.final_scores[table].tolist(),
                        "terminal_observation": self._last_seen(table, seat),
                        "TimeLimit.truncated": False,
                    }
                self._unreported[table] = 0
        if has_acted:
            rewards[~done], self._unreported[~done] = self._unreported[~done], 0
        return rewards, done, infos

    def close(self) -> None:
        """Free the opponents for other tables."""
        self._arena.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise BadValueError(
                f"the tables share their attributes: set {attr_name!r} for all of them"
            )
        if attr_name != "opponents" and (
            is_like_an_argument(attr_name) or hasattr(VecEnv, attr_name)
        ):
            raise BadValueError(
                f"setting {attr_name!r} would have no effect: only 'opponents' can change once "
                "the tables are made"
            )
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        if method_name in ("set_opponents", "set_wrapper_attr"):
            given = [*args, *kwargs.values()]
            name, value = ["opponents", *given] if method_name == "set_opponents" else given
            self.set_attr(name, value, indices)
            return [None] * self.num_envs
        if method_name != "action_masks":
            raise AttributeError(
                f"the tables have no method {method_name!r}, only action_masks and set_opponents"
            )
        masks = self.action_masks()
        return masks if indices is None else masks[list(self._get_indices(indices))]

    def env_is_wrapped(
        self, wrapper_class: type[Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


class TableVecEnv(ArenaVecEnv):
    """Like many of `SoloEnv`: each slot is one seat's trajectory, and opponents move in batches.

    A finished game's info has the learner's `seat`, all `scores`, the `terminal_observation`, and
    the `episode` statistics that a Monitor would add.

    Args:
        tables: The number of slots.
        players: The table size.
        opponents: As for `SoloEnv`.
        seed: Decides deals and seats, unless the model has a seed of its own.
        reward: `"win"`, `"score"` or `"money"`.
        observation_version, observation_dtype, history: As for `SoloEnv`.
        options: The other arguments of `Options`.
    """

    def __init__(
        self,
        tables: int = 256,
        players: int = Options.players,
        opponents: Opponents = GREEDY,
        *,
        seed: int | None = None,
        reward: str = "win",
        observation_version: int = 1,
        observation_dtype: DTypeLike = "float32",
        history: int | None = None,
        **options: Any,
    ) -> None:
        check_observation_version(observation_version)
        tables = whole_number("tables", tables, 1, MAX_TABLES)
        dtype = checked_dtype(observation_dtype)
        # Each table's last ending is kept too.
        require_room(tables, dtype, keeps_a_second_game=True)
        table_options = [Options(players, **options)] * tables
        pool = Pool(*weighted(opponents))
        super().__init__(
            Arena(table_options, reward_kind(reward), pool), seed, dtype, checked_history(history)
        )
        self._opponents = as_given(opponents)
