"""The one place that decides which object sits in a seat.

An agent with `act_batch` keeps no memory of a game, so one object serves any number of seats. Any
other may remember what it has seen, so it never sits in two seats at once, even in two
environments.
"""

import functools
import hashlib
import itertools
import math
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.copying import copies_share_only_weights, copy_for_another_seat
from tenpennies_env.agents.protocol import Agent, history_of, remembers, runs_users_code
from tenpennies_env.core.rules.options import MAX_PLAYERS
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import file_digest

Named = TypeVar("Named")


@dataclass(frozen=True, eq=False)
class Entrant:
    """An agent, ready to be seated.

    Attributes:
        name: In results and errors.
        factory: What made it, if anything did.
        source: The module that it came from, if it was named.
        is_remade_by_name: Nothing but its name has gone into it, as on the command line.
    """

    name: str
    agent: Agent
    factory: Callable[[], Agent] | None = None
    source: Path | None = None
    is_remade_by_name: bool = False
    _spares: list[Agent] = field(default_factory=list, init=False, repr=False)

    @functools.cached_property
    def remembers(self) -> bool:
        return remembers(self.agent)

    @functools.cached_property
    def history(self) -> int:
        return history_of(self.agent)

    @property
    def can_travel(self) -> bool:
        """Whether it may go to another process unasked. A script's state would stay behind."""
        return self.is_remade_by_name or not runs_users_code(self.agent)

    @functools.cached_property
    def version(self) -> str:
        """A digest of what is known to decide its play. Of a user's agent, that is its module."""
        if not isinstance(self.agent, BuiltInAgent):
            return file_digest(self.source) if self.source else ""
        digest = hashlib.sha256(type(self.agent).__name__.encode())
        for part in self.agent._what_decides():
            digest.update(np.asarray(part).tobytes())
        return digest.hexdigest()

    @functools.cached_property
    def _most_spares(self) -> float:
        if self.factory is None:
            return 0
        # An object may be costly to make, so copies serve beyond a table's worth, if they can.
        return MAX_PLAYERS - 1 if copies_share_only_weights(self.agent) else math.inf

    def objects(self) -> Iterator[Agent]:
        """The agent, and then more from its factory."""
        yield self.agent
        yield from self._spares
        while self.factory and len(self._spares) < self._most_spares:
            made = self.factory()
            if any(made is known for known in (self.agent, *self._spares)):
                return  # it hands out the same object again
            self._spares.append(made)
            yield made


class Seat:
    """An agent in one game. It has left when nothing refers to the seat any more."""

    history = 0

    def __init__(self, entrant: Entrant, share_tables: bool = True) -> None:
        """Take an object that is free. Failing that, its last seat plays on with a copy of it."""
        self.name, self.agent, self.history = entrant.name, entrant.agent, entrant.history
        if entrant.remembers:
            free = itertools.filterfalse(lambda agent: id(agent) in _SEAT_OF, entrant.objects())
            self.agent = next(free, entrant.agent)
            if (last := _SEAT_OF.get(id(self.agent))) is not None:
                last.agent = copy_for_another_seat(self.agent, self.name, share_tables)
            _SEAT_OF[id(self.agent)] = self

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if remembers(self.agent):
            _SEAT_OF.setdefault(id(self.agent), self)


_SEAT_OF: weakref.WeakValueDictionary[int, Seat] = weakref.WeakValueDictionary()


def sit_down(entrants: Sequence[Entrant], share_tables: bool = True) -> list[Seat]:
    """A seat for each. An object that is named for several gets the first of them."""
    return [Seat(entrant, share_tables) for entrant in reversed(entrants)][::-1]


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


def opponent_seeds(seed: int, moves: int, seats: Sequence[int]) -> dict[int, int]:
    """For agents who join a recorded game. Its own seed would tell them the deal."""
    random = np.random.default_rng([seed, moves])
    return {seat: int(random.integers(2**31)) for seat in seats}
