"""Train, resume, evaluate and load on a GPU, check the results against the CPU's, and time both."""

import argparse
import contextlib
import io
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

import tenpennies_env as tp
from benchmarks.training import UNTIMED_UPDATES, Stopwatch
from tenpennies_env.training import RankNetwork, Settings, TorchAgent, load_network, train
from tenpennies_env.training.ppo.extra_loss import Minibatch

# A game of one round is learned in seconds.
_ROUNDS = (1,)


class Counter(nn.Module):
    """Takes the ways that only a user's network does: its own loss, and past selves in torch."""

    def __init__(self) -> None:
        super().__init__()
        self.player, self.count = RankNetwork(16, 16), nn.Linear(96, 1)

    def forward(self, ranks: Tensor, table: Tensor) -> tuple[Tensor, ...]:
        return *self.player(ranks, table), self.count(table)[:, 0]

    def extra_loss(self, guesses: Tensor, batch: Minibatch) -> dict[str, Tensor]:
        return {"cards": (guesses - batch.hands[:, 1].sum(1) / 11).square().mean()}


def outputs_and_gradient(network: nn.Module, device: str) -> Tensor:
    step = tp.BatchEnv(64, 2, seed=0).reset()
    seen = tp.features(step.observation, step.action_mask)
    network.to(device).zero_grad()
    logits, values = network(*(torch.from_numpy(x).to(device) for x in (seen.ranks, seen.table)))[
        :2
    ]
    (logits.square().mean() + values.square().mean()).backward()
    gradients = [each.grad for each in network.parameters() if each.grad is not None]
    return torch.cat([each.detach().flatten().cpu() for each in (logits, values, *gradients)])


def difference(network: nn.Module, device: str) -> float:
    meant, found = (outputs_and_gradient(network, each) for each in ("cpu", device))
    return float((found - meant).norm() / meant.norm())


def differences(
    device: str, folder: Path, rollout: int, games: int
) -> Iterator[tuple[str, float, float]]:
    """What was compared, how far it is from the CPU's, and how far it may be."""
    yield "the champion's outputs and gradient", difference(load_network("champion"), device), 1e-3

    wins, runs = [], [folder / "cpu", folder / "device"]
    settings = Settings(
        rounds=_ROUNDS, rollout=rollout, tables=rollout // 32, batch=max(64, rollout // 32)
    )
    for name, run in zip(("cpu", device), runs, strict=True):
        stopwatch, updates = Stopwatch(), 4 * UNTIMED_UPDATES
        with contextlib.redirect_stdout(io.StringIO()):
            train(replace(settings, device=name, steps=updates * rollout), run, callback=stopwatch)
            train(replace(settings, device=name, steps=2 * updates * rollout), run, resume=True)
        wins.append(tp.evaluate(run, games=games, rounds=_ROUNDS, workers=1).win_rate)
        steps, seconds = stopwatch.reading()
        print(f"{name}: {steps / seconds:,.0f} steps a second, {wins[-1]:.0%} wins against greedy")
    # Rounding soon sends two runs different ways, so they differ as two seeds would.
    yield "the wins after training and resuming", abs(wins[0] - wins[1]), 0.1

    on_device = TorchAgent(load_network(runs[1]).to(device), deterministic=True)
    first, second = (
        tp.evaluate(agent, games=games, rounds=_ROUNDS, workers=1).win_rate
        for agent in (on_device, tp.load_agent(runs[1], deterministic=True))
    )
    yield "the wins of that model, loaded on each", abs(first - second), 0.02

    own = replace(settings, opponents="past", past_every=rollout)
    with contextlib.redirect_stdout(io.StringIO()):
        for updates, name in enumerate(("cpu", device, device, "cpu"), start=1):
            how = replace(own, device=name, steps=updates * rollout)
            train(how, folder / "own", network=Counter, resume=True)
    moved = load_network(folder / "own", network=Counter)
    yield "a network of one's own, resumed from each on each", difference(moved, device), 1e-3


def main(words: Sequence[str] | None = None) -> None:
    has = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    found = next(filter(has.get, has), None)
    parser = argparse.ArgumentParser(prog="python -m benchmarks.device", description=__doc__)
    parser.add_argument("--device", default=found, help="the first GPU by default")
    parser.add_argument("--quick", action="store_true", help="only show that it works")
    arguments = parser.parse_args(words)
    if arguments.device is None:
        sys.exit(f"No GPU, so nothing was tested: torch {torch.__version__} finds no CUDA or MPS.")
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        sizes = (256, 20) if arguments.quick else (16_384, 4000)
        for what, gap, limit in differences(arguments.device, Path(folder), *sizes):
            failures += not gap <= limit
            verdict = "ok" if gap <= limit else "FAILED"
            print(f"{verdict:<8}{what}: {gap:.2g} apart, and {limit:g} is allowed", flush=True)
    if failures:
        sys.exit(f"{failures} of the results on {arguments.device} differ from the CPU's.")


if __name__ == "__main__":
    main()
