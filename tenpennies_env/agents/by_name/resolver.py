"""The one place where anything that names an agent becomes one."""

import functools
import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias, cast, overload

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.by_name import names
from tenpennies_env.agents.by_name.importing import ALLOW_CODE, import_named
from tenpennies_env.agents.errors import AGENT_FAILURES, describe_failure
from tenpennies_env.agents.network.adviser import Adviser
from tenpennies_env.agents.network.loading import load_network_agent
from tenpennies_env.agents.protocol import Agent, ViewAgent, own_attribute, playing_methods
from tenpennies_env.agents.sb3 import load_archive
from tenpennies_env.agents.scripted.expert import ExpertAgent
from tenpennies_env.agents.scripted.greedy import GreedyAgent
from tenpennies_env.agents.scripted.random import RandomAgent
from tenpennies_env.agents.scripted.search import SearchAgent
from tenpennies_env.agents.search.grandmaster import DEFAULT_POSITIONS, Grandmaster
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.core.runtime.checks import true_or_false, whole_number
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.files import PathName

if TYPE_CHECKING:
    from tenpennies_env.agents.torch_networks.building import NetworkSource

AgentSource: TypeAlias = PathName | Agent | ViewAgent | Callable[[], Agent | ViewAgent] | Entrant
Opponents: TypeAlias = AgentSource | Sequence[AgentSource] | Mapping[Any, float]


class GrandmasterAgent(Grandmaster):
    """Weighs the policy's chance of each move against the chance of winning that it leads to.

    Args:
        seed: Seeds the guesses. The same seed and observations give the same moves.
        positions: About how many the network judges for one decision, from 1 to 10,000,000.
        network: Any agent that has `assess(observations, masks)`, or its name. None is `master`.
    """

    name = "grandmaster"

    def __init__(
        self,
        seed: int | None = None,
        positions: int = DEFAULT_POSITIONS,
        *,
        network: AgentSource | None = None,
    ) -> None:
        entrant = resolve(shipped_network(names.MASTER) if network is None else network)
        super().__init__(seed, positions, entrant)
        if network is not None:
            self.name = f"grandmaster on {entrant.name}"


_SCRIPTED: dict[str, Callable[..., BuiltInAgent]] = {
    kind.name: kind
    for kind in (RandomAgent, GreedyAgent, ExpertAgent, SearchAgent, GrandmasterAgent)
}


@overload
def load_agent(
    name: PathName,
    seed: int | None = None,
    *,
    deterministic: bool = False,
    allow_code: bool = False,
    network: "NetworkSource | None" = None,
) -> BuiltInAgent: ...
@overload
def load_agent(name: Agent | Callable[[], Agent], seed: int | None = None) -> Agent: ...
@overload
def load_agent(name: ViewAgent | Callable[[], ViewAgent], seed: int | None = None) -> ViewAgent: ...
def load_agent(
    name: AgentSource,
    seed: int | None = None,
    *,
    deterministic: bool = False,
    allow_code: bool = False,
    network: "NetworkSource | None" = None,
) -> Agent | ViewAgent:
    """Load the agent that a name stands for. No file runs code unless `allow_code` says so.

    Args:
        name: A built-in name such as `"expert"` or `"search:500"`, a model file, a run folder,
            `"module:factory"`, a Stable-Baselines3 archive, an agent, or what makes one.
        seed: Seeds the agent's random choices. None takes a fresh one.
        deterministic: A trained agent plays its likeliest move and does not sample.
        allow_code: Open an archive, or import the network that a model file names.
        network: The class of a model that was trained with a network of your own.
    """
    seed = None if seed is None else whole_number("seed", seed, 0)
    meaning = names.meaning_of(name) if isinstance(name, str | os.PathLike) else None
    is_one_network = isinstance(meaning, names.ModelFile | names.Shipped)
    if network is not None and (not is_one_network or meaning == names.Shipped(names.ADVISER)):
        raise BadValueError("network= is for a model file or a run folder")
    if true_or_false("deterministic", deterministic) and meaning is None:
        raise BadValueError("deterministic= is for an agent that is loaded by its name or path")
    entrant = resolve(name, deterministic=deterministic, allow_code=allow_code, network=network)
    if seed is not None and hasattr(entrant.agent, "reset"):
        entrant.agent.reset(seed)
    return entrant.agent


@functools.cache
def shipped_network(name: str) -> BuiltInAgent:
    """One copy for all who only ask its opinion. A user's folder of that name is not meant."""
    return load_agent(names.BuiltIn(name))


def resolve(
    source: AgentSource,
    *,
    deterministic: bool = False,
    allow_code: bool = False,
    network: "NetworkSource | None" = None,
    read_from: str | None = None,
) -> Entrant:
    """An agent with its name. `read_from` is the file that gave the name, if the user did not."""
    true_or_false("allow_code", allow_code)
    if isinstance(source, Entrant):
        return source
    if not isinstance(source, str | os.PathLike):
        factory = functools.partial(_made_by, source) if _is_factory(source) else None
        return _users_entrant(factory() if factory else _as_agent(source), factory)

    if read_from is not None and isinstance(source, str):
        source = names.BuiltIn(source)  # a file spells a folder of such a name as ./name
    text = names.spelled(source)
    trained_name = f"{text} (deterministic)" if deterministic else text
    reload = functools.partial(
        resolve, source, deterministic=deterministic, allow_code=allow_code, network=network
    )
    match names.meaning_of(source):
        case names.Scripted(name, budget):
            make = _SCRIPTED[name]
            return Entrant(text.lower(), make() if budget is None else make(None, budget))
        case names.Importable(name):
            if read_from is not None and not allow_code:
                raise BadValueError(
                    f"{read_from} names the agent {name!r}, and importing that would run its "
                    f"code. {ALLOW_CODE} Or name the agent again yourself."
                )
            found = import_named(name, "agent")
            get = functools.partial(_made_by_imported, found, name)
            entrant = _users_entrant(get(), get if _is_factory(found) else None)
            # A worker's `__main__` is not the user's script.
            is_script = name.startswith("__main__:")
            return replace(entrant, name=name, reload=None if is_script else reload)
        case names.Archive(path):
            agent = load_archive(path, deterministic, allow_code)
            return Entrant(trained_name, agent, reload=reload)
        case names.Shipped(names.ADVISER):
            adviser = Adviser(deterministic)
            adviser.name = trained_name.lower()
            return Entrant(adviser.name, adviser)
        case meaning:
            policy = load_network_agent(meaning.path, deterministic, allow_code, network)
            is_shipped = isinstance(meaning, names.Shipped)
            policy.name = trained_name.lower() if is_shipped else trained_name
            return Entrant(policy.name, policy, reload=reload)


def _users_entrant(agent: Agent, factory: Callable[[], Agent] | None) -> Entrant:
    entrant = Entrant(name_of(agent), agent, factory, idle=[agent] if factory else [])
    _ = entrant.abilities  # which refuses an agent that could not be asked, before any work
    return entrant


def is_several(agents: object) -> bool:
    """Whether it is a list of agents or the like, and not one agent."""
    return isinstance(agents, Iterable) and not isinstance(agents, str) and not _plays(agents)


def resolve_all(opponents: Opponents) -> list[Entrant]:
    """One agent or a list of them."""
    if not is_several(opponents):
        return [resolve(cast(AgentSource, opponents))]
    if isinstance(opponents, Mapping | set | frozenset | Iterator):
        raise BadTypeError(f"name the agents in a list, not in a {type(opponents).__name__}")
    if not (sources := list(cast(Iterable[AgentSource], opponents))):
        raise BadValueError("the list of agents is empty")
    return [resolve(source) for source in sources]


def weighted(opponents: Opponents) -> tuple[list[Entrant], list[float] | None]:
    """A pool to draw from, and each one's chance if they were given in a dict with weights."""
    if not (isinstance(opponents, Mapping) and is_several(opponents)):
        return resolve_all(opponents), None
    chances = names.checked_weights(opponents)
    return resolve_all(list(opponents)), chances


def as_given(opponents: Opponents) -> Opponents:
    """To show to the user again. A list could be appended to, which would seat nobody."""
    if type(opponents) is dict:
        return dict(opponents)
    return tuple(opponents) if isinstance(opponents, list | np.ndarray) else opponents


def name_of(agent: object) -> str:
    name = own_attribute(agent, "name")
    return name if isinstance(name, str) and name else type(agent).__name__


def _is_factory(source: object) -> bool:
    # A torch module can be called too, but makes no agent.
    is_model = hasattr(source, "forward")
    return isinstance(source, type) or (callable(source) and not _plays(source) and not is_model)


def _plays(source: object) -> bool:
    # An array's `choose` is NumPy's.
    return not isinstance(source, np.ndarray | np.generic) and bool(playing_methods(source)[0])


def _made_by(factory: Any) -> Agent:
    return _as_agent(factory())


def _made_by_imported(found: Any, name: str) -> Agent:
    try:
        made = found() if _is_factory(found) else found
    except AGENT_FAILURES as error:
        raise BadValueError(f"agent {name!r}: calling it {describe_failure(error)}") from error
    try:
        return _as_agent(made)
    except (TypeError, ValueError, FileNotFoundError) as error:
        raise BadTypeError(f"{name!r} does not give an agent: {error}") from None


def _as_agent(made: Any) -> Agent:
    """What a user passed, or what their factory gave, which may be a name again."""
    if isinstance(made, str | os.PathLike):
        return resolve(made).agent
    if isinstance(made, type) or not _plays(made):
        hint = " Wrap a network in training.TorchAgent." if hasattr(made, "forward") else ""
        hint = " Wrap a MaskablePPO model in SB3Agent." if hasattr(made, "predict") else hint
        raise BadTypeError(
            "an agent is a name, as text or a path, or an object with act(obs) or choose(view), "
            f"not {reprlib.repr(made)}.{hint}"
        )
    return cast(Agent, made)
