"""A network of your own in the package's trainer: attention over the ranks and the table."""

import argparse

import torch
from torch import Tensor, nn

import tenpennies_env as tp
from tenpennies_env.training import Settings, train


class Attention(nn.Module):
    """A token for each rank, and one for the table. Each rank's token scores its eight choices."""

    def __init__(self, width: int = 48) -> None:
        super().__init__()
        self.rank_in, self.table_in = nn.Linear(32, width), nn.Linear(96, width)
        self.mix = nn.TransformerEncoderLayer(
            width, nhead=2, dim_feedforward=2 * width, dropout=0, batch_first=True
        )
        self.by_rank = nn.Linear(width, 8)
        self.by_table = nn.Sequential(nn.Linear(width + 96, 128), nn.ReLU(), nn.Linear(128, 3))

    def forward(self, ranks: Tensor, table: Tensor) -> tuple[Tensor, Tensor]:
        context = self.table_in(table)[:, None]
        tokens = self.mix(torch.cat([context, self.rank_in(ranks) + context], dim=1).relu())
        offer_and_value = self.by_table(torch.cat([tokens[:, 0], table], dim=1))
        logits = [offer_and_value[:, :2], self.by_rank(tokens[:, 1:]).flatten(1)]
        return torch.cat(logits, dim=1), offer_and_value[:, 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3_000_000)
    parser.add_argument("--games", type=int, default=2000, help="for the closing evaluation")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="runs/own_network", help="a new folder for the run")
    arguments = parser.parse_args()

    # Under this name, `tenpennies evaluate runs/own_network --allow-code` finds the class again.
    settings = Settings(steps=arguments.steps, seed=arguments.seed, network="own_network:Attention")
    train(settings, arguments.out, progress=True, games=0)
    agent = tp.load_agent(arguments.out, allow_code=True)
    print(tp.evaluate(agent, against="greedy", games=arguments.games, seed=2026))


if __name__ == "__main__":
    main()
