"""Playing on after an illegal move, as `on_illegal="random"` asks."""

import numpy as np

from tenpennies_env.core.rules.state import Bytes


class StandIn:
    """Plays a random legal move in the place of an illegal one.

    Attributes:
        needed: `[tables, seats]`, how often it has.
    """

    def __init__(self, seed: int, tables: int, players: int) -> None:
        self._random = np.random.default_rng(seed)
        self.needed = np.zeros((tables, players), np.int32)

    def move(self, table: int, seat: int, mask: Bytes) -> int:
        self.needed[table, seat] += 1
        return int(self._random.choice(np.flatnonzero(mask)))
