"""Whether `tp.review` is right: the moves that it prices are played out to the game's end.

Run it as `python -m benchmarks.review`. In each one-round game, `expert` throws one joker away.
"""

import argparse
import itertools
import time
from collections.abc import Iterator
from statistics import fmean

import tenpennies_env as tp
from benchmarks.playing_out import chances_after

THROW = tp.action_id("discard JK")


def games_with_a_thrown_joker(first_seed: int) -> Iterator[tuple[tp.Record, int]]:
    """Each with the index of that move, which is seat 0's."""
    expert = tp.load_agent("expert", seed=0)
    for seed in itertools.count(first_seed):
        game = tp.Game(tp.Options(2, rounds=[1 + seed % 7]), seed)
        moves: list[int] = []
        thrown = None
        while not game.over:
            move = expert.act(game.observe())
            is_discarding = game.actor == 0 and tp.action_name(move).startswith("discard")
            if thrown is None and is_discarding and move != THROW and THROW in game.legal_actions():
                thrown, move = len(moves), THROW
            moves.append(move)
            game.step(move)
        if thrown is not None:
            yield tp.Record(game.options, seed, moves), thrown


def real_cost(record: tp.Record, move: int, worlds: int) -> float:
    """The legend plays every seat to the end, after its own move and after the played one."""
    obs, legend = record.game(move).observe(), tp.load_agent("legend", deterministic=True)
    batch = tp.sample_worlds(obs, worlds, seed=move, likely=True)
    own, played = legend.act(obs), record.moves[move]
    return fmean(chances_after(own, batch, legend) - chances_after(played, batch, legend))


def seconds_for_a_seat(agent: str, seed: int) -> float:
    """Of a whole heads-up game against the legend."""
    game, moves = tp.Game(tp.Options(2), seed), []
    seats = [tp.load_agent(name, seed=seed) for name in (agent, "legend")]
    while not game.over:
        moves.append(seats[game.actor].act(game.observe()))
        game.step(moves[-1])
    start = time.perf_counter()
    tp.review(tp.Record(game.options, seed, moves), [0], progress=False)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.review", description=__doc__)
    parser.add_argument("--games", type=int, default=20)
    parser.add_argument("--worlds", type=int, default=1000, help="that each move is played out in")
    parser.add_argument("--seed", type=int, default=2026)
    arguments = parser.parse_args()
    stated, worst, jokers, firsts = [], [], [], 0
    for record, thrown in itertools.islice(
        games_with_a_thrown_joker(arguments.seed), arguments.games
    ):
        first = max(tp.review(record, [0], progress=False).decisions, key=lambda each: each.cost)
        costs = {move: real_cost(record, move, arguments.worlds) for move in {first.move, thrown}}
        stated.append(first.cost)
        worst.append(costs[first.move])
        jokers.append(costs[thrown])
        firsts += first.move == thrown
    said, real, joker = fmean(stated), fmean(worst), fmean(jokers)
    print(f"The thrown joker costs {joker:.1%}, and comes first in {firsts} games.")
    print(f"The move called worst costs {real:.1%}: {real / joker:.2f} of that.")
    print(f"Its stated cost is {said:.1%}: {said / real:.2f} of the real one.")
    for agent in ("random", "greedy", "expert", "champion"):
        seconds = max(seconds_for_a_seat(agent, arguments.seed + game) for game in range(3))
        print(f"One seat of {agent}'s takes {seconds:.1f} s, in the slowest of three games.")


if __name__ == "__main__":
    main()
