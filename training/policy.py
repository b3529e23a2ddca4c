"""The rank network as a MaskablePPO policy."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch import Tensor

from tenpennies_env.agents.network.features import encode
from tenpennies_env.agents.network.model import Shape
from tenpennies_env.agents.protocol import checked_rows
from tenpennies_env.core.actions import ACTIONS
from tenpennies_env.training.critic import CRITIC_FEATURES
from tenpennies_env.training.network import RankNetwork

IMPOSSIBLE = -1e8


class RankPolicy(MaskableActorCriticPolicy):
    """The learner calls `network` directly, on stored features.

    The methods here take plain observations and all 304 actions, so that `predict` and SB3's
    evaluation callbacks work on any of the environments. They tell the critic nothing hidden.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        shape: Shape,
        **options: Any,
    ) -> None:
        self._shape = shape
        super().__init__(observation_space, action_space, lr_schedule, **options)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = RankNetwork(self._shape)
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"shape": self._shape}

    def optimizer_arrays(self) -> dict[str, NDArray[Any]]:
        """Adam's moments and step counts, keyed by parameter number and name."""
        return {
            f"{index}/{name}": value.cpu().numpy()
            for index, moments in self.optimizer.state_dict()["state"].items()
            for name, value in moments.items()
        }

    def load_optimizer_arrays(self, arrays: dict[str, NDArray[Any]]) -> None:
        saved = self.optimizer.state_dict()
        shapes = {str(index): tuple(each.shape) for index, each in enumerate(self.parameters())}
        for key, array in arrays.items():
            index, name = key.split("/")
            if name != "step" and array.shape != shapes.get(index):
                raise ValueError(f"the checkpoint is damaged: optimiser entry {key} does not fit")
            saved["state"].setdefault(int(index), {})[name] = torch.tensor(array)
        self.optimizer.load_state_dict(saved)

    def _outputs(self, obs: Any, masks: Any) -> tuple[MaskableDistribution, Tensor]:
        masks = torch.ones(len(obs), ACTIONS) if masks is None else torch.as_tensor(masks)
        encoded = encode(*checked_rows(obs.cpu().numpy(), masks.cpu().reshape(-1, ACTIONS).numpy()))
        ranks, table, choices = (torch.from_numpy(part).to(self.device) for part in encoded)
        logits, values = self.network(ranks, table, table.new_zeros(len(obs), CRITIC_FEATURES))
        # Unavailable choices are -1, and land in a spare first column.
        spread = logits.new_full((len(obs), 1 + ACTIONS), IMPOSSIBLE)
        spread = spread.scatter(1, choices.long() + 1, logits)[:, 1:]
        return self.action_dist.proba_distribution(spread), values[:, None]

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._outputs(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution, values = self._outputs(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(
        self, obs: PyTorchObs, action_masks: np.ndarray | None = None
    ) -> MaskableDistribution:
        return self._outputs(obs, action_masks)[0]

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        return self._outputs(obs, None)[1]
