"""An agent of your own in a tournament. It writes tournament.html in the current folder."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import tenpennies_env as tp

BUY = tp.action_id("buy")
FIRST_DISCARD = tp.action_id("discard 2C")
JOKER = tp.card_id("joker")


class PairKeeper:
    """Lays what it can, buys a third card for a pair, and discards from its thinnest rank."""

    def act(self, obs: dict[str, NDArray[np.int8]]) -> int:
        legal: list[int] = np.flatnonzero(obs["action_mask"]).tolist()
        seen = tp.observation_blocks(obs["observation"])
        suits_held = (seen["hand"][:JOKER] > 0).reshape(13, 4).sum(axis=1)

        def worth(card: int) -> int:
            return 4 if card == JOKER else int(suits_held[card // 4])

        # Actions are numbered draw, pass, buy, melds, lay-offs, discards.
        if BUY in legal and worth(int(seen["top_discard"].argmax())) >= 2:
            return BUY
        if legal[0] < FIRST_DISCARD:
            return legal[0]
        return min(legal, key=lambda action: (worth(action - FIRST_DISCARD), -action))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=200, help="for each match")
    arguments = parser.parse_args()

    ladder = tp.tournament([PairKeeper(), "random", "greedy", "champion"], games=arguments.games)
    print(ladder)
    Path("tournament.html").write_text(ladder.to_html(), encoding="utf-8")


if __name__ == "__main__":
    main()
