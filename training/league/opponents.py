"""Whom the learner meets: itself, its past checkpoints and fixed agents, and how it fares."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from tenpennies_env.agents.by_name.names import MODEL_FILE, PAST, SELF, checked_weights
from tenpennies_env.agents.by_name.resolver import Opponents, as_given, resolve
from tenpennies_env.agents.network.storage import StoredModel
from tenpennies_env.agents.protocol import Agent
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.core.rules.state import Integers
from tenpennies_env.envs.arena import EMPTY, LEARNER, Arena, Pool
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.training.plan import Plan
from tenpennies_env.training.settings import Settings, checked_values, table_options
from tenpennies_env.training.vec_env import ArenaVecEnv

# How far one game moves the estimate of the learner's chance against a checkpoint.
_GAME_WEIGHT = 0.005


class League(Pool):
    """Every entrant gets a new number, so that one who is replaced can finish their games.

    Attributes:
        past: The checkpoints.
        past_beaten: For each, the learner's recent chance of finishing ahead of it.
        kinds: By a seating's numbers, who the critic is told that it is. The fixed opponents
            count from 0 in their order, and then the places of the checkpoints.
    """

    def __init__(
        self,
        settings: Settings,
        load: Callable[[str], Entrant],
        as_agent: Callable[[StoredModel, int], Agent],
    ) -> None:
        super().__init__([])
        self._as_agent, self._past_size = as_agent, settings.past_size
        self._rounds = min(len(options.rounds) for options in table_options(vars(settings)))
        self.past: list[StoredModel] = []
        self.past_beaten: list[float] = []
        self._past_numbers: list[int] = []
        self._numbers: dict[Hashable, int] = {}
        self._kind_of: dict[Hashable, int] = {}
        self.kinds = np.array([EMPTY, LEARNER])  # which index themselves, from the end
        self._results: defaultdict[str, list[float]] = defaultdict(list)
        self._scores: list[int] = []
        self.draw_from(settings.opponents, load, lambda _: None)

    def draw_from(
        self,
        opponents: Opponents,
        load: Callable[[str], Entrant],
        admit: Callable[[list[Entrant]], None],
    ) -> list[str]:
        """Draw from these from now on, once `admit` has seen the new ones. Returns their names.

        The name of one that is an object is in angle brackets.
        """
        sources: Any = opponents
        if isinstance(opponents, str) or not isinstance(opponents, Sequence | Mapping):
            sources = [opponents]
        if not sources:
            raise BadValueError("the list of opponents is empty")
        chances = checked_weights(opponents) if isinstance(opponents, Mapping) else None
        # A refusal must leave the numbers as they were, or a second try would pass as admitted.
        known, numbers = set(self.entrants), dict(self._numbers)
        entries, names = zip(*(self._entry(each, load, numbers) for each in sources), strict=True)
        admit([entrant for number, entrant in self.entrants.items() if number not in known])
        self._entries, self._chances, self._numbers = entries, chances, numbers
        return list(names)

    def _entry(
        self, source: Any, load: Callable[[str], Entrant], numbers: dict[Hashable, int]
    ) -> tuple[int | str, str]:
        """An entrant's number, or SELF or PAST, and its name. A new one is added to `numbers`."""
        if not isinstance(source, str | os.PathLike):
            # The entrant keeps the object alive, so no other can have its id.
            if id(source) not in numbers:
                entrant = resolve(source)
                numbers[id(source)] = self._add(entrant, entrant.name)
            number = numbers[id(source)]
            return number, f"<{self.entrants[number].name}>"
        (name,) = checked_values({"opponents": source})["opponents"]
        if name in (SELF, PAST):
            return name, name
        # A curriculum may name the same agent at every step, or a file that it has written anew.
        files = [file for file in (Path(name), Path(name, MODEL_FILE)) if os.path.isfile(file)]
        key = (name, *(file.stat().st_mtime_ns for file in files))
        if key not in numbers:
            numbers[key] = self._add(load(name), name)
        return numbers[key], name

    def replace(
        self, entrants: Sequence[Entrant], seating: Integers, chances: Sequence[float] | None = None
    ) -> range:
        """`draw_from` has given these the latest numbers."""
        count = len(self.kinds) - 2
        return range(count - len(entrants), count)

    def _add(self, entrant: Entrant, kind: Hashable) -> int:
        number = len(self.kinds) - 2
        self.kinds = np.insert(self.kinds, -2, self._kind_of.setdefault(kind, len(self._kind_of)))
        self.entrants[number] = entrant
        return number

    def dismiss(self, seating: Integers) -> None:
        """Forget those who are no longer drawn, and have finished their last game."""
        staying = {*self._entries, *self._past_numbers, *np.unique(seating).tolist()}
        for number in self.entrants.keys() - staying:
            del self.entrants[number]
        self._numbers = {key: number for key, number in self._numbers.items() if number in staying}

    def draw(self, random: np.random.Generator, seats: int) -> Integers:
        picks = random.choice(len(self._entries), seats, p=self._chances)
        return np.array([self._seat(self._entries[pick], random) for pick in picks])

    def _seat(self, entry: int | str, random: np.random.Generator) -> int:
        if isinstance(entry, int):
            return entry
        if entry == SELF or not self.past:
            return LEARNER
        # Checkpoints that the learner loses to come up more often.
        weights = (1.01 - np.array(self.past_beaten)) ** 2
        return self._past_numbers[random.choice(len(weights), p=weights / weights.sum())]

    def report(self, seating: Integers, scores: Integers, rounds: int) -> None:
        if rounds < self._rounds:
            return  # a late start says little about whole games
        own = scores[seating == LEARNER]
        self._scores += own.tolist()
        for seat in np.flatnonzero(seating >= 0):
            ahead = float(np.sign(scores[seat] - own).mean() + 1) / 2
            self._results[self.entrants[seating[seat]].name].append(ahead)
            if seating[seat] in self._past_numbers:
                slot = self._past_numbers.index(seating[seat])
                self.past_beaten[slot] += _GAME_WEIGHT * (ahead - self.past_beaten[slot])

    @property
    def meets_its_past(self) -> bool:
        return PAST in self._entries

    def remember(self, model: StoredModel, seed: int, beaten: float = 0.5) -> None:
        """Add a checkpoint. In a full league it replaces the one that is beaten most."""
        slot = len(self.past)
        if slot == self._past_size:
            slot = int(np.argmax(self.past_beaten))
        number = self._add(Entrant(PAST, self._as_agent(model, seed)), slot)
        self.past[slot : slot + 1] = [model]
        self.past_beaten[slot : slot + 1] = [beaten]
        self._past_numbers[slot : slot + 1] = [number]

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


class LeagueVecEnv(ArenaVecEnv):
    """A run's tables, as its callbacks see them. The run notes the opponents that they set."""

    def __init__(self, arena: Arena, seed: int, plan: Plan) -> None:
        super().__init__(arena, seed, history=plan.architecture.history)
        self._opponents, self._load, self._run = plan.settings.opponents, plan.load_agent, plan.run
        if plan.run.later_opponents:
            self.set_opponents(plan.run.later_opponents)

    @property
    def seating(self) -> Integers:
        return self._arena.seating

    def set_opponents(self, opponents: Opponents) -> None:
        """From each table's next game. They may include 'self' and 'past'."""
        league = cast(League, self._arena.pool)
        names = league.draw_from(opponents, self._load, self._arena.replace_opponents)
        self._opponents, self._run.later_opponents = as_given(opponents), names
        if isinstance(opponents, Mapping):
            weights = map(float, opponents.values())
            self._run.later_opponents = dict(zip(names, weights, strict=True))
