"""What an agent is, and which of its methods plays."""

import inspect
from numbers import Real
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, runtime_checkable

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.core.observation.layout import Observation
from tenpennies_env.core.observation.logs import MAX_HISTORY
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.exceptions import BadTypeError
from tenpennies_env.records.view import View

PlayingMethod: TypeAlias = Literal["act", "choose", "act_batch"]
_METHODS: tuple[PlayingMethod, ...] = ("act", "choose", "act_batch")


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


class Abilities(NamedTuple):
    """How an agent is asked for its moves.

    Attributes:
        method: The one that plays a single game.
        remembers: It has no `act_batch`, and so may keep a memory of its game.
        has_reset: It has a `reset` of its own, which clears that memory.
        history: How many rows of events it is given.
        is_built_in: The package wrote its methods, so it is asked without their checks on input.
        runs_users_code: Its play depends on more than the package and its own data.
    """

    method: PlayingMethod
    remembers: bool
    has_reset: bool
    history: int = 0
    is_built_in: bool = False
    runs_users_code: bool = True


def abilities_of(agent: Any) -> Abilities:
    """Raises if it is unclear which method should play, or if that could not be called."""
    methods, writer = playing_methods(agent)
    name = type(agent).__name__
    if methods[0] == "choose" and callable(own_attribute(agent, "act")):
        raise BadTypeError(
            f"{name} adds `choose` to a class that has `act`, so either could be meant to play. "
            "To play by choose(view), set `act = None`. If it is only a helper, rename it."
        )
    history, in_batches = _history_of(agent), "act_batch" in methods
    if in_batches:
        _check_batch_signature(agent, history)
    # What a wrapper forwards resets only the agent inside it.
    reset = getattr(agent, "reset", None) if writer is None else own_attribute(agent, "reset")
    is_built_in = writer is not None and str(writer.__module__).startswith("tenpennies_env.")
    is_built_in &= isinstance(agent, BuiltInAgent) and not vars(agent).keys() & _METHODS
    return Abilities(
        method=methods[0],
        remembers=not in_batches,
        has_reset=callable(reset),
        history=history,
        is_built_in=is_built_in,
        runs_users_code=not is_built_in or agent._runs_users_code(),
    )


def playing_methods(agent: object) -> tuple[list[PlayingMethod], type | None]:
    """Those of the most derived class that has any, and that class.

    So an `act` in a subclass or a wrapper is never passed over for an `act_batch` that it merely
    inherits or forwards. The class is None for a proxy that forwards them all.
    """
    usable = [method for method in _METHODS if callable(getattr(agent, method, None))]
    layers = [(getattr(agent, "__dict__", {}), type(agent))]
    for attributes, writer in layers + [(vars(each), each) for each in type(agent).__mro__]:
        if written := [method for method in usable if method in attributes]:
            return written, writer
    owners = [getattr(getattr(agent, method), "__self__", agent) for method in usable]
    if any(owner is not owners[0] for owner in owners):
        raise BadTypeError(
            f"{type(agent).__name__} forwards the methods of several agents, so it is unclear "
            "which is to play. Write that method in its class."
        )
    return (playing_methods(owners[0])[0] if owners and owners[0] is not agent else usable), None


def own_attribute(agent: object, name: str) -> Any:
    """None if it lacks one, or only forwards that of an agent inside it."""
    return None if inspect.getattr_static(agent, name, None) is None else getattr(agent, name, None)


def _history_of(agent: object) -> int:
    """A `history` that is no number, such as a list of messages, is the agent's own affair."""
    length = getattr(agent, "history", 0)
    if isinstance(length, bool) or not isinstance(length, Real):
        return 0
    return whole_number(f"the history of {type(agent).__name__}", length, 0, MAX_HISTORY)


def _check_batch_signature(agent: Any, history: int) -> None:
    arguments = ["observations", "masks", *["histories"] * bool(history)]
    try:
        inspect.signature(agent.act_batch).bind(*arguments)
    except TypeError as error:
        raise BadTypeError(
            f"{type(agent).__name__} has {f'history = {history}' if history else 'no history'}, "
            f"so it is called as act_batch({', '.join(arguments)}), which fails: {error}"
        ) from None
    except ValueError:
        pass  # a compiled function may not show its signature
