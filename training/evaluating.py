"""A run's evaluations: against fixed opponents as it goes, and in a report at its end."""

import itertools
import multiprocessing
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from tenpennies_env.agents.by_name.names import PAST, SELF
from tenpennies_env.agents.by_name.resolver import resolve
from tenpennies_env.agents.network.storage import StoredModel, read_model
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.core.rules.options import Options
from tenpennies_env.evaluation.matches import evaluate
from tenpennies_env.evaluation.reports.text_report import changed_options
from tenpennies_env.training.plan import Plan
from tenpennies_env.training.resolving import BASELINES
from tenpennies_env.training.run_folders.plots import match_label
from tenpennies_env.training.settings import Settings, evaluated_tables

_START = "its start"
# Games against each opponent in the closing report, unless the user says.
_AT_ALL_TABLES, _FEWEST = 2000, 200


def play_due_matches(plan: Plan, model: StoredModel) -> Iterator[dict[str, Any]]:
    """Each match that these weights have not had yet, as a row of the run's evaluations."""
    settings, progress, opponents = plan.settings, plan.start.progress, list(plan.rivals)
    games, seed = settings.eval_games, settings.eval_seed
    if progress.share_of(settings) == 1 and settings.init and plan.folder.start.exists():
        opponents.append(Entrant(_START, plan.architecture.agent(read_model(plan.folder.start))))
    for options, opponent in itertools.product(evaluated_tables(settings), opponents):
        match = {
            "steps": progress.steps,
            **_match_columns(settings, opponent.name, options),
            "games": games + -games % options.players,
            "seed": seed,
        }
        if any(match.items() <= row.items() for row in progress.evaluations):
            continue
        agent = plan.architecture.agent(model)
        result = evaluate(agent, opponent, games=games, seed=seed, workers=1, **asdict(options))
        yield match | {
            "seconds": round(progress.seconds, 3),
            "win_rate": result.win_rate,
            "win_rate_ci_low": result.win_rate_ci[0],
            "win_rate_ci_high": result.win_rate_ci[1],
            "mean_score": result.mean_score,
            "score_margin": result.score_margin,
        }


def _match_columns(settings: Settings, against: str, options: Options) -> dict[str, Any]:
    changed = {"options": " ".join(changed_options(options))} if settings.variants else {}
    return {"against": against, "players": options.players, **changed}


def closing_lines(plan: Plan, games: int | None, baselines: Sequence[str]) -> Iterator[str]:
    progress = plan.start.progress
    yield f"{plan.folder} holds a policy trained for {progress.steps:,} steps."
    for row in progress.evaluations:
        if (row["steps"], row["against"]) == (progress.steps, _START):
            yield _verdict(row)
    if games != 0:
        named = [name for name in plan.run.latest_opponents if not name.startswith("<")]
        opponents = {name: resolve(name) for name in baselines} | {
            name: plan.agents.get(name) or plan.load_agent(name)
            for name in named
            if name not in (SELF, PAST)
        }
        yield from _final_results(plan, [*opponents.values()], games)


def _verdict(row: dict[str, Any]) -> str:
    """Whether the run has made the model that it started from better."""
    low, high, even = row["win_rate_ci_low"], row["win_rate_ci_high"], 1 / row["players"]
    verdict = "It got better." if low > even else "These games show no clear change."
    if high < even:
        verdict = (
            "It got worse. A lower learning_rate, a longer critic_warmup, or the model's own "
            "reward and opponents are safer."
        )
    return f"{_wins(row, row['win_rate'], row['games'], low, high)}. {verdict}"


def _final_results(plan: Plan, opponents: Sequence[Entrant], games: int | None) -> Iterator[str]:
    """The finished model's results in its own game, on other deals than its evaluations'."""
    settings, model = plan.settings, plan.folder.checkpoint().model
    own = evaluated_tables(replace(settings, eval_players=None))
    tables = dict.fromkeys(own + evaluated_tables(settings))
    seed = 1 if settings.eval_seed == 0 else 0
    games = games or min(settings.eval_games, max(_FEWEST, _AT_ALL_TABLES // len(tables)))
    # One seed among several leaves the other cores to the others.
    workers = 1 if multiprocessing.parent_process() else None
    for opponent, options in itertools.product(opponents, tables):
        agent = plan.architecture.agent(model)
        result = evaluate(
            agent, opponent, games=games, seed=seed, workers=workers, **asdict(options)
        )
        name = opponent.name if opponent.name in BASELINES else repr(opponent.name)
        match = _match_columns(settings, name, options)
        wins = _wins(match, result.win_rate, result.games, *result.win_rate_ci)
        yield f"{wins}, with a mean score of {result.mean_score:.0f}."


def _wins(match: dict[str, Any], share: float, games: int, low: float, high: float) -> str:
    return (
        f"Against {match_label(match)} it wins {share:.1%} of {games:,} games (95% interval "
        f"{low:.1%} to {high:.1%})"
    )
