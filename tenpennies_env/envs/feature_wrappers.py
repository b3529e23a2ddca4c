"""Environments that show the features, and take the 114 choices in place of the 304 actions."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from numpy.typing import NDArray
from pettingzoo import AECEnv
from pettingzoo.utils import BaseWrapper

from tenpennies_env.agents.checked_inputs import checked_rows, parts_of_space
from tenpennies_env.agents.network.choices import CHOICES, UNAVAILABLE, Choices
from tenpennies_env.agents.network.inputs import FEATURES
from tenpennies_env.core.observation.layout import OBSERVATION_SIZE
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.envs.aec import TenPenniesEnv
from tenpennies_env.envs.solo import SoloEnv
from tenpennies_env.envs.spaces import mask_space
from tenpennies_env.exceptions import BadTypeError, BadValueError


def with_features(env: Any) -> Any:
    """Wrap a `SoloEnv` or a `tp.env`, so that any library can train a `RankNetwork` on it.

    The actions are the 114 choices of `features`. A `SoloEnv` then shows a dict of `ranks`, `table`
    and `action_mask`. A `tp.env` has the first two under `observation`, as is usual there.
    A `history` stays beside `action_mask`.
    """
    inner = getattr(env, "unwrapped", None)
    if isinstance(inner, SoloEnv):
        vector, _ = parts_of_space(env.observation_space)
        if vector.shape == (OBSERVATION_SIZE,):
            return _SoloFeatures(env)
    if isinstance(inner, TenPenniesEnv) and env.action_space("player_0").n == ACTIONS:
        return _AECFeatures(env)
    raise BadTypeError(f"with_features takes a plain SoloEnv or tp.env, not {type(env).__name__}")


def _feature_spaces() -> dict[str, spaces.Space[Any]]:
    boxes = (spaces.Box(-4, 4, shape, np.float32) for shape in FEATURES.shapes)
    return dict(zip(("ranks", "table"), boxes, strict=True))


def _describe(vector: Any, mask: Any) -> tuple[dict[str, NDArray[Any]], NDArray[np.int8], Choices]:
    """The features, the mask of the choices, and the action behind each."""
    # A seat that is not to act has an empty mask, which the check on agents' inputs refuses.
    rows, _ = checked_rows(vector[None], np.ones((1, ACTIONS), np.int8))
    (ranks, table), actions = FEATURES.encode(rows, np.array([mask], np.int8))
    seen = {"ranks": FEATURES.as_floats(ranks[0]), "table": FEATURES.as_floats(table[0])}
    return seen, (actions[0] != UNAVAILABLE).view(np.int8), actions[0]


def _action_behind(choice: Any, actions: Choices, mask: Any, forfeits: bool) -> int:
    action = int(actions[whole_number("a choice", choice, 0, CHOICES - 1)])
    if action != UNAVAILABLE:
        return action
    if forfeits:
        return int(mask.argmin())
    raise IllegalActionError(f"choice {choice} is not available now: apply the action mask")


class _SoloFeatures(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        RecordConstructorArgs.__init__(self)  # so that `gymnasium.make(env.spec)` wraps it again
        super().__init__(env)
        others = getattr(env.observation_space, "spaces", {})
        history = {key: space for key, space in others.items() if key == "history"}
        self.observation_space = spaces.Dict(
            _feature_spaces() | {"action_mask": mask_space(CHOICES)} | history
        )
        self.action_space = spaces.Discrete(CHOICES)
        self._actions: Choices | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        return self._shown(*self.env.reset(seed=seed, options=options))

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        forfeits = self.get_wrapper_attr("on_illegal") == "forfeit"
        meant = _action_behind(action, self._listed(), self._legal, forfeits)
        vector, reward, terminated, truncated, info = self.env.step(meant)
        obs, info = self._shown(vector, info)
        return obs, reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        available: NDArray[np.bool_] = self._listed() != UNAVAILABLE
        return available

    def _listed(self) -> Choices:
        if self._actions is None:
            raise BadValueError("there is no game yet: call reset() first")
        return self._actions

    def _shown(self, vector: Any, info: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        self._legal = info["action_mask"]
        others = dict(vector) if isinstance(vector, dict) else {"observation": vector}
        seen, mask, self._actions = _describe(others.pop("observation"), self._legal)
        return seen | {"action_mask": mask} | others, info | {"action_mask": mask.copy()}


class _AECFeatures(BaseWrapper):  # type: ignore[misc]
    def __init__(self, env: AECEnv) -> None:
        super().__init__(env)
        self.action_spaces = {name: spaces.Discrete(CHOICES) for name in env.possible_agents}
        self.observation_spaces = {}
        for name in env.possible_agents:
            own = {
                "observation": spaces.Dict(_feature_spaces()),
                "action_mask": mask_space(CHOICES),
            }
            self.observation_spaces[name] = spaces.Dict(env.observation_space(name).spaces | own)

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def observe(self, agent: str) -> dict[str, Any]:
        obs = self.env.observe(agent)
        seen, mask, _ = _describe(obs["observation"], obs["action_mask"])
        return {**obs, "observation": seen, "action_mask": mask}

    def step(self, action: Any) -> None:
        if action is not None:
            obs = self.env.observe(self.agent_selection)
            _, _, actions = _describe(obs["observation"], obs["action_mask"])
            forfeits = self.unwrapped.on_illegal == "forfeit"
            action = _action_behind(action, actions, obs["action_mask"], forfeits)
        self.env.step(action)
