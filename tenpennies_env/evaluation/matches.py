"""`evaluate` and `compare`."""

import os
import tempfile
from pathlib import Path
from typing import Any

from tenpennies_env.evaluation.entrants import Contender, enter
from tenpennies_env.evaluation.intervals import mean_interval, rate_difference_interval
from tenpennies_env.evaluation.results import Comparison, Evaluation, summarise
from tenpennies_env.evaluation.schedule import Schedule


def evaluate(
    agent: Contender,
    against: Contender = "greedy",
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
        agent: A built-in name, a model's path, an object with `act(obs)`, or a class or function
            that makes one.
        against: The same, for all the other seats.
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
    entrant, opponent = enter(agent), enter(against)
    folder = None if records is None else _empty_folder(Path(records).expanduser())
    (sheets,) = schedule.play([(entrant, opponent)], folder)
    return summarise(entrant.name, opponent.name, sheets, schedule.seed, schedule.options)


def compare(
    first: Contender,
    second: Contender,
    against: Contender = "greedy",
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
    entrants, opponent = (enter(first), enter(second)), enter(against)
    ours, theirs = schedule.play([(entrant, opponent) for entrant in entrants])
    evaluations = [
        summarise(entrant.name, opponent.name, sheets, schedule.seed, schedule.options)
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


def _empty_folder(folder: Path) -> Path:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"records need a new or empty folder, and {str(folder)!r} is neither")
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()  # fail now if it cannot be written
    return folder
