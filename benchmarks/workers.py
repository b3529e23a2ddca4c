"""Training on several cores: measured on this machine's, and estimated for more."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from tenpennies_env.training import Settings, train
from tenpennies_env.training.compute.worker_group import owners_of

# The first updates compile, and the optimiser does more in its first steps.
_UNTIMED = 4


class _Stopwatch(BaseCallback):
    """Seconds for each part of an update, in the leading process."""

    def __init__(self) -> None:
        super().__init__()
        self.seconds: Counter[str] = Counter()
        self.updates = -_UNTIMED

    def _on_training_start(self) -> None:
        model: Any = self.model
        optimizer = model.policy.optimizer
        model.collect_rollouts = self._timed("rollout", model.collect_rollouts)
        model.train = self._timed("update", model.train)
        model._group.step = self._timed("step", model._group.step)
        optimizer.step = self._timed("optimiser", optimizer.step)

    def _timed(self, part: str, work: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any) -> Any:
            start, result = time.perf_counter(), work(*arguments)
            self.seconds.update({part: (time.perf_counter() - start) * (self.updates >= 0)})
            self.updates += part == "update"
            return result

        return timed

    def _on_step(self) -> bool:
        return True


def update_parts(updates: int, workers: int = 1, share: int = 1) -> dict[str, float]:
    """Milliseconds of one update with the default settings, or with a share of their sizes."""
    tables, rollout, watch = Settings.tables // share, Settings.rollout // share, _Stopwatch()
    settings = Settings(
        steps=(_UNTIMED + updates) * rollout,
        tables=tables,
        rollout=rollout,
        batch=max(64, Settings.batch // share),
        workers=workers,
        teacher=None,
    )
    with tempfile.TemporaryDirectory() as folder:
        model = train(settings, folder, callback=watch)
    spent = {part: 1000 * seconds / updates for part, seconds in watch.seconds.items()}
    sizes = [each.numel() for each in model.policy.parameters()]
    # With so many workers, the optimiser takes as long as the process that has most to do.
    owners = owners_of(sizes, share)
    busiest = max(np.bincount(owners, sizes).max() / sum(sizes), 1 / share)
    return {
        "rollout": spent["rollout"],
        "gradients": spent["update"] - spent["step"],
        "optimiser": spent["optimiser"] * busiest,
        "exchange": spent["step"] - spent["optimiser"],
    }


def estimated_parts(updates: int, workers: int, exchange: float) -> dict[str, float]:
    """One worker's share, timed alone. Keeping in step takes a round for each doubling."""
    return update_parts(updates, share=workers) | {"exchange": exchange * np.log2(workers)}
