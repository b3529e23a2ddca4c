"""A finished game's review, worked out piece by piece so that the page can show its progress."""

import threading
import time

from tenpennies_env.evaluation.move_costs import Decision, Review, judged
from tenpennies_env.records.game_record import GameRecord

_SECONDS_AT_A_TIME = 0.25


class ReviewJob:
    def __init__(self, record: GameRecord, seat: int) -> None:
        self._coming, self._moves = judged(record, [seat]), len(record.moves)
        self._decisions: list[Decision] = []
        self._lock = threading.Lock()

    def advance(self) -> float:
        """Work for a moment, and return the share that is done."""
        with self._lock:
            until = time.monotonic() + _SECONDS_AT_A_TIME
            for decision in self._coming:
                self._decisions.append(decision)
                if time.monotonic() > until:
                    return decision.move / self._moves
        return 1.0

    def result(self) -> Review:
        while self.advance() < 1:
            pass
        return Review(tuple(self._decisions))
