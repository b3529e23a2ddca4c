"""What Stable-Baselines3's callbacks are told of the tables at each of their steps."""

import time
from typing import Any

import numpy as np

from tenpennies_env.core.rules.state import Floats, Integers
from tenpennies_env.core.tables import BatchStep
from tenpennies_env.envs.arena import EMPTY, LEARNER


class CallbackLocals:
    """Sums up an arena's steps, as several pass between two of a callback's."""

    def __init__(self, tables: int, seats: int) -> None:
        self._paid, self._decisions = np.zeros((2, tables, seats))
        self._actions, self._began = np.zeros(tables, np.int64), time.time()
        # A run finds its tables in mid-game, and half a game would spoil the statistics.
        self._is_whole = np.zeros(tables, np.bool_)
        self._clear()

    def note_decisions(self, tables: Integers, seats: Integers, actions: Integers) -> None:
        self._decisions[tables, seats] += 1
        self._actions[tables] = actions

    def note_step(self, now: BatchStep, rewards: Floats, seating: Integers) -> None:
        self._paid += rewards
        self._rewards += rewards
        self._dones |= now.done
        for table in now.done.nonzero()[0].tolist():
            seat = int((seating[table] == LEARNER).argmax())
            info = self._infos[table]
            info |= {
                "seat": seat,
                "scores": now.final_scores[table, seating[table] != EMPTY].tolist(),
            }
            if self._is_whole[table]:
                paid, steps = float(self._paid[table, seat]), int(self._decisions[table, seat])
                info["episode"] = {"r": round(paid, 6), "l": steps, "t": time.time() - self._began}
            self._paid[table], self._decisions[table], self._is_whole[table] = 0, 0, True

    def take(self) -> dict[str, Any]:
        news = {"rewards": self._rewards, "dones": self._dones, "infos": self._infos}
        self._clear()
        return news | {"actions": self._actions.copy()}

    def _clear(self) -> None:
        self._rewards, self._dones = np.zeros_like(self._paid), np.zeros_like(self._is_whole)
        self._infos: list[dict[str, Any]] = [{} for _ in range(len(self._paid))]
