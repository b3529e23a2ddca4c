"""`evaluate` and `compare`."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tenpennies_env.agents.by_name.names import GREEDY
from tenpennies_env.agents.by_name.resolver import AgentSource, Opponents, resolve, resolve_all
from tenpennies_env.agents.seats.entrants import Entrant, one_for_each_seat, with_unique_names
from tenpennies_env.core.runtime.checks import true_or_false
from tenpennies_env.evaluation.playing.deals import deal_seeds
from tenpennies_env.evaluation.playing.kept import KeptGames, claimed_for_records
from tenpennies_env.evaluation.playing.schedule import Schedule
from tenpennies_env.evaluation.playing.score_sheets import Sheets
from tenpennies_env.evaluation.results import Comparison, Evaluation, opponent_figures, summarise
from tenpennies_env.evaluation.statistics.game_rows import GameLog
from tenpennies_env.evaluation.statistics.intervals import mean_interval, rate_difference_interval
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import PathName, user_path


def evaluate(
    agent: AgentSource,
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
        agent: Anything that `load_agent` takes.
        against: The same, for all the other seats. Or a list, with one for each of them.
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
    entrant = resolve(agent)
    others = other_seats(against, schedule.options.players)
    if records is not None:
        return _recorded(entrant, others, schedule, user_path(records), resume)
    (sheets,) = schedule.play([(entrant, *others.entrants)], is_mixed=others.is_mixed)
    return _evaluation(entrant, others, sheets, schedule)


def compare(
    first: AgentSource,
    second: AgentSource,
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
    """Evaluate two agents on the same deals, with intervals for their differences.

    Each plays `games` games. The arguments are those of `evaluate`.
    """
    options = {"players": players, **options}
    schedule = Schedule(games, seed, workers, progress, options, on_illegal, concurrent)
    entrants = with_unique_names([resolve(first), resolve(second)])
    others = other_seats(against, schedule.options.players)
    matches = [(entrant, *others.entrants) for entrant in entrants]
    ours, theirs = schedule.play(matches, is_mixed=others.is_mixed)
    margins = ours.margins - theirs.margins
    return Comparison(
        first=_evaluation(entrants[0], others, ours, schedule),
        second=_evaluation(entrants[1], others, theirs, schedule),
        win_rate_difference=float((ours.wins - theirs.wins).mean()),
        win_rate_difference_ci=rate_difference_interval(ours.wins, theirs.wins),
        score_margin_difference=float(margins.mean()),
        score_margin_difference_ci=mean_interval(margins),
    )


class OtherSeats(NamedTuple):
    entrants: list[Entrant]
    name: str
    is_mixed: bool


def other_seats(against: Opponents, players: int) -> OtherSeats:
    named = resolve_all(against)
    name = ", ".join(entrant.name for entrant in named)
    return OtherSeats(one_for_each_seat(named, players - 1), name, len(named) > 1)


def _evaluation(
    agent: Entrant,
    others: OtherSeats,
    sheets: Sheets,
    schedule: Schedule,
    resumed: int | None = None,
) -> Evaluation:
    names = [entrant.name for entrant in (agent, *others.entrants)]
    result = replace(
        summarise(agent.name, others.name, sheets, schedule),
        opponents=opponent_figures(names, sheets) if others.is_mixed else None,
        games_from_records=resumed,
    )
    result._keep(GameLog(names, sheets, schedule.seed))
    return result


def _recorded(
    agent: Entrant, others: OtherSeats, schedule: Schedule, folder: Path, resume: bool
) -> Evaluation:
    others = _named_apart(agent, others)
    lineup = (agent, *others.entrants)
    schedule.require_seats([lineup])
    with claimed_for_records(folder, resume):
        kept = KeptGames(folder, lineup, schedule.options, schedule.deals)
        if resume:
            seeds = deal_seeds(schedule.seed, schedule.deals)
            kept.take_up(seeds, schedule.conditions, others.is_mixed)
        (sheets,) = schedule.play([lineup], kept, is_mixed=others.is_mixed)
    return _evaluation(agent, others, sheets, schedule, len(kept.found) if resume else None)


def _named_apart(agent: Entrant, others: OtherSeats) -> OtherSeats:
    """A record knows its players only by name. One opponent in several seats is one side."""
    sides = [(each.name, each.version or id(each.agent)) for each in others.entrants]
    distinct = dict(zip(sides, others.entrants, strict=True))
    named = dict(zip(distinct, with_unique_names([agent, *distinct.values()])[1:], strict=True))
    entrants = [
        replace(e, name=named[side].name) for e, side in zip(others.entrants, sides, strict=True)
    ]
    name = ", ".join(each.name for each in entrants) if others.is_mixed else entrants[0].name
    return OtherSeats(entrants, name, others.is_mixed)
