"""Tianshou's PPO with the package's network, on wrapped SoloEnvs against greedy."""

import argparse
import time
from typing import Any

import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import TorchOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.torch_utils import policy_within_training_step
from torch import Tensor, nn

import tenpennies_env as tp
from tenpennies_env.training import RankNetwork, Soap, save_model

TABLES, ROLLOUT, MINIBATCH, LEARNING_RATE = 128, 4096, 512, 0.004


class Critic(nn.Module):
    def __init__(self, network: RankNetwork) -> None:
        super().__init__()
        self.network = network

    def outputs(self, obs: Any) -> Any:
        return self.network(torch.as_tensor(obs.ranks), torch.as_tensor(obs.table))

    def forward(self, obs: Any, **_: Any) -> Any:
        return self.outputs(obs)[1]


class Actor(Critic):
    """Tianshou's PPO reads no mask, so the actor applies it."""

    def forward(self, obs: Any, **_: Any) -> tuple[Tensor, None]:
        return self.outputs(obs)[0].masked_fill(torch.as_tensor(obs.action_mask) == 0, -1e8), None


def make_env() -> Any:
    return tp.with_features(tp.SoloEnv(players=2, opponents="greedy", reward="score"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--games", type=int, default=2000, help="for the closing evaluation")
    parser.add_argument(
        "--out", default="tianshou_ppo.safetensors", help="where the agent is saved"
    )
    arguments = parser.parse_args()

    torch.manual_seed(0)
    network, tables = RankNetwork(), DummyVectorEnv([make_env] * TABLES)
    tables.seed(0)
    ppo = PPO(
        policy=DiscreteActorPolicy(actor=Actor(network), action_space=tables.action_space[0]),
        critic=Critic(network),
        optim=TorchOptimizerFactory(Soap, lr=LEARNING_RATE),
        gamma=1.0,
        gae_lambda=0.85,
        vf_coef=2.0,
        max_grad_norm=0.5,
        max_batchsize=MINIBATCH,
    )
    collector = Collector(ppo, tables, VectorReplayBuffer(ROLLOUT, TABLES))
    collector.reset()

    start = time.monotonic()
    while (left := 1 - (time.monotonic() - start) / (60 * arguments.minutes)) > 0:
        ppo._optimizers[0]._optim.param_groups[0]["lr"] = LEARNING_RATE * left
        with policy_within_training_step(ppo.policy):
            collector.collect(n_step=ROLLOUT)
            ppo.update(collector.buffer, batch_size=MINIBATCH, repeat=1)
        collector.reset_buffer(keep_statistics=True)

    print(f"Trained for {collector.collect_step:,} decisions.")
    save_model(network, arguments.out)
    print(tp.evaluate(arguments.out, against="greedy", games=arguments.games, seed=2026))


if __name__ == "__main__":
    main()
