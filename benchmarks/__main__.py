"""Measure speed beside the peers, and print each figure as a ratio from this one run."""

import argparse
from contextlib import ExitStack, nullcontext
from pathlib import Path
from statistics import fmean, median

from benchmarks import engine, history, learning, peers, workers
from benchmarks.cold_start import cold_seconds
from benchmarks.plot import plot_rates
from benchmarks.releases import code_of_release
from benchmarks.timing import median_rates
from tenpennies_env.files import writable_path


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


def measure_history(steps: int, repeats: int, beside_release_2: bool) -> None:
    ours, reading = history.loops(steps), "with history=64, read at every step"
    with ExitStack() as stack:
        theirs = {}
        if beside_release_2:
            code = stack.enter_context(code_of_release(2))
            theirs = stack.enter_context(history.loops_of(code, steps))
        bursts = {reading: engine.batch_loop("random", steps, history=64)}
        for name, burst in ours.items():
            bursts |= {name: burst} | ({f"release 2: {name}": theirs[name]} if theirs else {})
        rate = median_rates(bursts, repeats)
    print()
    show(f"{history.BATCH} {reading}", f"{rate[reading] / rate[history.BATCH]:.2f}x that without")
    for name in ours:
        ratio = f", {rate[name] / rate[f'release 2: {name}']:.2f}x release 2" if theirs else ""
        show(name, f"{1e6 / rate[name]:.3g} us each{ratio}")


def measure_cold_start(repeats: int) -> None:
    with code_of_release(2) as code:
        turns = [(cold_seconds(), cold_seconds(code)) for _ in range(repeats)]
    ours, theirs = map(median, zip(*turns, strict=True))
    print()
    show("the README's example, from a cold cache", f"{ours:.0f} s, {ours / theirs:.2f}x release 2")


def measure_learning(seconds: float, multiple: float, seeds: int, games: int) -> None:
    """The trainers take turns, because the speed of a shared machine drifts."""
    with learning.release_1() if multiple else nullcontext() as earlier:
        lengths = {learning.TODAY: seconds} | ({earlier: multiple * seconds} if earlier else {})
        by_seed = [
            [trainer.win_rate(length, seed, games) for trainer, length in lengths.items()]
            for seed in range(seeds)
        ]
    print()
    for (trainer, length), rates in zip(lengths.items(), zip(*by_seed, strict=True), strict=True):
        each = ", ".join(f"{rate:.1%}" for rate in rates)
        show(
            f"{trainer.name} after {length:.0f} s",
            f"wins {fmean(rates):.1%} against expert ({each})",
        )


def measure_workers(updates: int, repeats: int, scale: int) -> None:
    turns = [
        [workers.update_parts(updates, scale, count) for count in (1, 2)] for _ in range(repeats)
    ]
    one, two = (
        {part: median(turn[part] for turn in runs) for part in runs[0]}
        for runs in zip(*turns, strict=True)
    )
    rows = {"1 worker": one, "2 workers": two}
    for count in (8, 16):
        rows[f"{count} workers (an estimate)"] = workers.estimated_parts(
            updates, scale, count, two["exchange"]
        )
    print(
        f"\nMilliseconds of one update, with {scale} times the default tables, rollout and batch."
    )
    for name, parts in rows.items():
        times = ", ".join(f"{part} {spent:.0f}" for part, spent in parts.items())
        print(
            f"{name:<26}{sum(one.values()) / sum(parts.values()):4.2f}x the speed   {times}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that it works")
    parser.add_argument(
        "--only", choices=("engine", "history", "start", "workers", "learning"), help="run one part"
    )
    parser.add_argument("--plot", type=writable_path, metavar="FILE.png", help="draw the rates")
    parser.add_argument("--seeds", type=int, default=3, help="training runs for each trainer")
    parser.add_argument("--seconds", type=float, default=90, help="for today's trainer")
    parser.add_argument("--multiple", type=float, default=3, help="of that, for release 1's")
    arguments = parser.parse_args()
    if arguments.only in (None, "engine"):
        measure_engine(arguments.quick, arguments.plot)
    if arguments.only in (None, "history"):
        measure_history(*((10, 1, False) if arguments.quick else (600, 9, True)))
    if arguments.only in (None, "start") and not arguments.quick:
        measure_cold_start(3)
    if arguments.only in (None, "workers"):
        for sizes in [(1, 1, 1)] if arguments.quick else [(30, 3, 1), (6, 1, 4)]:
            measure_workers(*sizes)
    if arguments.only in (None, "learning"):
        full = (arguments.seconds, arguments.multiple, arguments.seeds, 4000)
        measure_learning(*((1, 0, 1, 20) if arguments.quick else full))


if __name__ == "__main__":
    main()
