"""What an agent is, and the base of the built-in ones."""

import inspect
import reprlib
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tenpennies_env.agents.errors import AGENT_FAILURES
from tenpennies_env.core.observation.layout import GAME_OVER_AT, OBSERVATION_SIZE, Observation
from tenpennies_env.core.observation.logs import COLUMN_LIMITS, MAX_HISTORY, Histories, shortened
from tenpennies_env.core.observation.reading import NOT_A_MASK, first_fault, keep_to_masks
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.exceptions import BadTypeError, BadValueError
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


def checked_rows(observations: ArrayLike, masks: ArrayLike) -> tuple[Bytes, Bytes]:
    """Users' observations and masks as arrays that compiled code can safely read."""
    rows, legal = np.asarray(observations), np.asarray(masks)
    if rows.ndim != 2 or rows.shape[1] != OBSERVATION_SIZE or legal.shape != (len(rows), ACTIONS):
        raise BadValueError(
            f"an observation has {OBSERVATION_SIZE} values and its mask {ACTIONS}, but these "
            f"rows have the shapes {rows.shape} and {legal.shape}"
        )
    rows = _as_bytes(rows, "an observation holds small whole numbers: pass it on unscaled")
    legal = _as_bytes(legal, NOT_A_MASK)
    if fault := first_fault(rows, legal):
        raise BadValueError(fault)
    return rows, legal


def _as_bytes(given: NDArray[Any], fault: str) -> Bytes:
    if given.dtype.char in "b?":
        return given.view(np.int8) if given.flags.carray else given.astype(np.int8, order="C")
    with np.errstate(invalid="ignore"):
        if given.dtype.kind not in "iufO" or not (given == (cast := given.astype(np.int8))).all():
            raise BadValueError(fault)
    return np.ascontiguousarray(cast)


def checked_histories(histories: ArrayLike | None, rows: int, length: int) -> list[Any]:
    """As the further arguments of an agent that takes that length: one array, or none."""
    if not length:
        return []
    if histories is None:
        raise BadValueError(
            f"this network reads its seat's history: make the environment with history={length}, "
            "and pass on obs['history'], or the batch's history(). Guessed worlds have none."
        )
    given = np.asarray(histories)
    if given.ndim != 3 or (len(given), given.shape[2]) != (rows, 4) or given.shape[1] < length:
        raise BadValueError(f"the histories must be [{rows}, {length}, 4], not {list(given.shape)}")
    if not ((given >= 0) & (given <= COLUMN_LIMITS) & (given % 1 == 0)).all():
        raise BadValueError("a history holds small whole numbers: pass it on unscaled")
    return [shortened(given.astype(np.int16), length)]


def checked_row(obs: Mapping[str, Any]) -> tuple[Bytes, Bytes]:
    """One observation and its mask, as a checked batch of one."""
    try:
        vector, mask = obs["observation"], obs["action_mask"]
    except (IndexError, KeyError, TypeError):
        raise BadTypeError("an agent takes a dict with 'observation' and 'action_mask'") from None
    return checked_rows(np.asarray(vector)[None], np.asarray(mask)[None])


class BuiltInAgent(ABC):
    """Checks the input, owns a random generator, and leaves the choice to a subclass.

    Attributes:
        name: In results.
        history: If it is not 0, `_choose` takes histories of that length too.
        gains_from_batches: False if many rows at once are no quicker than one by one.
    """

    name: str
    history = 0
    gains_from_batches = True

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)
        # Evaluation and training call `_choose` directly, and would silently skip an override.
        if cls.act is not BuiltInAgent.act or cls.act_batch is not BuiltInAgent.act_batch:
            raise BadTypeError(
                "a built-in agent's act cannot be overridden: wrap it in your own class"
            )

    def __init__(self, seed: int | None = None) -> None:
        self.reset(seed)

    def _what_decides(self) -> list[Any]:
        """The numbers and arrays, besides its class and its seed, that its play depends on."""
        return []

    def _runs_users_code(self) -> bool:
        return not type(self).__module__.startswith("tenpennies_env.")

    def reset(self, seed: int | None = None) -> None:
        """Seed the agent's own random choices."""
        self._random = np.random.default_rng(
            None if seed is None else whole_number("seed", seed, 0)
        )

    def act(self, obs: Observation, /) -> int:
        """Choose a legal action, or 0 if the game is over."""
        observations, masks = checked_row(obs)
        if observations[0, GAME_OVER_AT]:
            return int(masks.argmax())
        action = self._choose(observations, masks, *self._history_in(obs))[0]
        # A caller may have narrowed the mask past what a script would play.
        return int(action if masks[0, action] else masks.argmax())

    def _history_in(self, obs: Mapping[str, Any]) -> list[Any]:
        if not self.history:
            return []
        return checked_histories([obs["history"]] if "history" in obs else None, 1, self.history)

    def act_batch(
        self, observations: ArrayLike, masks: ArrayLike, histories: ArrayLike | None = None
    ) -> Integers:
        """Choose a legal action for each row, and 0 for a game that is over.

        Gymnasium's vectors show a finished game for one step, and ignore the action for it.
        """
        rows, legal = checked_rows(observations, masks)
        past = checked_histories(histories, len(rows), self.history)
        if not np.count_nonzero(rows[:, GAME_OVER_AT]):  # `any` takes four times as long
            actions = self._choose(rows, legal, *past)
        else:
            actions, playing = np.zeros(len(rows), np.int64), rows[:, GAME_OVER_AT] == 0
            actions[playing] = self._choose(*(part[playing] for part in (rows, legal, *past)))
        keep_to_masks(legal, actions)
        return actions

    if TYPE_CHECKING:  # networks have these, and only a name tells which agent `load_agent` gives

        def probabilities(self, obs: Observation, *, spread: bool = False) -> Floats: ...
        def assess(
            self, observations: ArrayLike, masks: ArrayLike, histories: ArrayLike | None = None
        ) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def _choose(self, observations: Bytes, masks: Bytes) -> Integers:
        """Choose for contiguous rows that the engine wrote, or that have been checked."""
