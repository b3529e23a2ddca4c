"""Named agents, and how one of them fills several seats."""

import copy
import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeGuard

from tenpennies_env.agents.catalogue import BUILT_IN
from tenpennies_env.agents.loading import AgentSource, as_agent
from tenpennies_env.agents.protocol import Agent, BuiltInAgent


@dataclass(frozen=True)
class Entrant:
    """An agent, its name in results, and the factory that made it, if one did."""

    name: str
    agent: Agent
    factory: Callable[[], Agent] | None = None

    @property
    def plays_batches(self) -> bool:
        return hasattr(self.agent, "act_batch")


Contender: TypeAlias = AgentSource | Callable[[], Agent] | Entrant


def enter(source: Contender) -> Entrant:
    """Load a name or a path, call a class or a factory, or take an agent as it is."""
    if isinstance(source, Entrant):
        return source
    if isinstance(source, str | os.PathLike):
        return Entrant(os.fspath(source), as_agent(source))
    if is_factory(source):
        agent = as_agent(source())
        return Entrant(_name_of(agent), agent, source)
    return Entrant(_name_of(source), as_agent(source))  # type: ignore[arg-type]


def is_factory(source: object) -> TypeGuard[Callable[[], Agent]]:
    return isinstance(source, type) or (callable(source) and not hasattr(source, "act"))


def _name_of(agent: object) -> str:
    if isinstance(name := getattr(agent, "name", None), str) and name:
        return name
    kind = type(agent).__name__
    short = kind.removesuffix("Agent").lower()
    return short if isinstance(agent, BuiltInAgent) and short in BUILT_IN else kind


def lineup(agent: Entrant, opponent: Entrant, players: int) -> tuple[Entrant, ...]:
    """The agent, then the opponent in each seat to its left.

    One that plays a game at a time may remember it, so each of its seats gets its own object:
    a shared one would see several hands.
    """
    seated: list[Entrant] = []
    for entrant in (agent, *[opponent] * (players - 1)):
        if not entrant.plays_batches and _is_seated(entrant.agent, seated):
            entrant = replace(entrant, agent=_another(entrant, seated))
        # A factory has done its work, and need not travel to a worker.
        seated.append(replace(entrant, factory=None))
    return tuple(seated)


def _is_seated(agent: Agent, seated: Sequence[Entrant]) -> bool:
    return any(agent is other.agent for other in seated)


def _another(entrant: Entrant, seated: Sequence[Entrant]) -> Agent:
    if entrant.factory and not _is_seated(made := as_agent(entrant.factory()), seated):
        return made
    twin = _copy_if_possible(entrant.agent)
    if twin is entrant.agent:
        warnings.warn(
            f"agent {entrant.name!r} cannot be copied, so one object plays several seats. "
            "If it keeps a memory, pass its class or a function that makes it.",
            stacklevel=2,
        )
    return twin


def refreshed(seated: Sequence[Entrant]) -> list[Entrant]:
    """The lineup for one chunk of games, unaffected by the chunks that were played before it."""
    fresh: dict[int, Agent] = {}
    for entrant in seated:
        agent = entrant.agent
        if id(agent) in fresh:
            continue
        if isinstance(agent, BuiltInAgent):
            fresh[id(agent)] = copy.copy(agent)  # seeding it leaves the caller's generator alone
        else:
            fresh[id(agent)] = agent if hasattr(agent, "reset") else _copy_if_possible(agent)
    return [replace(entrant, agent=fresh[id(entrant.agent)]) for entrant in seated]


def _copy_if_possible(agent: Agent) -> Agent:
    try:
        return copy.deepcopy(agent)
    except Exception:  # whatever it holds may refuse in its own way
        return agent
