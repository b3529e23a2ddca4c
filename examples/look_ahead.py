"""A search on top of a network, from `assess` and `sample_worlds`, against that network alone."""

import argparse

import numpy as np
from numpy.typing import NDArray

import tenpennies_env as tp

BUY, DISCARD = tp.action_id("buy"), tp.action_id("discard 2C")
# What a whole chance of winning is worth, in the logarithm of the policy's chance of a move.
TRUST = 1200


class LookAhead:
    def __init__(self, network: str = "master", worlds: int = 32) -> None:
        self.network, self.worlds = tp.load_agent(network), worlds
        self.reset(0)

    def reset(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def act(self, obs: dict[str, NDArray[np.int8]]) -> int:
        (chances,), (win,) = self.network.assess([obs["observation"]], [obs["action_mask"]])
        moves = [move for move in np.argsort(-chances)[:3].tolist() if chances[move] > 1e-8]
        if len(moves) < 2 or not 0.01 < win < 0.99:
            return int(chances.argmax())
        worlds = tp.sample_worlds(obs, self.worlds, int(self.random.integers(2**31)), likely=True)
        scores = [np.log(chances[move]) + TRUST * self.after(move, worlds) for move in moves]
        return int(moves[np.argmax(scores)])

    def after(self, move: int, worlds: tp.BatchEnv) -> float:
        """Our mean chance of winning at one point of our next turn: just after the draw."""
        worlds.reset()  # every move meets the same cards
        actions, wins = np.full(worlds.tables, move), np.full(worlds.tables, np.nan)
        while np.isnan(wins).any():
            step, players = worlds.step(actions), worlds.options.players
            chances, said = self.network.assess(step.observation, step.action_mask)
            has_laid = (actions > BUY) & (actions < DISCARD)
            has_drawn = (step.seat == 0) & (step.action_mask[:, BUY] == 0) & ~has_laid
            said[step.done] = (step.rewards[step.done, 0] * (players - 1) + 1) / players
            wins = np.where(np.isnan(wins) & (has_drawn | step.done), said, wins)
            actions = chances.argmax(axis=1)
        return float(wins.mean())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--network", default="master", help="or a run of yours that can assess")
    parser.add_argument("--games", type=int, default=1000)
    flags = parser.parse_args()
    searcher = LookAhead(flags.network)
    print(tp.evaluate(searcher, flags.network, games=flags.games, seed=2026, progress=True))
