"""A run's evaluations: against fixed opponents as it goes, and at its end against its start."""

import itertools
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tenpennies_env.agents.network.storage import StoredModel, read_model
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.evaluation.matches import evaluate
from tenpennies_env.evaluation.reports.text_report import changed_options
from tenpennies_env.progress import announce
from tenpennies_env.training.plan import Plan
from tenpennies_env.training.run_folders.checkpoint import Progress
from tenpennies_env.training.run_folders.curve import match_label

START = "its start"


class PeriodicEvaluation:
    def __init__(self, plan: Plan, opponents: Sequence[Entrant], start: Path) -> None:
        self._settings, self._architecture = plan.settings, plan.architecture
        self._opponents, self._start = opponents, start

    def play(self, model: StoredModel, progress: Progress) -> Iterator[dict[str, Any]]:
        """Each match that these weights have not had yet, as a row of the run's evaluations."""
        settings, opponents = self._settings, list(self._opponents)
        if progress.share_of(settings) == 1 and settings.init and self._start.exists():
            opponents.append(Entrant(START, self._architecture.agent(read_model(self._start))))
        for options, opponent in itertools.product(settings._distinct_options(), opponents):
            match = {
                "steps": progress.steps,
                "against": opponent.name,
                "players": options.players,
                **({"options": " ".join(changed_options(options))} if settings.variants else {}),
                "games": settings.eval_games + -settings.eval_games % options.players,
                "seed": settings.eval_seed,
            }
            if any(match.items() <= row.items() for row in progress.evaluations):
                continue
            agent, deals = (
                self._architecture.agent(model),
                (settings.eval_games, settings.eval_seed),
            )
            result = evaluate(
                agent, opponent, games=deals[0], seed=deals[1], workers=1, **asdict(options)
            )
            yield match | {
                "seconds": round(progress.seconds, 3),
                "win_rate": result.win_rate,
                "win_rate_ci_low": result.win_rate_ci[0],
                "win_rate_ci_high": result.win_rate_ci[1],
                "mean_score": result.mean_score,
                "score_margin": result.score_margin,
            }


def tell_verdicts(progress: Progress) -> None:
    for row in progress.evaluations:
        if (row["steps"], row["against"]) == (progress.steps, START):
            low, high, even = row["win_rate_ci_low"], row["win_rate_ci_high"], 1 / row["players"]
            verdict = "These games show no clear change."
            if not low <= even <= high:
                verdict = "It got better." if low > even else "It got worse."
            announce(
                f"Against {match_label(row)} it wins {row['win_rate']:.1%} of {row['games']:,} "
                f"games (95% interval {low:.1%} to {high:.1%}). {verdict}"
            )
            if high < even:
                warnings.warn(
                    "this run has made its model worse. A lower learning_rate, a longer "
                    "critic_warmup, or the model's own reward and opponents are safer.",
                    stacklevel=1,
                )
