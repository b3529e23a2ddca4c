"""Every seed of an evaluation follows from the one that the user gave."""

import hashlib
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from tenpennies_env.core.streams import seed_keys


def deal_seeds(seed: int, deals: int) -> list[int]:
    """A seed for `env.reset` for each deal. More deals only add to the list."""
    # 48 bits stay exact in JavaScript and in a spreadsheet.
    seeds: list[int] = (seed_keys(seed, deals) >> np.uint64(16)).tolist()
    return seeds


def agent_seed(deal_seed: int, seat: int) -> int:
    """A seed that any library accepts, and that does not give the deal away."""
    digest = hashlib.shake_128(f"agent {deal_seed} {seat}".encode()).digest(4)
    return int.from_bytes(digest, "little") >> 1


@contextmanager
def global_generators_seeded(deal_seed: int) -> Iterator[None]:
    """Seed the generators that users' agents often draw from, and put them back afterwards."""
    seed = agent_seed(deal_seed, -1)
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    torch = getattr(sys.modules.get("torch"), "default_generator", None)
    if torch is not None:
        torch_state = torch.get_state()
        torch.manual_seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
        if torch is not None:
            torch.set_state(torch_state)
