"""Time to win 65% against `expert`: today's trainer beside release 1's, each on one core."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import tenpennies_env as tp
from benchmarks.releases import code_of_release

_TASK = "--opponents expert --teacher expert --late-starts 0.35 --games 0"
_QUICK_UPDATES = (
    "--tables 256 --rollout 8192 --entropy 0.015 --final-entropy 0.002 --no-critic-sees-hands"
)


class Trainer(NamedTuple):
    name: str
    flags: str
    code: Path | None = None

    def win_rate(self, seconds: float, seed: int, games: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            words = f"train {_TASK} {self.flags} --minutes {seconds / 60} --seed {seed} --out run"
            subprocess.run(
                [sys.executable, "-m", "tenpennies_env", *words.split()],
                cwd=folder,
                env=os.environ | ({"PYTHONPATH": str(self.code)} if self.code else {}),
                capture_output=True,
                check=True,
            )
            run = Path(folder, "run")
            return tp.evaluate(run, "expert", games=games, seed=2026, workers=1).win_rate


TODAY = Trainer("today's trainer", _QUICK_UPDATES)


@contextmanager
def release_1() -> Iterator[Trainer]:
    """With the best settings that were found for it."""
    with code_of_release(1) as folder:
        flags = f"{_QUICK_UPDATES} --batch 512 --rank-width 64 --table-width 128 --gae-lambda 0.85"
        yield Trainer("release 1's trainer", flags, folder)
