"""Turning a name or a path into an agent."""

import importlib
import os
import reprlib
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import TypeAlias

from tenpennies_env.agents.catalogue import BUILT_IN, SCRIPTED, TRAINED
from tenpennies_env.agents.protocol import Agent, BuiltInAgent
from tenpennies_env.core.checks import suggestion, true_or_false

AgentSource: TypeAlias = str | os.PathLike[str] | Agent
Opponents: TypeAlias = AgentSource | Sequence[AgentSource]


def load_agent(
    name: str | os.PathLike[str], seed: int | None = None, *, deterministic: bool = False
) -> BuiltInAgent:
    """Load a built-in agent by name, or a trained one from a model file or a run folder.

    Nothing is unpickled, and torch is not needed. A built-in name wins over a file of that name.

    Args:
        name: `"random"`, `"greedy"`, `"expert"`, `"search"`, `"novice"`, `"strong"`,
            `"champion"`, or a path.
        seed: Seeds the agent's random choices. None takes a fresh one.
        deterministic: A trained agent plays its likeliest move and does not sample.
    """
    if not isinstance(name, str | os.PathLike):
        raise TypeError(f"an agent's name must be text or a path, not {reprlib.repr(name)}")
    true_or_false("deterministic", deterministic)
    if isinstance(name, str) and name in SCRIPTED:
        module = importlib.import_module(f"tenpennies_env.agents.scripted.{name}")
        agent: BuiltInAgent = getattr(module, f"{name.capitalize()}Agent")(seed)
        return agent

    path = model_path(name)

    from tenpennies_env.agents.network.agent import NetworkAgent
    from tenpennies_env.agents.network.storage import read_model

    return NetworkAgent(read_model(path), seed, deterministic)


def model_path(name: str | os.PathLike[str]) -> Path:
    if name in SCRIPTED:
        raise ValueError(f"{name!r} is scripted and has no weights")
    if isinstance(name, str) and name in TRAINED:
        return Path(str(resources.files("tenpennies_env.models") / f"{name}.safetensors"))
    text = os.fspath(name)
    path = Path(text).expanduser()
    if text and path.exists():
        return path
    if not isinstance(name, str) or path.suffix or path.name != text:
        raise FileNotFoundError(f"there is no model file or run folder at {text!r}")
    raise ValueError(
        f"unknown agent {text!r}.{suggestion(text, BUILT_IN)} The built-in ones are "
        f"{', '.join(BUILT_IN)}; a model file or a run folder also works."
    )


def as_agent(source: AgentSource) -> Agent:
    """The agent itself, or the one that a name or a path loads."""
    if isinstance(source, str | os.PathLike):
        return load_agent(source)
    if isinstance(source, type) or not callable(getattr(source, "act", None)):
        hint = " Wrap a MaskablePPO model in SB3Agent." if hasattr(source, "predict") else ""
        raise TypeError(
            f"an agent is a name, a path or an object with act(obs), not {reprlib.repr(source)}."
            + hint
        )
    return source


def opponent_pool(opponents: Opponents) -> list[Agent]:
    if isinstance(opponents, str) or not isinstance(opponents, Sequence):
        return [as_agent(opponents)]
    if not opponents:
        raise ValueError("the list of opponents is empty")
    return [as_agent(opponent) for opponent in opponents]
