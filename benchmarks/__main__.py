"""Measure speed beside the peers, and print each figure as a ratio from this one run."""

import argparse
from pathlib import Path

from benchmarks import engine, peers
from benchmarks.plot import plot_rates
from benchmarks.timing import median_rates
from tenpennies_env.core.rules.state import STATE
from tenpennies_env.files import writable_path

TABLES = 1024


def show(measure: str, result: str) -> None:
    print(f"{measure:<58}{result}", flush=True)


def measure_engine(quick: bool, plot: Path | None) -> None:
    # Each script is longer than a game, so every round and a restart are in it.
    games, steps, repeats = (2, 10, 1) if quick else (30, 800, 7)
    heads_up = engine.random_script(TABLES, 2, steps)
    eight = engine.random_script(TABLES, 8, 8 * steps)
    many = engine.random_script(10 * TABLES, 2, steps)
    rate = median_rates(
        {
            "RLCard": peers.rlcard_gin(games),
            "OpenSpiel, lists": peers.openspiel(3 * games, into_buffer=False),
            "OpenSpiel, buffer": peers.openspiel(3 * games, into_buffer=True),
            "tp.env": engine.aec_loop(3 * games),
            "BatchEnv": engine.batch_steps(heads_up, 2),
            "reused arrays": engine.batch_steps(heads_up, 2, reuse_arrays=True),
            "writing alone": engine.writing_alone(TABLES, steps),
            "8 players": engine.batch_steps(eight, 8),
            "two threads": engine.batch_steps(heads_up, 2, threads=2),
            "two processes": engine.two_processes(heads_up, 2),
            "10,240 tables": engine.batch_steps(many, 2),
            "10,240 tables, two threads": engine.batch_steps(many, 2, threads=2),
        },
        repeats,
    )
    print("Decisions a second under random play. The peers play gin rummy, another game.\n")
    for name, value in rate.items():
        show(name, f"{value:12,.0f}  {1e9 / value:9,.0f} ns each")
    print()
    rate["OpenSpiel"] = max(rate["OpenSpiel, lists"], rate["OpenSpiel, buffer"])
    for name, base in (
        ("tp.env", "OpenSpiel"),
        ("BatchEnv", "OpenSpiel"),
        ("reused arrays", "OpenSpiel"),
        ("BatchEnv", "writing alone"),
        ("8 players", "BatchEnv"),
        ("10,240 tables", "BatchEnv"),
        ("two threads", "BatchEnv"),
        ("two processes", "BatchEnv"),
        ("10,240 tables, two threads", "10,240 tables"),
    ):
        show(f"{name} / {base}", f"{rate[name] / rate[base]:.2f}x the speed")
    if not engine.threads_agree(heads_up, 2):
        raise SystemExit("two threads gave other results than one")
    show("two threads against one", "identical results")
    show("one table's game", f"{STATE.itemsize:,} bytes")
    ours, imports = engine.startup_seconds(repeats)
    show("first step / importing numba and pettingzoo", f"{ours / imports:.2f}x ({ours:.2f} s)")
    if plot:
        theirs = {f"{name} gin rummy": rate[name] for name in ("RLCard", "OpenSpiel")}
        plot_rates(theirs, {name: rate[name] for name in ("tp.env", "BatchEnv")}, plot)


def measure_learning(quick: bool) -> None:
    from benchmarks import learning

    games = 20 if quick else 2000
    # A first run compiles, or loads what is compiled.
    ours = learning.ours(1, games=2)
    if not quick:
        ours = learning.ours_to_target(games)
    stock = learning.stock(1 if quick else 5 * ours.seconds, games, n_steps=32 if quick else 2048)
    print()
    for name, run in (("tenpennies train", ours), ("stock MaskablePPO", stock)):
        speed = f"{run.steps / run.seconds:,.0f} steps a second"
        show(name, f"{speed}; wins {run.win_rate:.1%} against greedy after {run.seconds:.0f} s")
    ratio = ours.steps / ours.seconds / (stock.steps / stock.seconds)
    show("tenpennies train / stock MaskablePPO", f"{ratio:.1f}x the speed")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that it works")
    parser.add_argument("--only", choices=("engine", "learning"), help="run one half")
    parser.add_argument("--plot", type=writable_path, metavar="FILE.png", help="draw the rates")
    arguments = parser.parse_args()
    if arguments.only != "learning":
        measure_engine(arguments.quick, arguments.plot)
    if arguments.only != "engine":
        measure_learning(arguments.quick)


if __name__ == "__main__":
    main()
