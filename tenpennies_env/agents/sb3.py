"""A user's own MaskablePPO model as an agent."""

import re
from pathlib import Path
from typing import Any, cast

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.by_name.importing import ALLOW_CODE
from tenpennies_env.agents.checked_inputs import parts_of_space
from tenpennies_env.agents.global_generators import generators_kept
from tenpennies_env.agents.network.choices import CHOICES, UNAVAILABLE
from tenpennies_env.agents.network.fixed_point import ONE
from tenpennies_env.agents.network.inputs import FEATURES
from tenpennies_env.core.observation.layout import (
    OBSERVATION_BLOCKS,
    OBSERVATION_SIZE,
    upper_bounds,
)
from tenpennies_env.core.observation.logs import Histories
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Bytes, Integers
from tenpennies_env.core.runtime.checks import true_or_false
from tenpennies_env.exceptions import BadTypeError, BadValueError, MissingPackageError

_FEATURE_KEYS = {"ranks", "table", "action_mask"}


class SB3Agent(BuiltInAgent):
    """Wraps a MaskablePPO that was trained on `SoloEnv` or `TableVecEnv`, or `with_features`.

    It follows the model as that goes on learning, and plays it in evaluation mode.

    Args:
        model: The model, already loaded.
        seed: Seeds its sampling, which leaves torch's global generator alone.
        deterministic: Play the likeliest action and do not sample.
        vec_normalize: The `VecNormalize` that it was trained in, if it is no longer its
            environment.
    """

    # `VecNormalize`'s running statistics, its epsilon and its limit.
    _scaling: tuple[Any, float, float] | None = None
    _reads_features = False

    def __init__(
        self,
        model: Any,
        seed: int | None = None,
        *,
        deterministic: bool = False,
        vec_normalize: Any = None,
    ) -> None:
        distribution = getattr(getattr(model, "policy", None), "action_dist", None)
        if not hasattr(distribution, "apply_masking"):
            raise BadTypeError(f"SB3Agent takes a MaskablePPO model, not {type(model).__name__}")
        space, self.history = parts_of_space(model.observation_space)
        parts = getattr(space, "spaces", {})
        self._reads_features = parts.keys() - {"history"} == _FEATURE_KEYS
        shape = space.shape
        wanted: tuple[Any, int] = ((OBSERVATION_SIZE,), ACTIONS)
        if self._reads_features:
            self.history = parts["history"].shape[0] if "history" in parts else 0
            shape, wanted = (parts["ranks"].shape, parts["table"].shape), (FEATURES.shapes, CHOICES)
        if (found := (shape, getattr(model.action_space, "n", None))) != wanted:
            raise BadValueError(
                f"this model was trained on another environment: it takes observations of shape "
                f"{found[0]} and has {found[1]} actions, not {wanted[0]} and {wanted[1]}"
            )
        super().__init__(seed)
        self._policy = model.policy
        self._deterministic = true_or_false("deterministic", deterministic)
        self._scaling = _scaling_of(model, vec_normalize)

    def _choose(self, observations: Bytes, masks: Bytes, *histories: Histories) -> Integers:
        from stable_baselines3.common.utils import obs_as_tensor

        from tenpennies_env.agents.torch_networks.runner import evaluation_mode

        inputs: dict[str, Any] = {"observation": observations}
        if self._reads_features:
            (ranks, table), behind = FEATURES.encode(observations, masks)
            masks = (behind != UNAVAILABLE).view(np.int8)
            inputs = {"ranks": FEATURES.as_floats(ranks), "table": FEATURES.as_floats(table)}
            inputs["action_mask"] = masks
        if histories:
            inputs["history"] = histories[0]
        for key, seen in self._statistics().items():
            _, epsilon, limit = cast(Any, self._scaling)
            scaled = (inputs[key] - seen.mean) / np.sqrt(seen.var + epsilon)
            inputs[key] = scaled.clip(-limit, limit).astype(np.float32)
        given = inputs if len(inputs) > 1 else inputs["observation"]
        with evaluation_mode(self._policy):
            tensors = obs_as_tensor(given, self._policy.device)
            chances = self._policy.get_distribution(tensors, masks != 0).distribution
            logits = chances.logits.float().cpu().numpy()
        if not self._deterministic:
            logits = logits + self._random.gumbel(size=logits.shape)
        picks: Integers = np.where(masks, logits, -np.inf).argmax(axis=1)
        return behind[range(len(picks)), picks].astype(np.int64) if self._reads_features else picks

    def _statistics(self) -> dict[str, Any]:
        seen = self._scaling[0] if self._scaling else {}
        return seen if isinstance(seen, dict) else {"observation": seen}

    def _runs_users_code(self) -> bool:
        return True

    def _what_decides(self) -> list[Any]:
        from tenpennies_env.agents.torch_networks.building import weights_of

        scaling = [part for seen in self._statistics().values() for part in (seen.mean, seen.var)]
        return [self._deterministic, *scaling, *weights_of(self._policy).values()]

    def __getstate__(self) -> dict[str, Any]:
        # After an update this holds tensors that cannot be copied. Each use makes it anew.
        self._policy.action_dist.distribution = None
        return vars(self)


def _scaling_of(model: Any, given: Any) -> tuple[Any, float, float] | None:
    if given is not None and not hasattr(given, "norm_obs"):
        raise BadTypeError(f"vec_normalize must be a VecNormalize, not {type(given).__name__}")
    normaliser = model.get_vec_normalize_env() if given is None else given
    if normaliser is not None and normaliser.norm_obs:
        statistics = normaliser.obs_rms
        parts = statistics.values() if isinstance(statistics, dict) else [statistics]
        # A new `VecNormalize` has seen nothing, and so is not the one that the model learned in.
        if model.num_timesteps == 0 or all(part.count >= 1 for part in parts):
            return statistics, normaliser.epsilon, normaliser.clip_obs
    elif given is not None or _learned_from_plain_inputs(model):
        return None
    raise BadValueError(
        "this model may have learned from scaled observations, and would play wrongly on plain "
        "ones. Give it its statistics: SB3Agent(model, vec_normalize=...), or save them beside "
        "model.zip as model_vecnormalize.pkl. For a scaling of your own, write an agent that "
        "applies it. If it learned from plain ones, load it without an environment."
    )


def _learned_from_plain_inputs(model: Any) -> bool:
    """An archive keeps no statistics, but it does keep the last inputs that the model was given."""
    if model._last_obs is None:
        # A new environment clears them, but not what a `VecNormalize` made them from. A wrapper
        # that scales shows in the space.
        space = parts_of_space(model.observation_space)[0]
        bounds = upper_bounds(OBSERVATION_BLOCKS)
        is_plain = np.array_equal(getattr(space, "high", bounds), bounds)
        return is_plain and model._last_original_obs is None
    last = model._last_obs if isinstance(model._last_obs, dict) else {"": model._last_obs}
    steps = (part * ONE if key in ("ranks", "table") else part for key, part in last.items())
    return all(np.array_equal(part, np.round(part)) for part in steps)


def load_archive(path: Path, deterministic: bool, allow_code: bool) -> SB3Agent:
    if not allow_code:
        raise BadValueError(
            f"opening {str(path)!r} can run code: Stable-Baselines3 files are pickles, and can "
            f"run any code that they hold. {ALLOW_CODE}"
        )
    try:
        from sb3_contrib import MaskablePPO
        from stable_baselines3.common.save_util import load_from_pkl
    except ImportError:
        raise MissingPackageError(
            "a .zip model needs: pip install 'tenpennies-env[train]'"
        ) from None
    try:
        # Loading a model that has a seed would seed the caller's generators with it.
        with generators_kept():
            model = MaskablePPO.load(path, device="cpu", custom_objects={"seed": None})
    except Exception as error:  # a damaged pickle can raise anything
        raise BadValueError(f"{str(path)!r} is not a saved MaskablePPO model: {error}") from error
    # As `CheckpointCallback` names it: `run_5_steps.zip` has `run_vecnormalize_5_steps.pkl`.
    name = re.sub(r"(_\d+_steps)?$", r"_vecnormalize\g<0>.pkl", path.stem, count=1)
    statistics = path.with_name(name)
    try:
        normaliser = load_from_pkl(statistics) if statistics.is_file() else None
    except Exception as error:
        raise BadValueError(f"{str(statistics)!r} is not a saved VecNormalize: {error}") from error
    return SB3Agent(model, deterministic=deterministic, vec_normalize=normaliser)
