"""Teach a network of the master's shape to play lost games as the master does.

A lost game gives the `win` reward nothing to learn from, so a long run forgets how to play one, and
piles up points. Here the rest of its play is held, and its critic learns its chances of winning.
"""

import argparse
import functools
from pathlib import Path
from typing import Any

from torch import Tensor, nn

import tenpennies_env as tp
from tenpennies_env.training import RankNetwork, Settings, load_network, save_model, train

LOST_BELOW = 0.03
# Far above the weight with which `assess` holds the policy where it was.
WEIGHT = 100
TABLE_SIZES = [2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 6, 8, 8, 8]


@functools.cache
def master() -> nn.Module:
    """Kept outside the network, as `init` fills every part that has its shape."""
    return load_network("master").requires_grad_(False)


class GoodLoser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.player = RankNetwork(64, 128, 2)
        # `init` fills this too. Without it, the lesson would leak into games that can be won.
        self.before = RankNetwork(64, 128, 2).requires_grad_(False)

    def forward(self, ranks: Tensor, table: Tensor) -> Any:
        return self.player(ranks, table)

    def extra_loss(self, _: None, batch: Any) -> dict[str, Tensor]:
        players = batch.hands.any(2).sum(1)
        is_lost = (batch.values * (players - 1) + 1) / players < LOST_BELOW
        wanted = self.before(*batch.inputs)[0]
        wanted[is_lost] = master()(*(part[is_lost] for part in batch.inputs))[0]
        ours, taught = (
            logits.float().masked_fill(~batch.mask, -1e9).log_softmax(1)
            for logits in (batch.logits, wanted)
        )
        return {"lost_games": WEIGHT * (taught.exp() * (taught - ours)).sum(1).mean()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--init", default="master", help="the model to teach")
    parser.add_argument("--players", type=int, nargs="+", default=TABLE_SIZES)
    parser.add_argument("--steps", type=int, default=3_000_000)
    parser.add_argument("--games", type=int, default=1000, help="for the closing evaluations")
    parser.add_argument("--out", default="runs/lost_games", help="a new folder for the run")
    arguments = parser.parse_args()

    settings = Settings(
        init=arguments.init,
        network="lost_games:GoodLoser",
        assess=True,
        players=arguments.players,
        late_starts=0.15,
        varied_options=0.2,
        balance_sizes=True,
        steps=arguments.steps,
        eval_games=arguments.games,
    )
    train(settings, arguments.out, progress=True, games=0)
    # The player alone is the package's own network, which needs neither torch nor this file.
    player = Path(arguments.out, "player.safetensors")
    save_model(load_network(arguments.out, allow_code=True).get_submodule("player"), player)
    print(tp.evaluate(player, against="greedy", games=arguments.games, seed=2026))


if __name__ == "__main__":
    main()
