"""A user's own MaskablePPO model as an agent."""

import re
import warnings
from pathlib import Path
from typing import Any, cast

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.by_name.importing import ALLOW_CODE
from tenpennies_env.agents.global_generators import generators_kept
from tenpennies_env.core.observation.layout import OBSERVATION_SIZE
from tenpennies_env.core.observation.logs import Histories
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Bytes, Integers
from tenpennies_env.core.runtime.checks import true_or_false
from tenpennies_env.exceptions import BadTypeError, BadValueError, MissingPackageError

INT8_AND_VEC_NORMALIZE = (
    "VecNormalize on int8 observations makes Stable-Baselines3 store most inputs as 0, and learn "
    'from those. Make the environment with observation_dtype="float32".'
)


class SB3Agent(BuiltInAgent):
    """Wraps a MaskablePPO that was trained on `SoloEnv` or `TableVecEnv`.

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

    def __init__(
        self,
        model: Any,
        seed: int | None = None,
        *,
        deterministic: bool = False,
        vec_normalize: Any = None,
    ) -> None:
        if not hasattr(
            getattr(getattr(model, "policy", None), "action_dist", None), "apply_masking"
        ):
            raise BadTypeError(f"SB3Agent takes a MaskablePPO model, not {type(model).__name__}")
        space, self.history = parts_of_space(model.observation_space)
        shapes = (space.shape, getattr(model.action_space, "n", None))
        if shapes != ((OBSERVATION_SIZE,), ACTIONS):
            raise BadValueError(
                f"this model was trained on another environment: it takes observations of shape "
                f"{shapes[0]} and has {shapes[1]} actions, not ({OBSERVATION_SIZE},) and {ACTIONS}"
            )
        super().__init__(seed)
        self._policy = model.policy
        self._deterministic = true_or_false("deterministic", deterministic)
        self._scaling = _scaling_of(model, vec_normalize)

    def _choose(self, observations: Bytes, masks: Bytes, *histories: Histories) -> Integers:
        import torch

        from tenpennies_env.agents.torch_networks.runner import evaluation_mode

        inputs = dict(zip(("observation", "history"), (observations, *histories), strict=False))
        for key, seen in self._statistics().items():
            _, epsilon, limit = cast(Any, self._scaling)
            scaled = (inputs[key] - seen.mean) / np.sqrt(seen.var + epsilon)
            inputs[key] = scaled.clip(-limit, limit).astype(np.float32)
        with evaluation_mode(self._policy):
            tensors = {
                key: torch.as_tensor(inputs[key], device=self._policy.device) for key in inputs
            }
            tensor = tensors if histories else tensors["observation"]
            chances = self._policy.get_distribution(tensor, masks != 0).distribution
            logits = chances.logits.float().cpu().numpy()
        if not self._deterministic:
            logits = logits + self._random.gumbel(size=logits.shape)
        actions: Integers = np.where(masks, logits, -np.inf).argmax(axis=1)
        return actions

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


def parts_of_space(space: Any) -> tuple[Any, int]:
    """That of the plain observation, and the length of the history beside it, or 0."""
    if getattr(space, "spaces", None) and set(space.spaces) == {"observation", "history"}:
        return space["observation"], space["history"].shape[0]
    return space, 0


def _scaling_of(model: Any, given: Any) -> tuple[Any, float, float] | None:
    if given is not None and not hasattr(given, "norm_obs"):
        raise BadTypeError(f"vec_normalize must be a VecNormalize, not {type(given).__name__}")
    normaliser = model.get_vec_normalize_env() if given is None else given
    if normaliser is not None and normaliser.norm_obs:
        if parts_of_space(model.observation_space)[0].dtype == np.int8:
            warnings.warn(INT8_AND_VEC_NORMALIZE, stacklevel=3)
        return normaliser.obs_rms, normaliser.epsilon, normaliser.clip_obs
    # An archive keeps no statistics, but it does keep the last inputs that the model was given.
    last = getattr(model, "_last_obs", None)
    last = last["observation"] if isinstance(last, dict) else last
    if last is not None and not np.array_equal(last, np.round(last)):
        raise BadValueError(
            "this model learned from scaled observations, and would play wrongly on plain ones. "
            "Give it its statistics: SB3Agent(model, vec_normalize=...), or save them beside "
            "model.zip as model_vecnormalize.pkl. For a scaling of your own, write an agent "
            "that applies it."
        )
    return None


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
    statistics = _statistics_file(path)
    try:
        normaliser = load_from_pkl(statistics) if statistics.is_file() else None
    except Exception as error:
        raise BadValueError(f"{str(statistics)!r} is not a saved VecNormalize: {error}") from error
    return SB3Agent(model, deterministic=deterministic, vec_normalize=normaliser)


def _statistics_file(archive: Path) -> Path:
    """As `CheckpointCallback` names it: `run_5_steps.zip` has `run_vecnormalize_5_steps.pkl`."""
    stem = re.sub(r"(_\d+_steps)?$", r"_vecnormalize\g<0>", archive.stem, count=1)
    return archive.with_name(f"{stem}.pkl")
