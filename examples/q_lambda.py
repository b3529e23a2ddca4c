"""Q(lambda) in self-play on BatchEnv, in one file. The agent plays its choice of highest value.

A round's score is mostly luck, and one choice changes it little. So a choice's value is split in
two, as in a dueling network: the position's value, which soaks up the luck, and its advantage.
"""

import argparse
import time
from typing import NamedTuple

import torch
from torch import Tensor, nn

import tenpennies_env as tp
from tenpennies_env.training import RankNetwork, Soap, save_model

TABLES, PLAYERS, HORIZON = 512, 2, 64
MINIBATCH, LEARNING_RATE, LAMBDA = 1024, 0.002, 0.8
# It explores among choices whose values are about this close, in hundreds of points.
TEMPERATURE = 0.005
# The teacher makes fewer and fewer of the moves, and none after this share of the time.
TEACHER, TEACHER_UNTIL = "greedy", 0.3
# The network's outputs are advantages in units of this many hundred points.
UNIT = 0.1
# Without these instructions, bf16 is several times slower than fp32.
HAS_BF16 = hasattr(torch.cpu, "get_capabilities") and torch.cpu.get_capabilities().get(
    "avx512_bf16"
)


class Games(NamedTuple):
    """Each field is `[time, table, ...]`. `rewards` and `done` are what the choice led to."""

    ranks: Tensor
    table: Tensor
    chances: Tensor
    choices: Tensor
    seats: Tensor
    best_values: Tensor
    rewards: Tensor
    done: Tensor


def choice_values(network: nn.Module, ranks: Tensor, table: Tensor) -> tuple[Tensor, Tensor]:
    with torch.autocast("cpu", torch.bfloat16, enabled=bool(HAS_BF16)):
        advantages, values = network(ranks, table)
    return UNIT * advantages, values


def centred(advantages: Tensor, values: Tensor, chances: Tensor) -> Tensor:
    """Q for each choice. Its mean under the chances of playing is the position's value."""
    return values[:, None] + advantages - (chances * advantages).sum(1, keepdim=True)


@torch.no_grad()
def play(
    env: tp.BatchEnv, step: tp.BatchStep, network: nn.Module, taught: float
) -> tuple[Games, tp.BatchStep]:
    rows, teacher, tables = [], tp.load_agent(TEACHER), torch.arange(TABLES)
    for _ in range(HORIZON):
        seen = tp.features(step.observation, step.action_mask)
        ranks, table, closed = map(torch.from_numpy, (seen.ranks, seen.table, ~seen.mask))
        advantages, values = choice_values(network, ranks, table)
        chances = (1 - taught) * (advantages / TEMPERATURE).masked_fill(closed, -1e9).softmax(1)
        if taught:
            moves = teacher.act_batch(step.observation, step.action_mask)
            chances[tables, seen.choices[tables, moves]] += taught
        choices = chances.multinomial(1)[:, 0]
        best = centred(advantages, values, chances).masked_fill(closed, -1e9).amax(1)
        seats = torch.from_numpy(step.seat)
        step = env.step(seen.actions[tables, choices])
        outcome = torch.from_numpy(step.rewards).float(), torch.from_numpy(step.done)
        rows.append((ranks, table, chances, choices, seats, best, *outcome))
    return Games(*(torch.stack(column) for column in zip(*rows, strict=True))), step


def lambda_returns(games: Games) -> Tensor:
    """Each seat is its own trajectory. A decision whose seat has not moved again yet gets NaN."""
    returns = torch.empty_like(games.best_values)
    future = torch.full_like(games.rewards[0], torch.nan)
    for now in reversed(range(len(returns))):
        future[games.done[now]] = 0.0
        future += games.rewards[now]
        mover, best = (torch.arange(len(future)), games.seats[now]), games.best_values[now]
        returns[now] = future[mover]
        future[mover] = torch.where(returns[now].isnan(), best, best.lerp(returns[now], LAMBDA))
    return returns


def learn(network: nn.Module, optimizer: torch.optim.Optimizer, games: Games) -> None:
    returns, flat = (
        lambda_returns(games).flatten(),
        Games(*(field.flatten(0, 1) for field in games)),
    )
    known = (~returns.isnan()).nonzero()[:, 0]
    known = known[torch.randperm(len(known))][: len(known) // MINIBATCH * MINIBATCH]
    for rows in known.view(-1, MINIBATCH):
        outputs = choice_values(network, flat.ranks[rows], flat.table[rows])
        played = centred(*outputs, flat.chances[rows]).gather(1, flat.choices[rows, None])[:, 0]
        optimizer.zero_grad()
        torch.autograd.backward((played - returns[rows]).square().mean())
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--games", type=int, default=2000, help="for the closing evaluation")
    parser.add_argument("--out", default="q_lambda.safetensors", help="where the agent is saved")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    torch.manual_seed(arguments.seed)
    env, network = tp.BatchEnv(TABLES, PLAYERS, arguments.seed, reward="score"), RankNetwork()
    optimizer = Soap(network.parameters())
    step, start, updates = env.reset(), time.monotonic(), 0
    while (done := (time.monotonic() - start) / (60 * arguments.minutes)) < 1:
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done)
        games, step = play(env, step, network, taught=max(0.0, 0.8 * (1 - done / TEACHER_UNTIL)))
        learn(network, optimizer, games)
        updates += 1

    print(f"Trained for {updates * TABLES * HORIZON:,} decisions.")
    save_model(network, arguments.out, deterministic=True)
    print(tp.evaluate(arguments.out, against="greedy", games=arguments.games, seed=2026))


if __name__ == "__main__":
    main()
