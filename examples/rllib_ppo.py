"""RLlib's PPO with the package's network, on wrapped SoloEnvs against greedy.

It drives one env runner and one learner in this process, so it starts no Ray cluster.
"""

import argparse
import time
from typing import Any

import gymnasium
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from torch import Tensor

import tenpennies_env as tp
from tenpennies_env.training import RankNetwork, Soap, save_model

TABLES, ROLLOUT, MINIBATCH, LEARNING_RATE = 64, 4096, 512, 0.004


class TenPennies(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__(tp.with_features(tp.SoloEnv(**options)))


class MaskedModule(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    """RLlib's default modules ignore masks."""

    def setup(self) -> None:
        self.network = RankNetwork()

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        obs = batch[Columns.OBS]
        logits, _ = self.network(obs["ranks"], obs["table"])
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(obs["action_mask"] == 0, -1e8)}

    def _forward_train(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        obs = batch[Columns.OBS]
        logits, values = self.network(obs["ranks"], obs["table"])
        masked = logits.masked_fill(obs["action_mask"] == 0, -1e8)
        return {Columns.ACTION_DIST_INPUTS: masked, Columns.EMBEDDINGS: values}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Any:
        return self._forward_train(batch)[Columns.EMBEDDINGS] if embeddings is None else embeddings


class SoapLearner(PPOTorchLearner):  # type: ignore[misc]
    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        weights = self.get_parameters(self.module[module_id])
        self.register_optimizer(module_id=module_id, optimizer=Soap(weights), params=weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--games", type=int, default=2000, help="for the closing evaluation")
    parser.add_argument("--out", default="rllib_ppo.safetensors", help="where the agent is saved")
    arguments = parser.parse_args()

    config = (
        PPOConfig()
        .environment(TenPennies, env_config={"players": 2, "reward": "score"})
        .environment(disable_env_checking=True)  # the check ignores masks
        .env_runners(num_env_runners=0, num_envs_per_env_runner=TABLES)
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .learners(learner_class=SoapLearner)
        .training(gamma=1.0, lambda_=0.85, clip_param=0.2, use_kl_loss=False, grad_clip=0.5)
        .training(entropy_coeff=0.01, vf_loss_coeff=2.0)
        .debugging(seed=0)
    )
    runner = SingleAgentEnvRunner(config=config)
    learner = config.build_learner(spaces=runner.get_spaces())
    network = learner.module["default_policy"].network

    decisions, start = 0, time.monotonic()
    while (left := 1 - (time.monotonic() - start) / (60 * arguments.minutes)) > 0:
        learner.get_optimizer().param_groups[0]["lr"] = LEARNING_RATE * left
        runner.module.network.load_state_dict(network.state_dict())
        learner.update(
            episodes=runner.sample(num_timesteps=ROLLOUT),
            num_epochs=1,
            minibatch_size=MINIBATCH,
            shuffle_batch_per_epoch=True,
        )
        decisions += ROLLOUT

    print(f"Trained for {decisions:,} decisions.")
    save_model(network, arguments.out)
    print(tp.evaluate(arguments.out, against="greedy", games=arguments.games, seed=2026))


if __name__ == "__main__":
    main()
