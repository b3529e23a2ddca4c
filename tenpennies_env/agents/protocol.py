"""What an agent is, and how it is asked for a move."""

import inspect
import reprlib
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, NamedTuple, Protocol, runtime_checkable

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.errors import AGENT_FAILURES
from tenpennies_env.core.observation.layout import Observation
from tenpennies_env.core.observation.logs import MAX_HISTORY, Histories, shortened
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.rules.state import Bytes, Integers
from tenpennies_env.records.view import View


@runtime_checkable
class Agent(Protocol):
    """Any object with `act`. Two more methods are used where they exist:

    - `reset(seed)` is called before each game.
    - `act_batch(observations, masks)` returns an action for each row. The rows come from many
      games at once, so such an agent keeps no memory of a game, and is reset once for the batch.

    With a whole number as its attribute `history`, it is given so many rows of its seat's latest
    events: as `obs["history"]`, and as the third argument of `act_batch`.
    """

    def act(self, obs: Observation, /) -> int:
        """Choose an action from `{"observation": ..., "action_mask": ...}`."""
        ...


class ViewAgent(Protocol):
    """An object with `choose` in the place of `act`. It too may have `reset`."""

    def choose(self, view: View, /) -> str | int:
        """A move's name, any text that `view.parse` takes, or an action."""
        ...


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

    def rows(self, chosen: Integers) -> "Decisions":
        histories = None if self.histories is None else self.histories[chosen]
        return Decisions(self.observations[chosen], self.masks[chosen], self.view, histories)

    def recalling(self, length: int) -> "Decisions":
        """For an agent with a shorter history, or none."""
        if self.histories is None or not length:
            return self._replace(histories=None)
        return self._replace(histories=shortened(self.histories, length))

    def obs(self, row: int) -> Observation:
        seen: Observation = {"observation": self.observations[row], "action_mask": self.masks[row]}
        if self.histories is not None:
            seen["history"] = self.histories[row]
        return seen


class Team(ABC):
    """Several agents in one seat."""

    members: Sequence[Agent]

    @abstractmethod
    def answers(self, decisions: Decisions) -> Any:
        """As `answers_of` gives them."""


def members_of(agent: object) -> Sequence[Any]:
    return agent.members if isinstance(agent, Team) else [agent]


def remembers(agent: object) -> bool:
    return not all(hasattr(each, "act_batch") for each in members_of(agent))


def takes_views(agent: object) -> bool:
    return any(not hasattr(each, "act") and hasattr(each, "choose") for each in members_of(agent))


def history_of(agent: object) -> int:
    """How many rows it asks for. An agent's `history` may also be something else."""
    try:
        length = history_length(getattr(agent, "history", 0))
    except AGENT_FAILURES:
        return 0
    if length <= MAX_HISTORY:
        return length
    warnings.warn(
        f"{type(agent).__name__} is given no history, as the limit is {MAX_HISTORY:,} rows",
        stacklevel=1,
    )
    return 0


def history_length(attribute: Any) -> int:
    is_number = isinstance(attribute, Integral) and not isinstance(attribute, bool)
    return max(0, int(attribute)) if is_number else 0


def _takes_histories(act_batch: Callable[..., Any]) -> bool:
    """An optional third parameter may be for something else."""
    parameters = list(inspect.signature(act_batch).parameters.values())
    if any(each.kind is each.VAR_POSITIONAL for each in parameters[:3]):
        return True
    return any(
        each.default is each.empty or "histor" in each.name
        for each in parameters[2:3]
        if each.kind is not each.VAR_KEYWORD
    )


def runs_users_code(agent: object) -> bool:
    return any(not isinstance(m, BuiltInAgent) or m._runs_users_code() for m in members_of(agent))


def reset_agent(agent: object, seed: int) -> None:
    if hasattr(agent, "reset"):
        agent.reset(seed)


def answers_of(agent: Any, decisions: Decisions) -> Any:
    """What an agent plays in each row, unchecked. For words that are no move, their refusal."""
    observations, masks, view, histories = decisions
    asked_for: list[Any] = [] if histories is None else [histories]
    if isinstance(agent, BuiltInAgent):
        return agent._choose(observations, masks, *asked_for)
    if isinstance(agent, Team):
        return agent.answers(decisions)
    if view is not None and hasattr(agent, "act"):
        return [agent.act(decisions.obs(0))]
    if view is None or not hasattr(agent, "choose"):
        is_wanted = bool(asked_for) and _takes_histories(agent.act_batch)
        return agent.act_batch(observations, masks, *asked_for * is_wanted)
    seen, answer = view(), None
    try:
        answer = agent.choose(seen)
        return [seen.parse(answer) if isinstance(answer, str) else answer]
    except IllegalActionError as error:
        return [error if answer is None else IllegalActionError(f"{reprlib.repr(answer)}: {error}")]
