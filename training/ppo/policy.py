"""The rank network, or any with its interface, as a MaskablePPO policy."""

from dataclasses import astuple
from functools import partial
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from stable_baselines3.common.utils import LinearSchedule
from torch import Tensor

from tenpennies_env.agents.checked_inputs import checked_histories, checked_rows, parts_of_space
from tenpennies_env.agents.network.choices import Choices
from tenpennies_env.agents.network.model import Shape
from tenpennies_env.agents.torch_networks.building import NetworkSource, make_network
from tenpennies_env.agents.torch_networks.runner import NetworkRunner
from tenpennies_env.core.observation.layout import OBSERVATION_SIZE
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.training.networks.rank_network import RankNetwork
from tenpennies_env.training.ppo.soap import Soap

IMPOSSIBLE = -1e8

# For `MaskablePPO(RankPolicy, TableVecEnv(256, ...), **PPO_SETTINGS)`.
PPO_SETTINGS: dict[str, Any] = {
    "n_steps": 32,
    "batch_size": 1024,
    "n_epochs": 1,
    "learning_rate": LinearSchedule(0.004, 0.0002, end_fraction=1.0),
    "gamma": 1.0,
    "gae_lambda": 0.85,
    "ent_coef": 0.01,
    "vf_coef": 2.0,
}


class RankPolicy(MaskableActorCriticPolicy):
    """Takes plain observations and all 304 actions, and works out the features and choices itself.

    Its `policy_kwargs`:

    Args:
        network: What makes the network, with no arguments. `RankNetwork` by default.
        optimizer_class, optimizer_kwargs: As in Stable-Baselines3. `Soap` by default.
        shape: What the oldest archives have in place of the others.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        shape: Shape | None = None,
        *,
        network: NetworkSource = RankNetwork,
        optimizer_class: type[torch.optim.Optimizer] = Soap,
        optimizer_kwargs: dict[str, Any] | None = None,
        **others: Any,
    ) -> None:
        if shape is not None:
            network, optimizer_class = partial(RankNetwork, *astuple(shape)), torch.optim.Adam
        elif others:
            raise BadTypeError(
                f"RankPolicy has no use for {', '.join(others)}. To change its network, pass "
                'policy_kwargs={"network": a class or function that makes one}.'
            )
        vector_space = parts_of_space(observation_space)[0]
        if (vector_space.shape, getattr(action_space, "n", 0)) != ((OBSERVATION_SIZE,), ACTIONS):
            raise BadValueError(
                "RankPolicy needs a SoloEnv or a TableVecEnv, with plain observations"
            )
        self._source = network
        super().__init__(
            observation_space,
            action_space,
            lr_schedule,
            optimizer_class=optimizer_class,
            optimizer_kwargs=optimizer_kwargs,
        )

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = make_network(self._source)
        wanted, given = (
            NetworkRunner(self.network).history,
            parts_of_space(self.observation_space)[1],
        )
        if wanted != given:
            raise BadValueError(
                f"the network reads a history of {wanted} rows, and the environment gives {given}: "
                f"make it with history={wanted or None}, or name another network in policy_kwargs"
            )
        arguments = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **arguments)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        usual = super()._get_constructor_parameters()
        kept = (
            "observation_space",
            "action_space",
            "lr_schedule",
            "optimizer_class",
            "optimizer_kwargs",
        )
        network = (
            {"shape": vars(self)["_shape"]} if "_shape" in vars(self) else {"network": self._source}
        )
        return {name: usual[name] for name in kept} | network

    def _outputs(self, rows: tuple[Any, ...]) -> tuple[Tensor, Tensor, Tensor]:
        """Each choice's log-probability and action, and the values."""
        runner = NetworkRunner(self.network)
        parts, actions = runner.encode(rows[0], rows[1], None, *rows[2:])
        logits, values = runner(parts)
        behind = self._tensor(actions)
        return masked_log_chances(logits, behind), behind, values[:, None]

    def _tensor(self, choices: Choices) -> Tensor:
        return torch.from_numpy(choices).to(self.device, torch.int64)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, actions, values = self._outputs(_checked(obs, action_masks))
        if deterministic:
            picks = log_chances.argmax(1, keepdim=True)
        else:
            picks = log_chances.softmax(1).multinomial(1)
        return actions.gather(1, picks)[:, 0], values, log_chances.gather(1, picks)[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """Any legal action gets the chance of its choice, so an expert's moves can be imitated."""
        rows = _checked(obs, action_masks)
        log_chances, _, values = self._outputs(rows)
        choices = self._tensor(NetworkRunner(self.network).inputs.choices_of(*rows[:2]))
        picks = choices.gather(1, actions.long().view(-1, 1))
        chosen = log_chances.gather(1, picks.clamp(min=0)).masked_fill(picks < 0, IMPOSSIBLE)
        return values, chosen[:, 0], entropy_of(log_chances)

    def get_distribution(
        self, obs: PyTorchObs, action_masks: np.ndarray | None = None
    ) -> MaskableDistribution:
        log_chances, actions, _ = self._outputs(_checked(obs, action_masks))
        # Unavailable choices are -1, and land in a spare first column.
        spread = log_chances.new_full((len(actions), 1 + ACTIONS), IMPOSSIBLE)
        return self.action_dist.proba_distribution(
            spread.scatter(1, actions + 1, log_chances)[:, 1:]
        )

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        return self._outputs(_checked(obs, None))[2]


def masked_log_chances(logits: Tensor, actions: Tensor) -> Tensor:
    # Adding the mask is several times as fast as masked_fill; unavailable choices are -1.
    return (logits - actions.clamp(max=0).float() * IMPOSSIBLE).log_softmax(1)


def entropy_of(log_chances: Tensor) -> Tensor:
    # softmax is quicker than exp here, where most results underflow.
    return -(log_chances.softmax(1) * log_chances).sum(1)


def _checked(obs: Any, masks: Any) -> tuple[Any, ...]:
    """The observations, the masks, and any histories."""
    vectors, past = obs, []
    if isinstance(obs, dict):
        vectors, histories = obs["observation"], obs["history"].cpu().numpy()
        past = checked_histories(histories, *histories.shape[:2])
    masks = torch.ones(len(vectors), ACTIONS) if masks is None else torch.as_tensor(masks)
    return *checked_rows(vectors.cpu().numpy(), masks.cpu().reshape(-1, ACTIONS).numpy()), *past
