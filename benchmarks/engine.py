"""Ten Pennies under random play, with an observation and a mask for each decision."""

import multiprocessing
import random
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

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


def random_script(tables: int, players: int, steps: int) -> np.ndarray:
    """Random legal actions for the batch of seed 0, `[steps, tables]`."""
    batch, agent = tp.BatchEnv(tables, players, seed=0), tp.load_agent("random", seed=0)
    step = batch.reset()
    script = np.empty((steps, tables), np.int16)
    for actions in script:
        actions[:] = agent.act_batch(step.observation, step.action_mask)
        step = batch.step(actions)
    return script


def batch_steps(
    script: np.ndarray, players: int, *, threads: int = 1, reuse_arrays: bool = False
) -> Burst:
    """Replay a script, so that only `step` is timed. Deals and restarts are part of it."""
    batch = tp.BatchEnv(script.shape[1], players, threads=threads, reuse_arrays=reuse_arrays)

    def burst() -> tuple[int, float]:
        step = batch.reset(seed=0)
        start = time.perf_counter()
        for actions in script:
            # Holding the last step while the next is made, as a user's loop does.
            step = batch.step(actions)
        return len(script) * len(step.seat), time.perf_counter() - start

    return burst


def _replay(script: np.ndarray, players: int) -> tuple[int, float]:
    return batch_steps(script, players)()


def two_processes(script: np.ndarray, players: int) -> Burst:
    """The limit for two threads: two processes with half of the tables each, which never wait."""
    half = script[:, : script.shape[1] // 2].copy()
    pools = [ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) for _ in range(2)]

    def burst() -> tuple[int, float]:
        runs = [pool.submit(_replay, half, players) for pool in pools]
        return 2 * half.size, max(run.result()[1] for run in runs)

    return burst


def threads_agree(script: np.ndarray, players: int) -> bool:
    batches = [tp.BatchEnv(script.shape[1], players, seed=0, threads=count) for count in (1, 2)]
    for batch in batches:
        batch.reset()
    return all(
        np.array_equal(one, two)
        for actions in script
        for one, two in zip(*(batch.step(actions) for batch in batches), strict=True)
    )


def writing_alone(tables: int, steps: int) -> Burst:
    """The batch's limit: only filling as many bytes as its observations and masks have."""
    step = tp.BatchEnv(tables, 2, seed=0).reset()

    def fill() -> int:
        for _ in range(steps):
            step.observation.fill(1)
            step.action_mask.fill(1)
        return steps * tables

    return timed(fill)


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
