"""Whom the learner meets: itself, its past checkpoints and fixed agents, and how it fares."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tenpennies_env.agents.by_name.names import PAST, SELF
from tenpennies_env.agents.network.storage import StoredModel
from tenpennies_env.agents.protocol import Agent
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.core.rules.state import Integers
from tenpennies_env.envs.arena import LEARNER, Pool
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.training.settings import Settings

# How far one game moves the estimate of the learner's chance against a checkpoint.
_GAME_WEIGHT = 0.005


class League(Pool):
    """`entrants` holds the fixed opponents, and then the past checkpoints.

    Attributes:
        past: The checkpoints.
        past_beaten: For each, the learner's recent chance of finishing ahead of it.
    """

    def __init__(
        self,
        settings: Settings,
        load: Callable[[str], Entrant],
        as_agent: Callable[[StoredModel, int], Agent],
    ) -> None:
        self._entries = list(settings.opponents)
        self._fixed = [name for name in dict.fromkeys(self._entries) if name not in (SELF, PAST)]
        super().__init__([load(name) for name in self._fixed])
        self._as_agent, self._past_size = as_agent, settings.past_size
        self._rounds = min(len(options.rounds) for options in settings._table_options())
        self.past: list[StoredModel] = []
        self.past_beaten: list[float] = []
        self._results: defaultdict[str, list[float]] = defaultdict(list)
        self._scores: list[int] = []

    def replace(self, entrants: Sequence[Entrant], seating: Integers) -> range:
        raise BadValueError(
            "a run's opponents are part of its settings, and cannot be replaced: name 'self' and "
            "'past' among them for self-play, or give the model a TableVecEnv with set_env"
        )

    def draw(self, random: np.random.Generator, seats: int) -> Integers:
        entries = [self._entries[pick] for pick in random.integers(len(self._entries), size=seats)]
        return np.array([self._seat(entry, random) for entry in entries])

    def _seat(self, entry: str, random: np.random.Generator) -> int:
        if entry == SELF or (entry == PAST and not self.past):
            return LEARNER
        if entry != PAST:
            return self._fixed.index(entry)
        # Checkpoints that the learner loses to come up more often.
        weights = (1.01 - np.array(self.past_beaten)) ** 2
        return len(self._fixed) + int(random.choice(len(weights), p=weights / weights.sum()))

    def report(self, seating: Integers, scores: Integers, rounds: int) -> None:
        if rounds < self._rounds:
            return  # a late start says little about whole games
        own = scores[seating == LEARNER]
        self._scores += own.tolist()
        for seat in np.flatnonzero(seating >= 0):
            ahead = float(np.sign(scores[seat] - own).mean() + 1) / 2
            slot = seating[seat] - len(self._fixed)
            self._results[self.entrants[seating[seat]].name].append(ahead)
            if slot >= 0:
                self.past_beaten[slot] += _GAME_WEIGHT * (ahead - self.past_beaten[slot])

    def remember(self, model: StoredModel, seed: int, beaten: float = 0.5) -> None:
        """Add a checkpoint. In a full league it replaces the one that is beaten most."""
        if PAST not in self._entries:
            return
        slot = len(self.past)
        if slot == self._past_size:
            slot = int(np.argmax(self.past_beaten))
        self.past[slot : slot + 1] = [model]
        self.past_beaten[slot : slot + 1] = [beaten]
        self.entrants[len(self._fixed) + slot] = Entrant(PAST, self._as_agent(model, seed))

    @property
    def games_unreported(self) -> int:
        return len(self._scores)

    def take_results(self) -> dict[str, Any]:
        """The learner's results in the games that have ended since the last call."""
        results = {
            "mean_score": float(np.mean(self._scores)),
            "ahead_of": {name: float(np.mean(games)) for name, games in self._results.items()},
        }
        self._scores.clear()
        self._results.clear()
        return results
