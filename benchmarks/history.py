"""Histories and views. It uses public names only, so that release 2 can run it too."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, cast

import tenpennies_env as tp
from benchmarks.engine import batch_loop
from benchmarks.timing import Burst

BATCH, EARLY, LATE = "random batch", "view().array(64)", "the same, after move 5,000"


def view_loop(moves: int, first_move: int) -> Burst:
    """Only the views are timed, one after each move of a game that never runs out of cards."""

    def look() -> tuple[int, float]:
        env, agent = tp.env(players=2, reshuffles=30, decks=4), tp.load_agent("random", seed=0)
        env.reset(seed=0)
        seconds = 0.0
        for move in range(first_move + moves):
            obs = env.observe(env.agent_selection)
            obs["action_mask"][tp.action_id("buy") : tp.action_id("discard 2C")] = 0
            env.step(agent.act(obs))
            if move >= first_move - 2:  # each seat's first view catches up with the game
                start = time.perf_counter()
                for seat in env.agents if move < first_move else [env.agent_selection]:
                    env.view(seat).array(64)
                seconds += (time.perf_counter() - start) * (move >= first_move)
        return moves, seconds

    return look


def loops(steps: int) -> dict[str, Burst]:
    return {
        BATCH: batch_loop("random", steps),
        EARLY: view_loop(steps, 2),
        LATE: view_loop(steps, 5000),
    }


@contextmanager
def loops_of(code: Path, steps: int) -> Iterator[dict[str, Burst]]:
    """The same loops in a process with other code, which waits for its turns."""
    path = os.pathsep.join([str(code), str(Path(__file__).parents[1])])
    with subprocess.Popen(
        [sys.executable, "-P", __file__, str(steps)],
        env=os.environ | {"PYTHONPATH": path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as other:

        def ask(name: str) -> tuple[int, float]:
            print(name, file=other.stdin, flush=True)
            count, seconds = cast(IO[str], other.stdout).readline().split()
            return int(count), float(seconds)

        yield {name: partial(ask, name) for name in (BATCH, EARLY, LATE)}


if __name__ == "__main__":
    own = loops(int(sys.argv[1]))
    for line in sys.stdin:
        print(*own[line.strip()](), flush=True)
