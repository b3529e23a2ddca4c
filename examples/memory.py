"""A network with a memory: it reads its seat's last 64 events beside the features."""

import argparse

import torch
from torch import Tensor, nn

import tenpennies_env as tp
from tenpennies_env.training import RankNetwork, Settings, train

KINDS, SEATS, RANKS, WIDTH = 14, 9, 14, 16


class Rememberer(nn.Module):
    """The package's network, with what happened to each rank added to that rank's features."""

    history = 64

    def __init__(self) -> None:
        super().__init__()
        self.player = RankNetwork()
        self.who_did_what = nn.Embedding(KINDS * SEATS, WIDTH, padding_idx=0)
        self.age = nn.Embedding(self.history, WIDTH)
        self.with_sequel = nn.Linear(3 * WIDTH, WIDTH)
        self.to_ranks, self.to_table = nn.Linear(WIDTH, 32), nn.Linear(WIDTH, 96)
        for layer in (self.to_ranks, self.to_table):
            nn.init.zeros_(layer.weight)  # it starts as the network without a memory
            nn.init.zeros_(layer.bias)

    def forward(
        self, ranks: Tensor, table: Tensor, history: Tensor, hidden: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        kind, seat, card, _ = history.unbind(2)
        is_event = kind > 0  # the rows after the latest event are zeros
        # A pass has no card. So each row is read with the next two: who let that discard go?
        acts = nn.functional.pad(kind * SEATS + seat, (0, 2)).unfold(1, 3, 1)
        ages = is_event.sum(1, keepdim=True) - is_event.cumsum(1)
        rows = (self.with_sequel(self.who_did_what(acts).flatten(2)) + self.age(ages)).relu()
        # Cards count from 1, four to a rank. The first sum is of the events without a card.
        is_of_rank = ((card + 3) // 4)[:, None] == torch.arange(1 + RANKS, device=card.device)[
            :, None
        ]
        sums = (is_of_rank & is_event[:, None]).to(rows.dtype) @ rows
        ranks = ranks + self.to_ranks(sums[:, 1:] / 4)
        table = table + self.to_table(sums.sum(1) / self.history)
        logits, values = self.player(ranks, table, hidden)
        return logits, values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2_000_000)
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--forget", action="store_true", help="train it without the memory")
    parser.add_argument("--games", type=int, default=4000, help="for the closing evaluation")
    parser.add_argument("--out", default="runs/memory", help="a new folder for the run")
    arguments = parser.parse_args()

    # Under this name, `tenpennies evaluate runs/memory --allow-code` finds the class again.
    network = None if arguments.forget else "memory:Rememberer"
    players, seed = arguments.players, arguments.seed
    settings = Settings(network=network, steps=arguments.steps, players=players, seed=seed)
    train(settings, arguments.out, progress=True, games=0)
    agent = tp.load_agent(arguments.out, allow_code=True)
    print(tp.evaluate(agent, "greedy", players=players, games=arguments.games, seed=2026))


if __name__ == "__main__":
    main()
