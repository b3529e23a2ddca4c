"""The game as a Stable-Baselines3 VecEnv."""

from typing import Any

import numpy as np
from gymnasium import Wrapper, spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from tenpennies_env.agents.loading import Opponents, opponent_pool
from tenpennies_env.core.actions import ACTIONS
from tenpennies_env.core.checks import whole_number
from tenpennies_env.core.layout import check_observation_version
from tenpennies_env.core.options import Options
from tenpennies_env.core.scoring import reward_kind
from tenpennies_env.core.state import Bytes
from tenpennies_env.envs.arena import LEARNER, Arena, Pool
from tenpennies_env.envs.batch import MAX_TABLES
from tenpennies_env.envs.spaces import vector_space


class ArenaVecEnv(VecEnv):
    """Shows an arena's learner one decision a table, playing everyone else in between."""

    def __init__(self, arena: Arena, seed: int | None) -> None:
        self._arena = arena
        self._first_seed = None if seed is None else whole_number("seed", seed, 0)
        self.render_mode = None
        super().__init__(len(arena.games), vector_space(), spaces.Discrete(ACTIONS))

    def reset(self) -> Bytes:
        seed, self._first_seed = self._first_seed, None
        self._arena.reset(seed if self._seeds[0] is None else self._seeds[0])
        self._reset_seeds()
        self._unreported = np.zeros(self.num_envs)
        self._play_to_learner(None)
        return self._arena.now.observation.copy()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = np.asarray(actions)

    def step_wait(self) -> VecEnvStepReturn:
        rewards, done, infos = self._play_to_learner(self._actions)
        return self._arena.now.observation.copy(), rewards, done, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions at each table."""
        return self._arena.now.action_mask.astype(np.bool_)

    def _play_to_learner(
        self, actions: NDArray[Any] | None
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_], list[dict[str, Any]]]:
        arena = self._arena
        has_acted = actions is not None
        rewards = np.zeros(self.num_envs, np.float32)
        done = np.zeros(self.num_envs, np.bool_)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        while actions is not None or (arena.to_act() != LEARNER).any():
            is_learner = arena.step(actions) == LEARNER
            actions = None
            self._unreported += (arena.now.rewards * is_learner).sum(axis=1)
            for table in np.flatnonzero(arena.now.done):
                # A short game can end before the learner has acted in it. That one is dropped.
                if has_acted and not done[table]:
                    rewards[table], done[table] = self._unreported[table], True
                    infos[table]["seat"] = int(is_learner[table].argmax())
                    infos[table]["scores"] = arena.now.final_scores[table].tolist()
                self._unreported[table] = 0
        if has_acted:
            rewards[~done], self._unreported[~done] = self._unreported[~done], 0
        return rewards, done, infos

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        if method_name != "action_masks":
            raise AttributeError(f"the tables have no method {method_name!r}, only action_masks")
        masks = self.action_masks()
        return masks if indices is None else masks[list(self._get_indices(indices))]

    def env_is_wrapped(
        self, wrapper_class: type[Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


class TableVecEnv(ArenaVecEnv):
    """Many `SoloEnv`s in one: each slot is one seat's trajectory, and opponents move in batches.

    A finished game's info has the learner's `seat` and all `scores`. Games are never truncated,
    so there is no `terminal_observation`.

    Args:
        tables: The number of slots.
        players: The table size.
        opponents: As for `SoloEnv`.
        seed: Decides deals and seats, unless the model has a seed of its own.
        reward: `"win"`, `"score"` or `"money"`.
        observation_version: As for `env`.
        options: The other arguments of `Options`.
    """

    def __init__(
        self,
        tables: int = 256,
        players: int = 4,
        opponents: Opponents = "greedy",
        *,
        seed: int | None = None,
        reward: str = "win",
        observation_version: int = 1,
        **options: Any,
    ) -> None:
        check_observation_version(observation_version)
        tables = whole_number("tables", tables, 1, MAX_TABLES)
        table_options = [Options(players, **options)] * tables
        pool = Pool(opponent_pool(opponents))
        super().__init__(Arena(table_options, reward_kind(reward), pool), seed)
