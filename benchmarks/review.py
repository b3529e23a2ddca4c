"""Whether `tp.review` is right: the mistakes that it lists are played out.

Run it as `python -m benchmarks.review`. Seat 0 makes ordinary mistakes against the adviser: it is
`greedy` or `novice`, and now and then discards at random.
"""

import argparse
import math
import time
from statistics import fmean

import numpy as np

import tenpennies_env as tp
from benchmarks.playing_out import chances_after
from tenpennies_env.evaluation.move_costs import Decision

CARELESSNESS = 0.1
LISTED = 10


def game_with_mistakes(options: tp.Options, seed: int) -> tp.Record:
    game, moves, random = tp.Game(options, seed), [], np.random.default_rng(seed)
    player, adviser = (tp.load_agent(n, seed) for n in (("greedy", "novice")[seed % 2], "adviser"))
    while not game.over:
        move = (adviser if game.actor else player).act(game.observe())
        discards = [a for a in game.legal_actions() if tp.action_name(a).startswith("discard")]
        if game.actor == 0 and move in discards and random.random() < CARELESSNESS:
            move = int(random.choice(discards))
        moves.append(move)
        game.step(move)
    return tp.Record(options, seed, moves)


def real_cost(record: tp.Record, mistake: Decision, worlds: int) -> tuple[float, float]:
    """With its standard error. The adviser plays every seat to the round's end, after each move."""
    obs, adviser = record.game(mistake.move).observe(), tp.load_agent("adviser")
    batch = tp.sample_worlds(obs, worlds, seed=mistake.move, likely=True)
    best, played = (tp.action_id(name) for name in (mistake.best, mistake.played))
    losses = chances_after(best, batch, adviser) - chances_after(played, batch, adviser)
    return float(losses.mean()), float(losses.std()) / math.sqrt(worlds)


def measure(title: str, games: list[tp.Record], worlds: int) -> None:
    stated, real, seconds = [], [], 0.0
    for record in games:
        start = time.process_time()
        mistakes = tp.review(record, [0], progress=False).mistakes[:LISTED]
        seconds += time.process_time() - start
        stated += [each.cost for each in mistakes]
        real += [real_cost(record, each, worlds) for each in mistakes]
    confirmed = sum(cost > 0 for cost, _ in real)
    clear = sum(cost > 2 * error for cost, error in real)
    print(
        f"{title}: {len(real)} mistakes were listed. Played out, {confirmed} cost something, and "
        f"{clear} more than two standard errors. They were said to cost {fmean(stated):.1%}, and "
        f"cost {fmean(cost for cost, _ in real):.1%}. A review took {seconds / len(games):.1f} s.",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.review", description=__doc__)
    parser.add_argument(
        "--games", type=int, default=21, help="of one round; a seventh as many whole"
    )
    parser.add_argument("--worlds", type=int, default=1000, help="that each move is played out in")
    parser.add_argument("--seed", type=int, default=2026)
    flags = parser.parse_args()
    seeds = range(flags.seed, flags.seed + flags.games)
    short = [game_with_mistakes(tp.Options(2, rounds=[1 + seed % 7]), seed) for seed in seeds]
    measure("One round", short, flags.worlds)
    measure("Whole games", [game_with_mistakes(tp.Options(2), s) for s in seeds[::7]], flags.worlds)


if __name__ == "__main__":
    main()
