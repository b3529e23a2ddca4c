"""The global random generators, which users' agents and networks often draw from."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def generators_kept(seed: int | None = None) -> Iterator[None]:
    """Put those of Python, NumPy and torch's CPU back afterwards. With a seed, seed them first."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    torch = getattr(sys.modules.get("torch"), "default_generator", None)
    torch_state = None if torch is None else torch.get_state()
    if seed is not None:
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        if torch is not None:
            torch.manual_seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
        if torch is not None:
            torch.set_state(torch_state)
