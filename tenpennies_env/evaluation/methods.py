"""The two sides of a match: the agent or method that is measured, and those in the other seats."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from tenpennies_env.agents.by_name import names
from tenpennies_env.agents.by_name.resolver import (
    AgentSource,
    Opponents,
    is_several,
    resolve,
    resolve_all,
)
from tenpennies_env.agents.network.storage import read_model
from tenpennies_env.agents.seats.entrants import Entrant, one_for_each_seat, with_unique_names
from tenpennies_env.exceptions import BadValueError

MAX_AGENTS = 200


class Method(NamedTuple):
    """One way of making an agent, with an agent for each training seed. A lone agent is one too."""

    name: str
    entrants: Sequence[Entrant]


MethodSource: TypeAlias = AgentSource | Sequence[AgentSource] | Method


def method_of(source: Any, load: Callable[[Any], Entrant] = resolve) -> Method:
    """From an agent, a list of them, or the folder of `train --seeds`."""
    if isinstance(source, Method):
        return source
    is_path = isinstance(source, str | os.PathLike) and not names.is_built_in(source)
    if is_path and (runs := names.seed_folders(source)):
        _require_finished_alike(runs)
        return Method(names.spelled(source), [load(run) for run in runs])
    if not is_several(source):
        entrant = load(source)
        return Method(entrant.name, [entrant])
    if isinstance(source, Sequence) and not 1 <= len(source) <= MAX_AGENTS:
        raise BadValueError(f"a method has 1 to {MAX_AGENTS} agents, not {len(source)}")
    entrants = with_unique_names(resolve_all(source))
    more = f" and {len(entrants) - 1} more" * (len(entrants) > 1)
    return Method(entrants[0].name + more, entrants)


def _require_finished_alike(runs: Sequence[Path]) -> None:
    """Leaving out the seeds that failed would flatter the method, and so would a longer seed."""
    budgets = {}
    for run in runs:
        model = run / names.MODEL_FILE
        notes: dict[str, Any] = read_model(model).notes if model.is_file() else {"finished": False}
        if not notes.get("finished", True):
            raise BadValueError(
                f"{str(run)!r} has not finished. Go on with `train --resume`, or in Python name "
                "the runs that you want in a list."
            )
        if (run.parent / names.SEEDS_FILE).exists() and isinstance(notes.get("settings"), dict):
            budgets[str([notes["settings"].get(name) for name in ("steps", "minutes")])] = str(run)
    if len(budgets) > 1:
        raise BadValueError(
            f"{' and '.join(map(repr, budgets.values()))} were trained for different lengths. Give "
            "the whole folder the longest with `train --resume`, or in Python name runs in a list."
        )


class OtherSeats(NamedTuple):
    entrants: list[Entrant]
    name: str
    is_mixed: bool

    def lineups(self, agents: Sequence[Entrant]) -> list[Sequence[Entrant]]:
        return [(agent, *self.entrants) for agent in agents]


def other_seats(against: Opponents, players: int) -> OtherSeats:
    named = resolve_all(against)
    name = ", ".join(entrant.name for entrant in named)
    return OtherSeats(one_for_each_seat(named, players - 1), name, len(named) > 1)
