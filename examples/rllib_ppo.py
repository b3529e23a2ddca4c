"""RLlib's PettingZooEnv: PPO in self-play, with one masked module for all seats.

It drives one env runner and one learner in this process, so it starts no Ray cluster.
"""

import argparse
from typing import Any

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from torch import Tensor, nn

import tenpennies_env as tp


class TenPennies(PettingZooEnv):  # type: ignore[misc]
    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__(tp.env(**options))


class MaskedModule(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    """RLlib's default modules ignore masks."""

    def setup(self) -> None:
        inputs = self.observation_space["observation"].shape[0]
        self.body = nn.Sequential(nn.Linear(inputs, 128), nn.ReLU())
        self.actor, self.critic = nn.Linear(128, self.action_space.n), nn.Linear(128, 1)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        obs = batch[Columns.OBS]
        logits = self.actor(self.body(obs["observation"].float()))
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(obs["action_mask"] == 0, -1e8)}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        hidden = self.body(batch[Columns.OBS]["observation"].float())
        return torch.squeeze(self.critic(hidden), -1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=5)
    arguments = parser.parse_args()

    config = (
        PPOConfig()
        .environment(TenPennies, env_config={"players": 3, "rounds": [1, 2], "reward": "score"})
        .environment(disable_env_checking=True)  # the check ignores masks
        .env_runners(num_env_runners=0)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .training(gamma=1.0, lambda_=0.9)
        .debugging(seed=0)
    )
    runner = MultiAgentEnvRunner(config)
    learner = config.build_learner(spaces=runner.get_spaces())

    for number in range(1, arguments.updates + 1):
        runner.module.set_state(learner.module.get_state())
        games = runner.sample(num_episodes=2)
        decisions = sum(game.env_steps() for game in games)
        results = learner.update(episodes=games, num_epochs=1, minibatch_size=256)
        loss = float(results["shared"]["total_loss"])
        print(f"Update {number}: {decisions} decisions, loss {loss:.3f}")


if __name__ == "__main__":
    main()
