"""One agent in its seat: resetting it, asking it, and keeping it out of any other seat."""

import functools
import gc
import reprlib
import threading
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from tenpennies_env.agents.protocol import Abilities, abilities_of
from tenpennies_env.core.observation.logs import Histories
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.rules.state import Bytes
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.records.view import View

ONE_FOR_EACH_SEAT = (
    "Pass its class, or a function that makes a new one each time, such as `lambda: Bot(weights)`. "
    "If it remembers nothing, give it `act_batch` instead."
)

# By an object's id, for the whole process: environments do not know of each other.
_SEATS: weakref.WeakValueDictionary[int, "Seat"] = weakref.WeakValueDictionary()
_LOCKS: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_BOOKKEEPING = threading.RLock()


class Decisions(NamedTuple):
    """What seats that are to act can see, with a row for each.

    Attributes:
        view: For a game that is asked about alone, what gives its seat's view. None in a batch.
        histories: For an agent that asks for them.
    """

    observations: Bytes
    masks: Bytes
    view: Callable[[], View] | None = None
    histories: Histories | None = None


class Seat:
    """An agent that has sat down. One with `act_batch` shares a `Seat` among all its places."""

    _reserved: Any = None
    _return_to: list[Any] | None = None

    def __init__(self, name: str, agent: Any) -> None:
        self.name, self.agent = name, agent

    @functools.cached_property
    def abilities(self) -> Abilities:
        return abilities_of(self.agent)

    def reserve(self, agent: object, return_to: list[Any] | None = None) -> None:
        """Keep an object out of all other seats, until this one is left or dropped."""
        with _BOOKKEEPING:
            if id(agent) in _SEATS:
                gc.collect()  # its environment may have been dropped
            if _SEATS.setdefault(id(agent), self) is not self:
                raise BadValueError(
                    f"one object of agent {self.name!r} would play two seats at once, and could "
                    f"carry cards from one to the other. {ONE_FOR_EACH_SEAT} If it sits in an "
                    "environment that you have finished with, close() that."
                )
        self._reserved, self._return_to = agent, return_to

    def leave(self) -> None:
        agent, self._reserved = self._reserved, None
        if agent is not None:
            with _BOOKKEEPING:
                _SEATS.pop(id(agent), None)
            if self._return_to is not None:
                self._return_to.append(agent)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._reserved is not None:
            _SEATS.setdefault(id(self._reserved), self)

    def reset(self, seed: int) -> None:
        if callable(getattr(self.agent, "reset", None)):
            with self._one_thread_at_a_time():
                self.agent.reset(seed)

    def answers(self, decisions: Decisions) -> Any:
        """What it plays in each row, unchecked. For words that are no move, their refusal."""
        if not self.abilities.runs_users_code:
            return self._ask(decisions)
        with self._one_thread_at_a_time():
            return self._ask(decisions)

    def _ask(self, decisions: Decisions) -> Any:
        observations, masks, view, histories = decisions
        rows = (observations, masks) if histories is None else (observations, masks, histories)
        if self.abilities.is_built_in:
            return self.agent._choose(*rows)
        if view is None or self.abilities.method == "act_batch":
            return self.agent.act_batch(*rows)
        if self.abilities.method == "act":
            obs = {"observation": observations[0], "action_mask": masks[0]}
            if histories is not None:
                obs["history"] = histories[0]
            return [self.agent.act(obs)]
        seen, answer = view(), None
        if histories is not None:
            seen.obs["history"] = histories[0]
        try:
            answer = self.agent.choose(seen)
            return [seen.parse(answer) if isinstance(answer, str) else answer]
        except IllegalActionError as error:
            said = "" if answer is None else f"{reprlib.repr(answer)}: "
            return [IllegalActionError(f"{said}{error}")]

    def _one_thread_at_a_time(self) -> AbstractContextManager[Any]:
        if self.abilities.remembers:
            return nullcontext()  # it has only this seat
        # An evaluation's copies of a `TorchAgent` or an `SB3Agent` share their network.
        shared = type(self.agent) if self.abilities.is_built_in else self.agent
        with _BOOKKEEPING:
            lock: AbstractContextManager[Any] = _LOCKS.setdefault(id(shared), threading.RLock())
        return lock
