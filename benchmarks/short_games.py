"""What short games cost a language model, and whether they keep the built-in agents in order."""

import argparse
import itertools
from typing import Any

import numpy as np

import tenpennies_env as tp

AGENTS = ("novice", "greedy", "strong", "champion", "master", "legend")
GAMES: dict[str, dict[str, Any]] = {
    "whole": {},
    "medium": {"rounds": [6, 7], "pennies": 4},
    "short": {"rounds": [6], "pennies": 1, "reshuffles": 1},
    "first": {"rounds": [1]},
}


def cost(env: tp.TextEnv, seed: int) -> tuple[int, int, int]:
    """A game's requests, its conversation's characters, and those of all its requests together."""
    player, turns, is_over = tp.load_agent("expert"), [], False
    prompt, _ = env.reset(seed=seed)
    while not is_over:
        reply = tp.action_name(player.act(env.view().obs))
        turns.append(len(prompt) + len(reply))
        prompt, _, is_over, _, _ = env.step(reply)
    return len(turns), sum(turns), sum(itertools.accumulate(turns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=GAMES)
    parser.add_argument("--games", type=int, default=2000)
    arguments = parser.parse_args()
    options = GAMES[arguments.game]

    env = tp.TextEnv(2, "expert", **options)
    costs = np.array([cost(env, seed) for seed in range(arguments.games // 20)])
    for name, values in zip(("requests", "characters", "characters sent"), costs.T, strict=True):
        print(f"A game takes {values.mean():,.0f} {name}, and at most {values.max():,}")
    for name in AGENTS:
        result = tp.evaluate(name, "expert", games=arguments.games, seed=2, **options)
        print(f"{name} wins {result.win_rate:.1%}")
    for games in (20, 50, 100, 400, 1000):
        results = [
            tp.evaluate("strong", "expert", games=games, seed=s, **options) for s in range(5)
        ]
        width = np.mean([np.ptp(result.win_rate_ci) for result in results])
        print(f"With {games} games, strong's interval is {100 * width:.0f} points wide")


if __name__ == "__main__":
    main()
