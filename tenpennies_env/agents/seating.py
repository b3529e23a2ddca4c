"""The one place that decides which object sits in a seat.

An agent with `act_batch` keeps no memory of a game, so one object serves any number of seats. Any
other may remember what it has seen, so it never sits in two seats at once, even in two
environments.
"""

import functools
import itertools
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from tenpennies_env.agents.copying import copy_agent
from tenpennies_env.agents.protocol import Agent
from tenpennies_env.core.rules.options import MAX_PLAYERS
from tenpennies_env.files import file_digest

Named = TypeVar("Named")


@dataclass(frozen=True, eq=False)
class Entrant:
    """An agent, ready to be seated.

    Attributes:
        name: In results and errors.
        factory: What made it, if anything did.
        source: The model file or the module that it came from, if it was named.
    """

    name: str
    agent: Agent
    factory: Callable[[], Agent] | None = None
    source: Path | None = None
    _spares: list[Agent] = field(default_factory=list, init=False, repr=False)

    @property
    def remembers(self) -> bool:
        return not hasattr(self.agent, "act_batch")

    @functools.cached_property
    def version(self) -> str | None:
        """A digest of its source."""
        return None if self.source is None else file_digest(self.source)

    def objects(self) -> Iterator[Agent]:
        """The agent, and more from its factory: up to a table's worth, as one may be costly."""
        yield self.agent
        for index in range(MAX_PLAYERS - 1 if self.factory else 0):
            if self.factory and index == len(self._spares):
                self._spares.append(self.factory())
            yield self._spares[index]


class Seat:
    """An agent in one game. It has left when nothing refers to the seat any more."""

    def __init__(self, entrant: Entrant) -> None:
        """Take an object that is free. Failing that, its last seat plays on with a copy of it."""
        self.name, self.agent = entrant.name, entrant.agent
        if entrant.remembers:
            free = itertools.filterfalse(lambda agent: id(agent) in _SEAT_OF, entrant.objects())
            self.agent = next(free, entrant.agent)
            self._claim()

    def _claim(self) -> None:
        last = _SEAT_OF.get(id(self.agent))
        if last is not None:
            last.agent = copy_agent(self.agent, self.name, for_another_seat=True)
        _SEAT_OF[id(self.agent)] = self

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if not hasattr(self.agent, "act_batch"):
            _SEAT_OF.setdefault(id(self.agent), self)


_SEAT_OF: weakref.WeakValueDictionary[int, Seat] = weakref.WeakValueDictionary()


def sit_down(entrants: Sequence[Entrant]) -> list[Seat]:
    """A seat for each. An object that is named for several gets the first of them."""
    return [Seat(entrant) for entrant in reversed(entrants)][::-1]


def one_for_each_seat(named: Sequence[Named], seats: int) -> list[Named]:
    """One opponent for all the other seats, or one for each."""
    if len(named) not in (1, seats):
        raise ValueError(
            f"there are {len(named)} agents for {seats} other seat(s): name one for all of them, "
            f"or one for each, which takes {len(named) + 1} players"
        )
    return list(named) * (seats // len(named))
