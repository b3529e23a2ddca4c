"""Measure speed beside the peers, and print each figure as a ratio from this one run."""

import argparse
from functools import partial
from pathlib import Path

from benchmarks import engine, peers, training
from benchmarks.plot import plot_rates
from benchmarks.timing import median_rates
from tenpennies_env.files import writable_path
from tenpennies_env.training.compute.hardware import count_threads


def show(measure: str, result: str) -> None:
    print(f"{measure:<58}{result}", flush=True)


def measure_engine(quick: bool, plot: Path | None) -> None:
    games, steps, repeats = (2, 10, 1) if quick else (20, 600, 7)
    loops = {
        "tp.env, random": engine.aec_loop(3 * games),
        "tp.env, champion": engine.aec_loop_of_agents("champion", games),
        "BatchEnv, random": engine.batch_loop("random", steps),
        "BatchEnv, champion": engine.batch_loop("champion", steps // 5),
    }
    variants = {
        "with 8 players": engine.batch_loop("random", steps, players=8),
        "with 10,240 tables": engine.batch_loop("random", steps // 5, tables=10_240),
        "with those and two threads": engine.batch_loop("random", steps // 5, 10_240, threads=2),
        "with history=64": engine.batch_loop("random", steps, history=64),
    }
    others = {
        "RLCard": peers.rlcard_gin(games),
        "OpenSpiel, lists": peers.openspiel(3 * games, into_buffer=False),
        "OpenSpiel, buffer": peers.openspiel(3 * games, into_buffer=True),
    }
    rate = median_rates(others | loops | variants, repeats)
    print("Decisions a second in whole loops. The peers play gin rummy, another game, at random.\n")
    openspiel = max(rate["OpenSpiel, lists"], rate["OpenSpiel, buffer"])
    for name, value in rate.items():
        show(name, f"{value:12,.0f}  {value / openspiel:6.1f}x OpenSpiel")
    print()
    worlds = median_rates(engine.world_sampling(2 * games), repeats)
    for name, value in worlds.items():
        show(
            name, f"{1e6 / value:6.1f} us a world, {value / worlds['sample_world']:.0f}x the speed"
        )
    ours, imports = engine.startup_seconds(repeats)
    show("first step / importing numba and pettingzoo", f"{ours / imports:.2f}x ({ours:.2f} s)")
    if plot:
        theirs = {"RLCard gin rummy": rate["RLCard"], "OpenSpiel gin rummy": openspiel}
        plot_rates(theirs, {name: rate[name] for name in loops}, plot)


def measure_training(cores: int, quick: bool) -> None:
    updates = 1 if quick else 12
    timed = partial(training.timed_run, updates)
    here = {f"workers={cores}": partial(timed, workers=cores)}
    apart = {
        f"torchrun with {cores} processes": partial(training.under_torchrun, updates, cores),
        f"{cores} runs side by side, together": partial(training.side_by_side, updates, cores),
    }
    shaped = {"one core, with a simple shape_reward": partial(timed, shaped=True)}
    print("\nTraining steps a second, with the default settings.\n")
    # Runs in this process start at once, so they can take many turns, which evens out any drift.
    for ways, turns in [(here, 1)] if quick else [(here | shaped, 11), (apart, 3)]:
        # A run leaves out its own first updates.
        rate = median_rates({"one core": timed} | ways, turns, warm_up=False)
        for name, value in rate.items():
            show(name, f"{value:12,.0f}  {value / rate['one core']:6.2f}x one core")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that it works")
    parser.add_argument("--only", choices=("engine", "start", "cores"), help="run one part")
    parser.add_argument("--plot", type=writable_path, metavar="FILE.png", help="draw the rates")
    parser.add_argument("--cores", type=int, default=count_threads("auto"), help="to train on")
    arguments = parser.parse_args()
    if arguments.only in (None, "engine"):
        measure_engine(arguments.quick, arguments.plot)
    if arguments.only in (None, "start") and not arguments.quick:
        show("the README's example, from a cold cache", f"{engine.cold_seconds():.0f} s")
    if arguments.only in (None, "cores"):
        measure_training(arguments.cores, arguments.quick)


if __name__ == "__main__":
    main()
