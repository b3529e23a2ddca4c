"""What Stable-Baselines3's callbacks see of a rollout: their `locals`, and no stock buffer."""

import time
from typing import Any

import numpy as np
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer, MaskableRolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback

from tenpennies_env.core.rules.state import Floats, Integers
from tenpennies_env.core.tables import BatchStep
from tenpennies_env.envs.arena import EMPTY, LEARNER
from tenpennies_env.exceptions import BadValueError


class CallbackLocals:
    """Sums up an arena's steps, as several pass between two of a callback's."""

    def __init__(self, tables: int, seats: int) -> None:
        self._paid, self._decisions = np.zeros((2, tables, seats))
        self._actions, self._began = np.zeros(tables, np.int64), time.time()
        # A run finds its tables in mid-game, and half a game would spoil the statistics.
        self._is_whole = np.zeros(tables, np.bool_)
        self._rewards, self._dones = np.zeros_like(self._paid), np.zeros_like(self._is_whole)
        self._infos: list[dict[str, Any]] = [{} for _ in range(tables)]

    def note_decisions(self, tables: Integers, seats: Integers, actions: Integers) -> None:
        self._decisions[tables, seats] += 1
        self._actions[tables] = actions

    def note_step(self, now: BatchStep, paid: Floats, learned: Floats, seating: Integers) -> None:
        """An episode's statistics have what the game paid, as under a Monitor."""
        self._paid += paid
        self._rewards += learned
        self._dones |= now.done
        for table in now.done.nonzero()[0].tolist():
            seat = int((seating[table] == LEARNER).argmax())
            self._infos[table] = info = self._infos[table] | {
                "seat": seat,
                "scores": now.final_scores[table, seating[table] != EMPTY].tolist(),
            }
            if self._is_whole[table]:
                won, steps = float(self._paid[table, seat]), int(self._decisions[table, seat])
                info["episode"] = {"r": round(won, 6), "l": steps, "t": time.time() - self._began}
            self._paid[table], self._decisions[table], self._is_whole[table] = 0, 0, True

    def ended_games(self) -> list[dict[str, Any]]:
        return [self._infos[table] for table in self._dones.nonzero()[0]]

    def tell(self, callback: BaseCallback, **more: int) -> bool:
        """One step of the callback. False if it asks to stop."""
        arrays = {"rewards": self._rewards, "dones": self._dones, "actions": self._actions}
        shown = {name: array.copy() for name, array in arrays.items()}
        callback.update_locals({**shown, "infos": self._infos, **more})
        go_on = callback.on_step()
        for name in shown:
            if shown[name].tobytes() != arrays[name].tobytes():
                raise BadValueError(
                    f"a callback has changed locals[{name!r}], which would not be learned from: it "
                    "only sums up several moves of each table. Work on a copy, or to change the "
                    "rewards pass train(..., shape_reward=)."
                )
        self._rewards[:], self._dones[:] = 0, False
        self._infos = [{} if info else info for info in self._infos]
        return go_on


class LazyBuffer(MaskableRolloutBuffer):
    """The stock buffer, which holds nothing until a stock rollout begins by resetting it."""

    def reset(self) -> None:
        if "_is_made" in vars(self):
            super().reset()
        else:
            del self.pos, self.full
            self._is_made = True

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"rollout_buffer has no {name!r} in this trainer, whose tables have several learning "
            "seats and do not fit its [steps, envs]. A callback finds the rewards in its locals, "
            "shape_reward can change them, and a network's extra_loss gets the advantages, returns "
            "and values. MaskablePPO(RankPolicy, TableVecEnv(...)) has the stock buffer."
        )


class LazyDictBuffer(LazyBuffer, MaskableDictRolloutBuffer):  # type: ignore[misc]
    """The same, for observations with a history."""
