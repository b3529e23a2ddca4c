"""Self-play PPO on BatchEnv, in one file. One network plays every seat of every table."""

import argparse
import itertools
import time
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.distributions import Categorical

import tenpennies_env as tp
from tenpennies_env.training import RankNetwork, Soap, save_model

TABLES, PLAYERS, HORIZON = 256, 2, 64
MINIBATCH, LEARNING_RATE, GAE_LAMBDA, CLIP, ENTROPY = 1024, 0.004, 0.85, 0.2, 0.02


class Rollout(NamedTuple):
    """Each field is `[time, table, ...]`. `rewards` and `done` are what the choice led to."""

    ranks: Tensor
    table: Tensor
    masks: Tensor
    seats: Tensor
    choices: Tensor
    log_chances: Tensor
    values: Tensor
    rewards: Tensor
    done: Tensor


def judge(network: nn.Module, ranks: Tensor, table: Tensor, masks: Tensor) -> tuple[Any, Tensor]:
    logits, values = network(ranks, table)
    return Categorical(logits=logits.masked_fill(~masks, -1e8), validate_args=False), values


@torch.no_grad()
def collect(
    env: tp.BatchEnv, step: tp.BatchStep, network: nn.Module
) -> tuple[Rollout, tp.BatchStep]:
    rows = []
    for _ in range(HORIZON):
        features = tp.features(step.observation, step.action_mask)
        seen = [
            torch.from_numpy(part)
            for part in (features.ranks, features.table, features.mask, step.seat)
        ]
        policy, values = judge(network, *seen[:3])
        choices = policy.sample()
        step = env.step(features.actions[range(TABLES), choices.numpy()])
        outcome = torch.from_numpy(step.rewards).float(), torch.from_numpy(step.done)
        rows.append((*seen, choices, policy.log_prob(choices), values, *outcome))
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
    for now in reversed(range(len(advantages))):
        future[rollout.done[now]], has_future[rollout.done[now]] = 0.0, True
        future += rollout.rewards[now]
        mover, value = (torch.arange(len(future)), rollout.seats[now]), rollout.values[now]
        # A seat's last decision in the rollout only lends its value to the earlier ones.
        advantages[now] = torch.where(has_future[mover], future[mover] - value, 0.0)
        future[mover], has_future[mover] = value + GAE_LAMBDA * advantages[now], True
    return advantages


def update(network: nn.Module, optimizer: torch.optim.Optimizer, rollout: Rollout) -> None:
    advantages = advantages_by_seat(rollout).flatten()
    flat = Rollout(*(field.flatten(0, 1) for field in rollout))
    returns = flat.values + advantages
    # Decisions that turned out as the critic expected teach little, so half are left out.
    kept = advantages.abs().topk(len(advantages) // 2).indices
    advantages = (advantages - advantages[kept].mean()) / (advantages[kept].std() + 1e-8)
    for rows in torch.split(kept[torch.randperm(len(kept))], MINIBATCH):
        policy, values = judge(network, flat.ranks[rows], flat.table[rows], flat.masks[rows])
        ratio = (policy.log_prob(flat.choices[rows]) - flat.log_chances[rows]).exp()
        gain = torch.min(
            ratio * advantages[rows], ratio.clamp(1 - CLIP, 1 + CLIP) * advantages[rows]
        )
        loss = (2 * (values - returns[rows]) ** 2 - gain - ENTROPY * policy.entropy()).mean()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--updates", type=int, help="stop after so many, if that comes first")
    parser.add_argument("--games", type=int, default=2000, help="for the closing evaluation")
    parser.add_argument("--out", default="batch_ppo.safetensors", help="where the agent is saved")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    env, network = tp.BatchEnv(TABLES, PLAYERS, seed=0, reward="score"), RankNetwork()
    optimizer = Soap(network.parameters())
    step, start = env.reset(), time.monotonic()
    for updates in itertools.count():
        left = 1 - (time.monotonic() - start) / (60 * arguments.minutes)
        if left <= 0 or updates == arguments.updates:
            break
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * left
        rollout, step = collect(env, step, network)
        update(network, optimizer, rollout)

    print(f"Trained for {updates * TABLES * HORIZON:,} decisions.")
    save_model(network, arguments.out)
    print(tp.evaluate(arguments.out, "greedy", players=PLAYERS, games=arguments.games, seed=2026))


if __name__ == "__main__":
    main()
