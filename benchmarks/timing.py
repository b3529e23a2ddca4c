"""Timing several contenders fairly on a machine whose speed drifts."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import TypeAlias

# Does a short burst of work, and returns how many decisions it made in how many seconds.
Burst: TypeAlias = Callable[[], tuple[int, float]]


def timed(work: Callable[[], int]) -> Burst:
    """A burst in which all of the work counts."""

    def burst() -> tuple[int, float]:
        start = time.perf_counter()
        decisions = work()
        return decisions, time.perf_counter() - start

    return burst


def median_rates(
    bursts: Mapping[str, Burst], repeats: int, warm_up: bool = True
) -> dict[str, float]:
    """Decisions a second. The contenders take turns, after one that only warms them up."""
    rates: dict[str, list[float]] = {name: [] for name in bursts}
    for _ in range(warm_up + repeats):
        for name, burst in bursts.items():
            decisions, seconds = burst()
            rates[name].append(decisions / seconds)
    return {name: statistics.median(values[warm_up:]) for name, values in rates.items()}
