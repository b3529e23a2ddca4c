"""Behaviour cloning: record the champion's games, and teach a new network to play its moves."""

import argparse
import itertools
import tempfile
import time
from typing import Any

import torch
from torch.nn.functional import cross_entropy

import tenpennies_env as tp
from tenpennies_env.training import RankNetwork, Soap, save_model

BATCH, LEARNING_RATE = 512, 0.006


def logits_and_labels(network: RankNetwork, batch: Any) -> tuple[torch.Tensor, torch.Tensor]:
    seen = tp.features(batch["observations"], batch["masks"])
    logits, _ = network(torch.from_numpy(seen.ranks), torch.from_numpy(seen.table))
    labels = seen.choices[range(len(logits)), batch["actions"]]
    return logits.masked_fill(torch.from_numpy(~seen.mask), -1e8), torch.from_numpy(labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=2000, help="games to learn from")
    parser.add_argument("--minutes", type=float, default=1.25)
    parser.add_argument("--games", type=int, default=2000, help="for the closing evaluation")
    parser.add_argument(
        "--out", default="clone_champion.safetensors", help="where the agent is saved"
    )
    arguments = parser.parse_args()

    torch.manual_seed(0)
    network = RankNetwork()
    optimizer = Soap(network.parameters())
    with tempfile.TemporaryDirectory() as folder:
        tp.evaluate("champion", "greedy", games=arguments.records, records=folder, progress=True)
        moves = tp.Dataset(folder, BATCH, agent="champion", skip_forced=True, seed=0)
        training, held_out = moves.split(0.05)

        decisions, start = 0, time.monotonic()
        for batch in itertools.chain.from_iterable(itertools.repeat(training)):
            left = 1 - (time.monotonic() - start) / (60 * arguments.minutes)
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * max(0, left)
            optimizer.zero_grad()
            torch.autograd.backward(cross_entropy(*logits_and_labels(network, batch)))
            optimizer.step()
            decisions += len(batch["actions"])
            if left <= 0:
                break

        with torch.no_grad():
            guesses = (logits_and_labels(network, batch) for batch in held_out)
            is_same = torch.cat([logits.argmax(dim=1) == labels for logits, labels in guesses])

    print(f"Trained for {decisions:,} decisions.")
    print(f"On other deals, it guesses {is_same.float().mean():.1%} of the champion's moves.")
    save_model(network, arguments.out)
    print(tp.evaluate(arguments.out, against="greedy", games=arguments.games, seed=2026))


if __name__ == "__main__":
    main()
