"""`evaluate` and `compare`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tenpennies_env.agents.by_name.names import GREEDY
from tenpennies_env.agents.by_name.resolver import Opponents
from tenpennies_env.agents.seats.entrants import with_unique_names
from tenpennies_env.core.rules.state import Floats
from tenpennies_env.core.runtime.checks import true_or_false
from tenpennies_env.evaluation.methods import (
    Method,
    MethodSource,
    OtherSeats,
    method_of,
    other_seats,
)
from tenpennies_env.evaluation.playing.deals import deal_seeds
from tenpennies_env.evaluation.playing.kept import KeptGames, claimed_for_records
from tenpennies_env.evaluation.playing.schedule import Schedule
from tenpennies_env.evaluation.playing.score_sheets import Sheets
from tenpennies_env.evaluation.results import Comparison, Evaluation, summarise
from tenpennies_env.evaluation.statistics import intervals
from tenpennies_env.evaluation.statistics.game_rows import GameLog
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import PathName, user_path


def evaluate(
    agent: MethodSource,
    against: Opponents = GREEDY,
    *,
    players: int = 2,
    games: int = 2000,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    records: PathName | None = None,
    resume: bool = False,
    on_illegal: str = "raise",
    concurrent: int = 1,
    **options: Any,
) -> Evaluation:
    """Measure an agent on duplicate deals: each is played with the agent in every seat.

    Args:
        agent: Anything that `load_agent` takes. Or a method: a list of agents that are its training
            seeds, or the folder of `train --seeds`. The intervals then cover the seeds too.
        against: An agent for all the other seats. Or a list, with one for each of them.
        players: 2 to 8.
        games: Up to 10,000,000, rounded up to a multiple of `players`.
        seed: Decides the deals and the agents' seeds.
        workers: How many processes play. None uses the available cores for a long job among the
            package's own agents, and keeps yours in this process. Yours goes to workers only as
            `"module:factory"`, which each of them imports. The result does not depend on it.
        progress: Show a bar on standard error.
        records: A new or empty folder that gets a record of each game, as it ends.
        resume: Play only the games that `records` lacks. This is your word that your own agent is
            the same. Other names, weights, options or another seed are refused.
        on_illegal: `"random"` plays a random move in the place of an illegal one, and counts it.
        concurrent: Up to 1,024 games at once in threads, for agents that wait on a network.
        **options: The game's other options; see `Options`.

    Raises:
        AgentError: An agent raised, or played an illegal move.
    """
    options = {"players": players, **options}
    schedule = Schedule(games, seed, workers, progress, options, on_illegal, concurrent)
    if true_or_false("resume", resume) and records is None:
        raise BadValueError("resume needs records, the folder in which the games were saved")
    method, others = method_of(agent), other_seats(against, schedule.options.players)
    if records is not None:
        return _recorded(method, others, schedule, user_path(records), resume)
    played = schedule.play(others.lineups(method.entrants), is_mixed=others.is_mixed)
    return _evaluation(method, others, played, schedule)


def compare(
    first: MethodSource,
    second: MethodSource,
    against: Opponents = GREEDY,
    *,
    players: int = 2,
    games: int = 2000,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    on_illegal: str = "raise",
    concurrent: int = 1,
    **options: Any,
) -> Comparison:
    """Evaluate two agents or methods on the same deals, with intervals for their differences.

    Each agent plays `games` games. The arguments are those of `evaluate`.
    """
    options = {"players": players, **options}
    schedule = Schedule(games, seed, workers, progress, options, on_illegal, concurrent)
    one, two = method_of(first), method_of(second)
    if one.name == two.name:
        renamed = [replace(entrant, name=f"{entrant.name} (2)") for entrant in two.entrants]
        two = Method(f"{two.name} (2)", renamed)
    others = other_seats(against, schedule.options.players)
    played = schedule.play(others.lineups([*one.entrants, *two.entrants]), is_mixed=others.is_mixed)
    both = played[: len(one.entrants)], played[len(one.entrants) :]
    wins = [np.array([sheets.wins for sheets in side]) for side in both]
    margins = [np.array([sheets.margins for sheets in side]) for side in both]
    return Comparison(
        first=_evaluation(one, others, both[0], schedule),
        second=_evaluation(two, others, both[1], schedule),
        win_rate_difference=_mean_difference(*wins),
        win_rate_difference_ci=intervals.rate_difference_interval_over_agents(*wins),
        score_margin_difference=_mean_difference(*margins),
        score_margin_difference_ci=intervals.difference_interval_over_agents(*margins),
        narrowed_most_by=intervals.what_narrows_most(*wins) if len(played) > 2 else None,
    )


def _mean_difference(first: Floats, second: Floats) -> float:
    return float((first.mean(axis=0) - second.mean(axis=0)).mean())


def _evaluation(
    method: Method,
    others: OtherSeats,
    played: Sequence[Sheets],
    schedule: Schedule,
    games_from_records: int | None = None,
) -> Evaluation:
    """A summary that also keeps its games."""
    result = summarise(method, others, played, schedule)
    result = replace(result, games_from_records=games_from_records)
    seated = [[entrant.name for entrant in lineup] for lineup in others.lineups(method.entrants)]
    by_agent = zip(seated, played, strict=True)
    result._keep([GameLog(names, sheets, schedule.seed) for names, sheets in by_agent])
    return result


def _recorded(
    method: Method, others: OtherSeats, schedule: Schedule, folder: Path, resume: bool
) -> Evaluation:
    others = _named_apart(method, others)
    lineups = others.lineups(method.entrants)
    schedule.require_seats(lineups)
    with claimed_for_records(folder, len(lineups), resume) as folders:
        stores = [
            KeptGames(place, lineup, schedule.options, schedule.deals)
            for place, lineup in zip(folders, lineups, strict=True)
        ]
        for store in stores if resume else ():
            seeds = deal_seeds(schedule.seed, schedule.deals)
            store.adopt_games(seeds, schedule.replaces_illegal, others.is_mixed)
        played = [
            schedule.play([lineup], store, is_mixed=others.is_mixed)[0]
            for lineup, store in zip(lineups, stores, strict=True)
        ]
    found = sum(len(store.found) for store in stores) if resume else None
    return _evaluation(method, others, played, schedule, found)


def _named_apart(method: Method, others: OtherSeats) -> OtherSeats:
    """A record knows its players only by name. One opponent in several seats is one side."""
    sides = [(each.name, each.version or id(each.agent)) for each in others.entrants]
    distinct = dict(zip(sides, others.entrants, strict=True))
    everyone = with_unique_names([*method.entrants, *distinct.values()])
    named = dict(zip(distinct, everyone[len(method.entrants) :], strict=True))
    entrants = [
        replace(e, name=named[side].name) for e, side in zip(others.entrants, sides, strict=True)
    ]
    name = ", ".join(each.name for each in entrants) if others.is_mixed else entrants[0].name
    return OtherSeats(entrants, name, others.is_mixed)
