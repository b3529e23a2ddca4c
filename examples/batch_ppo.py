"""Self-play PPO on BatchEnv, in one file. One network plays every seat of every table."""

import argparse
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.distributions import Categorical

import tenpennies_env as tp

TABLES, PLAYERS, HORIZON = 128, 2, 128
MINIBATCH, LEARNING_RATE, GAE_LAMBDA, CLIP, ENTROPY = 512, 1e-3, 0.9, 0.2, 0.01


class Policy(nn.Module):
    """An actor and critic, and also an agent that `tp.evaluate` can seat."""

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU())
        self.actor, self.critic = nn.Linear(128, actions), nn.Linear(128, 1)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Categorical, Tensor]:
        hidden = self.body(observations.float() / 4)
        logits = self.actor(hidden).masked_fill(masks == 0, -1e8)
        return Categorical(logits=logits, validate_args=False), self.critic(hidden).squeeze(-1)

    @torch.no_grad()
    def act_batch(self, observations: NDArray[np.int8], masks: NDArray[np.int8]) -> list[int]:
        choices, _ = self(torch.tensor(observations), torch.tensor(masks))
        return list(choices.sample().tolist())

    def act(self, obs: dict[str, NDArray[np.int8]]) -> int:
        return self.act_batch(obs["observation"][None], obs["action_mask"][None])[0]


class Rollout(NamedTuple):
    """Each field is `[time, table, ...]`. `rewards` and `done` are what the action led to."""

    observations: Tensor
    masks: Tensor
    seats: Tensor
    actions: Tensor
    log_chances: Tensor
    values: Tensor
    rewards: Tensor
    done: Tensor


@torch.no_grad()
def collect(env: tp.BatchEnv, step: tp.BatchStep, policy: Policy) -> tuple[Rollout, tp.BatchStep]:
    rows = []
    for _ in range(HORIZON):
        seen = [torch.from_numpy(part) for part in (step.observation, step.action_mask, step.seat)]
        choices, values = policy(*seen[:2])
        actions = choices.sample()
        step = env.step(actions.numpy())
        outcome = torch.from_numpy(step.rewards).float(), torch.from_numpy(step.done)
        rows.append((*seen, actions, choices.log_prob(actions), values, *outcome))
    return Rollout(*(torch.stack(column) for column in zip(*rows, strict=True))), step


def advantages_by_seat(rollout: Rollout) -> Tensor:
    """Undiscounted GAE in which each seat is its own trajectory.

    A decision's successor is the same seat's next decision, and its reward is all that the seat
    was paid in between. The table's next row will not do: it may be an opponent's view.
    """
    advantages = torch.zeros_like(rollout.values)
    # For each table and seat: the lambda-return from here on, once there is one.
    future = torch.zeros_like(rollout.rewards[0])
    has_future = torch.zeros_like(future, dtype=torch.bool)
    for time in reversed(range(len(advantages))):
        future[rollout.done[time]], has_future[rollout.done[time]] = 0.0, True
        future += rollout.rewards[time]
        mover, value = (torch.arange(len(future)), rollout.seats[time]), rollout.values[time]
        # A seat's last decision in the rollout only lends its value to the earlier ones.
        advantages[time] = torch.where(has_future[mover], future[mover] - value, 0.0)
        future[mover], has_future[mover] = value + GAE_LAMBDA * advantages[time], True
    return advantages


def update(policy: Policy, optimizer: torch.optim.Optimizer, rollout: Rollout) -> None:
    advantages = advantages_by_seat(rollout).flatten()
    flat = Rollout(*(field.flatten(0, 1) for field in rollout))
    returns = flat.values + advantages
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    for rows in torch.split(torch.randperm(len(returns)), MINIBATCH):
        choices, values = policy(flat.observations[rows], flat.masks[rows])
        ratio = (choices.log_prob(flat.actions[rows]) - flat.log_chances[rows]).exp()
        gain = torch.min(
            ratio * advantages[rows], ratio.clamp(1 - CLIP, 1 + CLIP) * advantages[rows]
        )
        loss = (0.5 * (values - returns[rows]) ** 2 - gain - ENTROPY * choices.entropy()).mean()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(policy.parameters(), 0.5)
        optimizer.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=100)
    parser.add_argument("--games", type=int, default=400, help="for each evaluation")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    env = tp.BatchEnv(TABLES, PLAYERS, seed=0, reward="score")
    step = env.reset()
    policy = Policy(step.observation.shape[1], step.action_mask.shape[1])
    optimizer = torch.optim.Adam(policy.parameters(), LEARNING_RATE)

    for updates in range(arguments.updates + 1):
        if updates:
            rollout, step = collect(env, step, policy)
            update(policy, optimizer, rollout)
        if updates % 50 == 0 or updates == arguments.updates:
            result = tp.evaluate(policy, "random", players=PLAYERS, games=arguments.games, seed=1)
            print(
                f"{updates * TABLES * HORIZON:,} decisions: wins {result.win_rate:.1%} against "
                f"random, with a mean score of {result.mean_score:.0f}"
            )


if __name__ == "__main__":
    main()
