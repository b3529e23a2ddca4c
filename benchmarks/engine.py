"""Whole loops of Ten Pennies: each decision is observed, chosen and played."""

import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import tenpennies_env as tp
from benchmarks.timing import Burst, timed


def aec_loop(games: int) -> Burst:
    env = tp.env(players=2)
    env.reset(seed=0)
    uniform = random.Random(0).random

    def play() -> int:
        decisions = 0
        for _ in range(games):
            env.reset()
            for _ in env.agent_iter():
                obs, _, terminated, truncated, _ = env.last()
                if terminated or truncated or obs is None:
                    env.step(None)
                else:
                    legal = obs["action_mask"].nonzero()[0]
                    env.step(legal.item(int(uniform() * len(legal))))
                    decisions += 1
        return decisions

    return timed(play)


def aec_loop_of_agents(name: str, games: int) -> Burst:
    env, agent = tp.env(players=2), tp.load_agent(name, seed=0)
    env.reset(seed=0)

    def play() -> int:
        decisions = 0
        for _ in range(games):
            env.reset()
            for _ in env.agent_iter():
                obs, _, terminated, truncated, _ = env.last()
                env.step(None if terminated or truncated or obs is None else agent.act(obs))
                decisions += not terminated
        return decisions

    return timed(play)


def batch_loop(
    name: str, steps: int, tables: int = 1024, players: int = 2, threads: int = 1, **history: Any
) -> Burst:
    """An agent chooses, and the batch steps. Checks, deals and new arrays are all part of it."""
    batch, agent = (
        tp.BatchEnv(tables, players, seed=0, threads=threads, **history),
        tp.load_agent(name, seed=0),
    )
    latest = [batch.reset()]

    def play() -> int:
        step = latest.pop()
        for _ in range(steps):
            if history:
                batch.history()
            step = batch.step(agent.act_batch(step.observation, step.action_mask))
        latest.append(step)
        return steps * tables

    return timed(play)


def world_sampling(repeats: int) -> dict[str, Burst]:
    """Worlds a second, for the decisions of one heads-up game."""
    game, expert, seen = tp.Game(tp.Options(players=2), seed=0), tp.load_agent("expert"), []
    while not game.over:
        seen.append(game.observe())
        game.step(expert.act(seen[-1]))
    some = seen[:: max(1, len(seen) // repeats)]
    return {
        "sample_world": timed(lambda: len([tp.sample_world(obs, 0) for obs in some])),
        "sample_worlds": timed(lambda: sum(tp.sample_worlds(obs, 256, 0).tables for obs in some)),
        "sample_worlds, likely": timed(
            lambda: sum(tp.sample_worlds(obs, 256, 0, likely=True).tables for obs in some)
        ),
    }


def startup_seconds(repeats: int) -> tuple[float, float]:
    """From starting Python to the first step, and to importing numba and pettingzoo alone."""
    programs = (
        "import tenpennies_env as tp; e = tp.env(players=2); e.reset(seed=0); e.last(); e.step(2)",
        "import numba, pettingzoo",
    )

    def seconds(program: str) -> float:
        start = time.perf_counter()
        # _exit leaves out the interpreter's shutdown, which comes after the first step.
        subprocess.run([sys.executable, "-c", f"{program}; import os; os._exit(0)"], check=True)
        return time.perf_counter() - start

    runs = [[seconds(program) for program in programs] for _ in range(1 + repeats)]
    ours, imports = (statistics.median(column) for column in zip(*runs[1:], strict=True))
    return ours, imports


def cold_seconds() -> float:
    """From an empty cache of compiled code to the end of the README's example."""
    readme = (Path(__file__).parents[1] / "README.md").read_text("utf-8")
    example = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)[0]
    with tempfile.TemporaryDirectory() as empty:
        variables = os.environ | {"NUMBA_CACHE_DIR": empty}
        start = time.perf_counter()
        subprocess.check_output([sys.executable, "-c", example], cwd=empty, env=variables)
        return time.perf_counter() - start
