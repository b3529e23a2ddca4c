"""Every seed of an evaluation follows from the one that the user gave."""

import hashlib

import numpy as np

from tenpennies_env.core.rules.streams import seed_keys

# For `agent_seed`, in the place of a seat.
GLOBAL_GENERATORS, STAND_IN = -1, -2


def deal_seeds(seed: int, deals: int) -> list[int]:
    """A seed for `env.reset` for each deal. More deals only add to the list."""
    # 48 bits stay exact in JavaScript and in a spreadsheet.
    seeds: list[int] = (seed_keys(seed, deals) >> np.uint64(16)).tolist()
    return seeds


def agent_seed(deal_seed: int, seat: int) -> int:
    """A seed that any library accepts, and that does not give the deal away."""
    digest = hashlib.shake_128(f"agent {deal_seed} {seat}".encode()).digest(4)
    return int.from_bytes(digest, "little") >> 1
