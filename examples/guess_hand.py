"""A loss of your own: beside playing, the network learns to guess its opponent's ranks."""

import argparse
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

import tenpennies_env as tp
from tenpennies_env.training import RankNetwork, Settings, load_network, train


class Guesser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.player = RankNetwork(64, 128, 2)  # the master's shape, so that `init` fills it
        self.by_rank, self.by_table = nn.Linear(32, 64), nn.Linear(96, 64)
        self.guess = nn.Sequential(nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(
        self, ranks: Tensor, table: Tensor, hidden: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.player(ranks, table, hidden)
        guesses = self.guess(self.by_rank(ranks) + self.by_table(table)[:, None])
        return logits, values, guesses[:, :13, 0]

    def extra_loss(self, guesses: Tensor, batch: Any) -> dict[str, Tensor]:
        return {"guess": binary_cross_entropy_with_logits(guesses, holds_rank(batch.hands[:, 1]))}


def holds_rank(hands: Tensor) -> Tensor:
    """From counts of the 53 cards to a 1 for each of the 13 ranks that a hand has."""
    return (hands[:, :52].reshape(-1, 13, 4).sum(2) > 0).float()


@torch.no_grad()
def accuracy(network: nn.Module) -> tuple[float, float]:
    """In the master's games: of the guesses, and of always giving the commoner answer."""
    games, master = tp.BatchEnv(256, players=2, seed=2026), tp.load_agent("master", seed=0)
    step, said, true = games.reset(), [], []
    for _ in range(300):
        seen = tp.features(step.observation, step.action_mask)
        said.append(network(torch.from_numpy(seen.ranks), torch.from_numpy(seen.table))[2] > 0)
        hands = tp.observation_blocks(games.state())["hands"]
        true.append(holds_rank(torch.from_numpy(hands[range(256), 1 - step.seat])))
        step = games.step(master.act_batch(step.observation, step.action_mask))
    share = torch.cat(true).mean().item()
    return (torch.cat(said) == torch.cat(true)).float().mean().item(), max(share, 1 - share)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--games", type=int, default=2000, help="for the closing evaluations")
    parser.add_argument("--out", default="runs/guess_hand", help="a new folder for the run")
    arguments = parser.parse_args()

    # Under this name, `tenpennies evaluate runs/guess_hand --allow-code` finds the class again.
    network, games = "guess_hand:Guesser", arguments.games
    settings = Settings(
        init="master", players=2, network=network, steps=arguments.steps, eval_games=games
    )
    train(settings, arguments.out, progress=True, games=0)
    guessed, blind = accuracy(load_network(arguments.out, allow_code=True))
    print(
        f"It guesses {guessed:.1%} of the opponent's ranks, where a blind guess gets {blind:.1%}."
    )
    agent = tp.load_agent(arguments.out, allow_code=True)
    print(tp.evaluate(agent, against="greedy", games=games, seed=2026))


if __name__ == "__main__":
    main()
