"""The one rule for which object sits in a seat.

- An object with `act_batch` remembers nothing, and plays any number of seats.
- A class or a function makes an object for each seat. Without `reset`, a new one for each game.
- Any other object has one seat at a time. Where deals repeat, one without `reset` plays as a copy.
"""

import copy
import functools
import hashlib
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.errors import AGENT_FAILURES, describe_failure
from tenpennies_env.agents.protocol import Abilities, Agent, abilities_of
from tenpennies_env.agents.seats.seat import ONE_FOR_EACH_SEAT, Seat
from tenpennies_env.exceptions import BadValueError

Named = TypeVar("Named")


@dataclass(frozen=True, eq=False)
class Entrant:
    """An agent, ready to be seated.

    Attributes:
        name: In results and errors.
        agent: The object that was given, or the first that `factory` made.
        idle: Objects from `factory` that are in no seat, and fit for another game.
        reload: Loads it anew from its name alone, as another process must.
        is_from_command_line: No script can have changed it since it was loaded.
    """

    name: str
    agent: Agent
    factory: Callable[[], Agent] | None = None
    idle: list[Agent] = field(default_factory=list, repr=False)
    reload: Callable[[], "Entrant"] | None = None
    is_from_command_line: bool = False

    @functools.cached_property
    def abilities(self) -> Abilities:
        return abilities_of(self.agent)

    @property
    def remembers(self) -> bool:
        return self.abilities.remembers

    @property
    def history(self) -> int:
        return self.abilities.history

    @property
    def members(self) -> Sequence["Entrant"]:
        """The agents that make its decisions."""
        return [self]

    @functools.cached_property
    def version(self) -> str:
        """A checksum of a built-in agent's weights and settings. Empty for a user's own class."""
        if not isinstance(self.agent, BuiltInAgent):
            return ""
        digest = hashlib.sha256(type(self.agent).__name__.encode())
        for part in self.agent._what_decides():
            digest.update(np.asarray(part).tobytes())
        return digest.hexdigest()[:16]

    @property
    def play_may_change(self) -> bool:
        return isinstance(self.agent, BuiltInAgent) and self.agent.play_may_change

    def require_seats(self, count: int) -> None:
        """Refuse before any game begins, if it may be needed in more seats than it can fill."""
        if count > 1 and self.remembers and self.factory is None:
            raise BadValueError(
                f"agent {self.name!r} is one object, and would play {count:,} seats at once, so it "
                f"could carry cards from one to another. {ONE_FOR_EACH_SEAT}"
            )

    def sit(self, deals_repeat: bool = False) -> Seat:
        """Its seat for one game. Whoever takes it calls `leave` afterwards."""
        if not self.remembers:
            return self._seat_for_all
        agent = self.agent if self.factory is None else self._made(self.factory)
        seat = Seat(self.name, agent)
        # A factory may make agents of several kinds, so this asks the object that it has made.
        is_reusable = seat.abilities.has_reset
        if self.factory is None and deals_repeat and not is_reusable:
            seat.agent = self._copy()
        # Also beside a copy, as a plain copy may share memory with its original.
        seat.reserve(agent, return_to=self.idle if self.factory and is_reusable else None)
        return seat

    def with_own_generator(self) -> Self:
        """A built-in agent as a copy, so that seeding it leaves the caller's object alone."""
        if not self.abilities.is_built_in:
            return self
        twin = replace(self, agent=copy.copy(self.agent))
        vars(twin)["abilities"] = self.abilities
        return twin

    @functools.cached_property
    def _seat_for_all(self) -> Seat:
        seat = Seat(self.name, self.agent)
        seat.abilities = self.abilities
        return seat

    def _made(self, factory: Callable[[], Agent]) -> Agent:
        try:
            return self.idle.pop()
        except IndexError:
            made = factory()
        if made is self.agent and not self.abilities.has_reset:
            raise BadValueError(
                f"agent {self.name!r} has no `reset`, so each seat of each game needs a new "
                "object, but its function gave the same one again. Make a new one each time, as "
                "in `lambda: Bot(weights)`, or give it `reset(seed)`."
            )
        return made

    def _copy(self) -> Agent:
        try:
            twin = copy.deepcopy(self.agent)
        except AGENT_FAILURES as error:
            problem = describe_failure(error)
        else:
            if twin is not self.agent:
                return twin
            problem = "gave the same object"
        raise BadValueError(
            f"agent {self.name!r} has no `reset` of its own, so it plays each game of an "
            f"evaluation as a copy, but copying it {problem}. Give it `reset(seed)`, which "
            "clears its memory, or pass its class."
        )


def require_separate_objects(lineup: Sequence[Entrant], games_at_once: int = 1) -> None:
    """Refuse a table at which one object would be needed in two seats."""
    members = [member for entrant in lineup for member in entrant.members]
    for member in members:
        member.require_seats(games_at_once * sum(other.agent is member.agent for other in members))


def one_for_each_seat(named: Sequence[Named], seats: int) -> list[Named]:
    """One opponent for all the other seats, or one for each."""
    if len(named) not in (1, seats):
        raise BadValueError(
            f"there are {len(named)} agents for {seats} other seat(s): name one for all of them, "
            f"or one for each, which takes {len(named) + 1} players"
        )
    return list(named) * (seats // len(named))


def with_unique_names(entrants: Sequence[Entrant]) -> list[Entrant]:
    """Each under a name of its own: a second `Bot` is `Bot (2)`."""
    named: dict[str, Entrant] = {}
    for entrant in entrants:
        numbered = (f"{entrant.name} ({count})" for count in itertools.count(2))
        name = next(each for each in itertools.chain([entrant.name], numbered) if each not in named)
        named[name] = replace(entrant, name=name)
    return list(named.values())


def checksums_of(entrants: Iterable[Entrant]) -> dict[str, str] | None:
    """For a result: the name and the checksum of each whose name does not fix its play, if any."""
    return {each.name: each.version for each in entrants if each.play_may_change} or None
