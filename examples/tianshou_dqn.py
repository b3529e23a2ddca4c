"""Tianshou's PettingZooEnv: a masked DQN in each seat."""

import argparse

import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import tenpennies_env as tp

TABLES = 4
# Tianshou bootstraps from the table's next row, which may be an opponent's view. With a horizon
# longer than these short games, it uses their real returns and never bootstraps.
HORIZON = 500


def make_env() -> PettingZooEnv:
    return PettingZooEnv(tp.env(players=2, rounds=[1], reshuffles=0, reward="score"))


def make_learner(env: PettingZooEnv) -> DQN:
    network = Net(
        state_shape=env.observation_space["observation"].shape,
        action_shape=env.action_space.n,
        hidden_sizes=[128],
    )
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.2)
    adam = AdamOptimizerFactory(lr=3e-4)
    return DQN(policy=policy, optim=adam, gamma=1.0, n_step_return_horizon=HORIZON)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=20)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    np.random.seed(0)  # noqa: NPY002 - Tianshou explores with the global generator
    env = make_env()
    learners = [make_learner(env) for _ in env.agents]
    algorithm = MultiAgentOffPolicyAlgorithm(algorithms=learners, env=env)
    tables = DummyVectorEnv([make_env] * TABLES)
    tables.seed(0)
    buffer = VectorReplayBuffer(20_000, TABLES)
    collector = Collector(algorithm, tables, buffer, exploration_noise=True)
    collector.reset()

    for number in range(1, arguments.updates + 1):
        with policy_within_training_step(algorithm.policy):
            played = collector.collect(n_episode=TABLES)
            losses = algorithm.update(buffer, sample_size=256).get_loss_stats_dict()
        loss = sum(losses.values())
        print(f"Update {number}: {played.n_collected_steps} decisions, loss {loss:.3f}")


if __name__ == "__main__":
    main()
