"""What the grandmaster's search adds to a network's chance of winning, among its own copies.

Run it as `python -m benchmarks.search`. A game's gain is the sum of what each move gains over the
network's own. So both moves are played on with the real hands, to the next round's start, where the
critic judges them. Counting wins would need five to ten times the games for the same interval.
"""

import argparse
import time
from statistics import fmean, stdev

import numpy as np

import tenpennies_env as tp
from benchmarks.playing_out import chances_after
from tenpennies_env.core.rules.state import Floats


def with_another_stock(game: tp.Game, random: np.random.Generator) -> tp.Game:
    """The same hands, but other cards to come, in this round and the next."""
    world = game.copy()
    (table,) = world.states
    random.shuffle(table["stock"][: table["stock_size"]])
    table["seed_key"] = random.integers(2**63)
    return world


def gains_of_a_game(name: str, players: int, positions: int, worlds: int, seed: int) -> Floats:
    """One for each move in which seat 0's search left the network's likeliest."""
    network = tp.load_agent(name, deterministic=True)
    searcher = tp.GrandmasterAgent(seed, positions, network=network)
    game, random = tp.Game(tp.Options(players), seed), np.random.default_rng(seed)
    starts, moves = [], []
    while not game.over:
        own = network.act(game.observe())
        move = searcher.act(game.observe()) if game.actor == 0 else own
        if move != own:
            starts += [with_another_stock(game, random) for _ in range(worlds)]
            moves += [(move, own)] * worlds
        game.step(move)
    if not starts:
        return np.empty(0)
    batch = tp.BatchEnv.from_games(starts)
    searched, plain = (chances_after(each, batch, network) for each in np.transpose(moves))
    gains: Floats = (searched - plain).reshape(-1, worlds).mean(axis=1)
    return gains


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.search", description=__doc__)
    parser.add_argument("network", nargs="?", default="legend")
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--positions", type=int, default=2000, help="the search's budget")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--worlds", type=int, default=32, help="that each move is played on in")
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
