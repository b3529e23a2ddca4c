"""Training's speed: on one core, on threads, under `torchrun`, and with runs side by side."""

import io
import json
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from stable_baselines3.common.callbacks import BaseCallback

import tenpennies_env as tp
from tenpennies_env.training import Settings, train
from tenpennies_env.training.ppo.reward_shaping import Step
from tenpennies_env.training.settings import DEFAULTS

# The first updates may compile, and the optimiser does more in its first steps.
UNTIMED_UPDATES = 4
_BUY = tp.action_id("buy")


class Stopwatch(BaseCallback):
    """Times whole updates, each with its rollout and with all that the run does in between."""

    def __init__(self) -> None:
        super().__init__()
        self._starts: list[tuple[int, float]] = []

    def _on_rollout_start(self) -> None:
        self._starts.append((self.model.num_timesteps, time.perf_counter()))

    def _on_step(self) -> bool:
        return True

    def reading(self) -> tuple[int, float]:
        """Steps and seconds."""
        (first_step, start), (last_step, end) = self._starts[UNTIMED_UPDATES], self._starts[-1]
        return last_step - first_step, end - start


def price_of_buying(step: Step) -> ArrayLike:
    step.rewards[np.arange(len(step.seat)), step.seat] -= 0.01 * (step.action == _BUY)
    return step.rewards


def timed_run(updates: int, *, shaped: bool = False, **settings: Any) -> tuple[int, float]:
    steps = (UNTIMED_UPDATES + updates + 1) * (DEFAULTS | settings)["rollout"]
    stopwatch, shape_reward = Stopwatch(), price_of_buying if shaped else None
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        train(
            Settings(steps=steps, **settings), folder, callback=stopwatch, shape_reward=shape_reward
        )
    return stopwatch.reading()


def under_torchrun(updates: int, processes: int, **settings: Any) -> tuple[int, float]:
    launch = ["torch.distributed.run", f"--nproc-per-node={processes}", "--master-addr=127.0.0.1"]
    return _readings([_started([*launch, "-m"], updates, settings)])[0]


def side_by_side(updates: int, runs: int) -> tuple[int, float]:
    """The steps of all of them, in the time that each took."""
    steps, seconds = zip(*_readings([_started([], updates, {}) for _ in range(runs)]), strict=True)
    return sum(steps), sum(seconds) / runs


def _started(launch: list[str], updates: int, settings: dict[str, Any]) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", *launch, __name__, json.dumps([updates, settings])]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def _readings(processes: list[subprocess.Popen[str]]) -> list[tuple[int, float]]:
    return [tuple(json.loads(each.communicate()[0].splitlines()[-1])) for each in processes]


if __name__ == "__main__":
    count, given = json.loads(sys.argv[1])
    print(json.dumps(timed_run(count, **given)) + "\n", end="", flush=True)
