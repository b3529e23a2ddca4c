"""Training on several cores: measured on this machine's, and estimated for more."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np

from tenpennies_env.training import Settings, Soap, train
from tenpennies_env.training.compute.process_group import ProcessGroup
from tenpennies_env.training.compute.worker_group import WorkerGroup, owners_of
from tenpennies_env.training.ppo.learner import Learner

# The first updates compile, and the optimiser does more in its first steps.
_UNTIMED = 4


_PARTS = (
    ("rollout", Learner, "collect_rollouts"),
    ("update", Learner, "train"),
    ("step", ProcessGroup, "step"),
    ("step", WorkerGroup, "step"),
    ("optimiser", Soap, "step"),
)


@contextmanager
def _stopwatch() -> Iterator[Counter[str]]:
    """Seconds for each part in the leading process. A callback would add messages to workers."""
    seconds: Counter[str] = Counter()
    updates = 0

    def timed(part: str, work: Callable[..., Any]) -> Callable[..., Any]:
        def timed_work(*arguments: Any) -> Any:
            nonlocal updates
            start, result = time.perf_counter(), work(*arguments)
            seconds.update({part: (time.perf_counter() - start) * (updates >= _UNTIMED)})
            updates += part == "update"
            return result

        return timed_work

    with ExitStack() as stack:
        for part, owner, name in _PARTS:
            stack.enter_context(patch.object(owner, name, timed(part, getattr(owner, name))))
        yield seconds


def update_parts(updates: int, scale: int, workers: int = 1, share: int = 1) -> dict[str, float]:
    """Milliseconds of one update with `scale` times the default sizes, or with a share of that."""
    tables, rollout = scale * Settings.tables // share, scale * Settings.rollout // share
    settings = Settings(
        steps=(_UNTIMED + updates) * rollout,
        tables=tables,
        rollout=rollout,
        batch=max(64, scale * Settings.batch // share),
        workers=workers,
        teacher=None,
    )
    with tempfile.TemporaryDirectory() as folder, _stopwatch() as timed:
        model = train(settings, folder)
    spent = {part: 1000 * seconds / updates for part, seconds in timed.items()}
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


def estimated_parts(updates: int, scale: int, workers: int, exchange: float) -> dict[str, float]:
    """One worker's share, timed alone. Keeping in step takes a round for each doubling."""
    return update_parts(updates, scale, share=workers) | {"exchange": exchange * np.log2(workers)}
