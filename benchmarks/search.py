"""What the grandmaster's search adds to a network's chance of winning, among its own copies.

Run it as `python -m benchmarks.search`. Counting wins would take days at a large budget. But a
game's gain is the sum of what each move gains over the network's own, and that is measured far more
exactly: both moves are played on with the real hands, to the next round's start.
"""

import argparse
import time
from statistics import fmean, stdev

import numpy as np

import tenpennies_env as tp
from benchmarks.playing_out import chance_after


def with_other_stocks(game: tp.Game, count: int, random: np.random.Generator) -> tp.BatchEnv:
    position = game.position()
    starts = (
        position | {"stock": random.permutation(position["stock"]).tolist()} for _ in range(count)
    )
    return tp.BatchEnv.from_games(
        [tp.Game(game.options, int(random.integers(2**63)), start) for start in starts]
    )


def gains_of_a_game(name: str, players: int, positions: int, worlds: int, seed: int) -> list[float]:
    """One for each move in which seat 0's search left the network's likeliest."""
    network = tp.load_agent(name, deterministic=True)
    searcher = tp.GrandmasterAgent(seed, positions, network=network)
    game, random, gains = tp.Game(tp.Options(players), seed), np.random.default_rng(seed), []
    while not game.over:
        move = own = network.act(game.observe())
        if game.actor == 0:
            move = searcher.act(game.observe())
        if move != own:
            batch = with_other_stocks(game, worlds, random)
            gains.append(chance_after(move, batch, network) - chance_after(own, batch, network))
        game.step(move)
    return gains


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.search", description=__doc__)
    parser.add_argument("network", nargs="?", default="legend")
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--positions", type=int, default=2000, help="the search's budget")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--worlds", type=int, default=64, help="that each move is played on in")
    parser.add_argument("--seed", type=int, default=2026)
    flags, start = parser.parse_args(), time.perf_counter()
    games = [
        gains_of_a_game(flags.network, flags.players, flags.positions, flags.worlds, seed)
        for seed in range(flags.seed, flags.seed + flags.games)
    ]
    totals = [100 * sum(gains) for gains in games]
    error = 1.96 * stdev(totals) / len(totals) ** 0.5
    print(
        f"The search changes {fmean(map(len, games)):.1f} moves a game, and gains "
        f"{fmean(totals):.1f} percentage points, within {error:.1f} at 95%. "
        f"That took {time.perf_counter() - start:.0f} s."
    )


if __name__ == "__main__":
    main()
