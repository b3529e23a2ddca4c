"""A user's own MaskablePPO model as an agent."""

from typing import Any

import numpy as np

from tenpennies_env.agents.protocol import BuiltInAgent
from tenpennies_env.core.actions import ACTIONS
from tenpennies_env.core.layout import OBSERVATION_SIZE
from tenpennies_env.core.state import Bytes, Integers


class SB3Agent(BuiltInAgent):
    """Wraps a MaskablePPO that was trained on `SoloEnv` or `TableVecEnv`.

    Args:
        model: The model, already loaded.
        seed: Seeds its sampling, which leaves torch's global generator alone.
        deterministic: Play the likeliest action and do not sample.
    """

    def __init__(self, model: Any, seed: int | None = None, *, deterministic: bool = False) -> None:
        if not hasattr(
            getattr(getattr(model, "policy", None), "action_dist", None), "apply_masking"
        ):
            raise TypeError(f"SB3Agent takes a MaskablePPO model, not {type(model).__name__}")
        shapes = (model.observation_space.shape, getattr(model.action_space, "n", None))
        if shapes != ((OBSERVATION_SIZE,), ACTIONS):
            raise ValueError(
                f"this model was trained on another environment: it takes observations of shape "
                f"{shapes[0]} and has {shapes[1]} actions, not ({OBSERVATION_SIZE},) and {ACTIONS}"
            )
        super().__init__(seed)
        self._policy = model.policy
        self._deterministic = deterministic

    def _choose(self, observations: Bytes, masks: Bytes) -> Integers:
        import torch

        with torch.no_grad():
            tensor, _ = self._policy.obs_to_tensor(observations)
            chances = self._policy.get_distribution(tensor, masks != 0).distribution
            logits = chances.logits.float().cpu().numpy()
        if not self._deterministic:
            logits = logits + self._random.gumbel(size=logits.shape)
        actions: Integers = np.where(masks, logits, -np.inf).argmax(axis=1)
        return actions
