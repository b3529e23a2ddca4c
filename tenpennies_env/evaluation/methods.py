"""A method: one way of making an agent, with an agent for each of its training seeds."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from tenpennies_env.agents.by_name import names
from tenpennies_env.agents.by_name.resolver import AgentSource, is_several, resolve, resolve_all
from tenpennies_env.agents.network.storage import read_model
from tenpennies_env.agents.seats.entrants import Entrant, with_unique_names
from tenpennies_env.exceptions import BadValueError

MAX_AGENTS = 200


class Method(NamedTuple):
    """A single agent is a method too."""

    name: str
    entrants: Sequence[Entrant]


MethodSource: TypeAlias = AgentSource | Sequence[AgentSource] | Method


def method_of(source: Any, load: Callable[[Any], Entrant] = resolve) -> Method:
    """From an agent, a list of them, or the folder of `train --seeds`."""
    if isinstance(source, Method):
        return source
    if runs := runs_in(source):
        # Leaving out the seeds that failed would flatter the method.
        for run in filter(_is_unfinished, runs):
            raise BadValueError(
                f"{str(run)!r} has not finished. Go on with `train --resume`, or in Python name "
                "the runs that you want in a list."
            )
        return Method(names.spelled(source), [load(run) for run in runs])
    if not is_several(source):
        entrant = load(source)
        return Method(entrant.name, [entrant])
    if isinstance(source, Sequence) and not 1 <= len(source) <= MAX_AGENTS:
        raise BadValueError(f"a method has 1 to {MAX_AGENTS} agents, not {len(source)}")
    entrants = with_unique_names(resolve_all(source))
    more = f" and {len(entrants) - 1} more" * (len(entrants) > 1)
    return Method(entrants[0].name + more, entrants)


def _is_unfinished(run: Path) -> bool:
    model = run / names.MODEL_FILE
    return not (model.is_file() and read_model(model).notes.get("finished", True))


def runs_in(source: object) -> list[Path]:
    """The seeds' runs, if it names a folder of them. A built-in agent's name never does."""
    if not isinstance(source, str | os.PathLike) or names.is_built_in(source):
        return []
    return names.seed_folders(source)
