"""Features as bytes, a quarter the size of floats."""

from typing import Any, TypeAlias

import numpy as np

from tenpennies_env.core.runtime.compiling import inlined

# This many steps make 1.0.
ONE = 32

# A NumPy record of a type from `figures`, or an array of them.
NamedFigures: TypeAlias = Any


def figures(names: str) -> np.dtype[np.void]:
    """A byte for each name, in order. `round:7` is a run of seven."""
    parts = (word.partition(":") for word in names.split())
    return np.dtype([(name, np.int8, (int(size),) if size else ()) for name, _, size in parts])


@inlined
def fixed(value: float) -> int:
    return max(-127, min(127, int(value * ONE)))


@inlined
def flag(holds: bool) -> int:
    return ONE if holds else 0
