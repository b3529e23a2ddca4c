"""`evaluate` and `compare`."""

import os
import tempfile
from pathlib import Path
from typing import Any

from tenpennies_env.agents.resolver import AgentSource, Opponents, resolve, resolve_all
from tenpennies_env.agents.seating import Entrant, one_for_each_seat
from tenpennies_env.evaluation.intervals import mean_interval, rate_difference_interval
from tenpennies_env.evaluation.results import Comparison, Evaluation, summarise
from tenpennies_env.evaluation.schedule import Schedule
from tenpennies_env.files import user_path


def evaluate(
    agent: AgentSource,
    against: Opponents = "greedy",
    *,
    players: int = 2,
    games: int = 2000,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    records: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Evaluation:
    """Measure an agent on duplicate deals: each is played with the agent in every seat.

    Args:
        agent: Anything that `load_agent` takes.
        against: The same, for all the other seats. Or a list, with one for each seat to its left.
        players: 2 to 8.
        games: Up to 10,000,000, rounded up to a multiple of `players`.
        seed: Decides the deals and the agents' seeds.
        workers: How many processes play. None uses the available cores once the job proves long
            enough. The result does not depend on it.
        progress: Show a bar on standard error.
        records: A new or empty folder that gets a record of each game.
        **options: The game's other options; see `Options`.

    Raises:
        AgentError: An agent raised, or played an illegal move.
    """
    schedule = Schedule(games, seed, workers, progress, {"players": players, **options})
    entrant = resolve(agent)
    others, their_name = _other_seats(against, schedule.options.players)
    folder = None if records is None else _empty_folder(user_path(records))
    (sheets,) = schedule.play([(entrant, *others)], folder)
    return summarise(entrant.name, their_name, sheets, schedule.seed, schedule.options)


def compare(
    first: AgentSource,
    second: AgentSource,
    against: Opponents = "greedy",
    *,
    players: int = 2,
    games: int = 2000,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Comparison:
    """Evaluate two agents on the same deals, with intervals for their differences.

    Each plays `games` games. The arguments are those of `evaluate`.
    """
    schedule = Schedule(games, seed, workers, progress, {"players": players, **options})
    entrants = resolve(first), resolve(second)
    others, their_name = _other_seats(against, schedule.options.players)
    ours, theirs = schedule.play([(entrant, *others) for entrant in entrants])
    evaluations = [
        summarise(entrant.name, their_name, sheets, schedule.seed, schedule.options)
        for entrant, sheets in zip(entrants, (ours, theirs), strict=True)
    ]
    margins = ours.margins - theirs.margins
    return Comparison(
        first=evaluations[0],
        second=evaluations[1],
        win_rate_difference=float((ours.wins - theirs.wins).mean()),
        win_rate_difference_ci=rate_difference_interval(ours.wins, theirs.wins),
        score_margin_difference=float(margins.mean()),
        score_margin_difference_ci=mean_interval(margins),
    )


def _other_seats(against: Opponents, players: int) -> tuple[list[Entrant], str]:
    """Who sits in each, and their name together."""
    named = resolve_all(against)
    return one_for_each_seat(named, players - 1), ", ".join(entrant.name for entrant in named)


def _empty_folder(folder: Path) -> Path:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"records need a new or empty folder, and {str(folder)!r} is neither")
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()  # fail now if it cannot be written
    return folder
