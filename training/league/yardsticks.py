"""A run's evaluations: against fixed opponents as it goes, and at its end against its start."""

import itertools
import multiprocessing
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tenpennies_env.agents.network.storage import StoredModel, read_model
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.evaluation.matches import evaluate
from tenpennies_env.evaluation.reports.text_report import changed_options
from tenpennies_env.training.plan import Plan
from tenpennies_env.training.resolving import BASELINES
from tenpennies_env.training.run_folders.checkpoint import Progress
from tenpennies_env.training.run_folders.curve import match_label
from tenpennies_env.training.settings import evaluated_tables

START = "its start"
# Games against each opponent in the closing report, unless the user says.
_AT_ALL_TABLES, _FEWEST = 2000, 200


class PeriodicEvaluation:
    def __init__(self, plan: Plan, start: Path) -> None:
        self._settings, self._architecture = plan.settings, plan.architecture
        self._opponents, self._start = plan.rivals, start

    def play(self, model: StoredModel, progress: Progress) -> Iterator[dict[str, Any]]:
        """Each match that these weights have not had yet, as a row of the run's evaluations."""
        settings, opponents = self._settings, list(self._opponents)
        games, seed = settings.eval_games, settings.eval_seed
        if progress.share_of(settings) == 1 and settings.init and self._start.exists():
            opponents.append(Entrant(START, self._architecture.agent(read_model(self._start))))
        for options, opponent in itertools.product(evaluated_tables(settings), opponents):
            match = {
                "steps": progress.steps,
                "against": opponent.name,
                "players": options.players,
                **({"options": " ".join(changed_options(options))} if settings.variants else {}),
                "games": games + -games % options.players,
                "seed": seed,
            }
            if any(match.items() <= row.items() for row in progress.evaluations):
                continue
            agent = self._architecture.agent(model)
            result = evaluate(agent, opponent, games=games, seed=seed, workers=1, **asdict(options))
            yield match | {
                "seconds": round(progress.seconds, 3),
                "win_rate": result.win_rate,
                "win_rate_ci_low": result.win_rate_ci[0],
                "win_rate_ci_high": result.win_rate_ci[1],
                "mean_score": result.mean_score,
                "score_margin": result.score_margin,
            }

    def closing_lines(
        self, model: StoredModel, opponents: Sequence[Entrant], games: int | None
    ) -> Iterator[str]:
        """The finished model's results in its own game, on other deals than its evaluations'."""
        own = evaluated_tables(replace(self._settings, eval_players=None))
        tables = dict.fromkeys(own + evaluated_tables(self._settings))
        seed = 1 if self._settings.eval_seed == 0 else 0
        games = games or min(self._settings.eval_games, max(_FEWEST, _AT_ALL_TABLES // len(tables)))
        # One seed among several leaves the other cores to the others.
        workers = 1 if multiprocessing.parent_process() else None
        for opponent, options in itertools.product(opponents, tables):
            agent = self._architecture.agent(model)
            result = evaluate(
                agent, opponent, games=games, seed=seed, workers=workers, **asdict(options)
            )
            name = opponent.name if opponent.name in BASELINES else repr(opponent.name)
            changed = " ".join(changed_options(options)) if self._settings.variants else ""
            low, high = result.win_rate_ci
            yield (
                f"Against {name} at {options.players} seats{changed and f' with {changed}'} it "
                f"wins {result.win_rate:.1%} of {result.games:,} games (95% interval {low:.1%} to "
                f"{high:.1%}), with a mean score of {result.mean_score:.0f}."
            )


def verdicts(progress: Progress) -> Iterator[str]:
    """Whether the run has made the model that it started from better."""
    for row in progress.evaluations:
        if (row["steps"], row["against"]) == (progress.steps, START):
            low, high, even = row["win_rate_ci_low"], row["win_rate_ci_high"], 1 / row["players"]
            verdict = "It got better." if low > even else "These games show no clear change."
            if high < even:
                verdict = (
                    "It got worse. A lower learning_rate, a longer critic_warmup, or the model's "
                    "own reward and opponents are safer."
                )
            yield (
                f"Against {match_label(row)} it wins {row['win_rate']:.1%} of {row['games']:,} "
                f"games (95% interval {low:.1%} to {high:.1%}). {verdict}"
            )
