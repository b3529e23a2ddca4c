"""What `evaluate`, `compare` and `tournament` return: figures, and the ways to show them."""

from dataclasses import dataclass

from tenpennies_env.core.rules.options import Options
from tenpennies_env.evaluation import csv_report, html_report, intervals, text_report
from tenpennies_env.evaluation.figures import (
    ComparisonFigures,
    EvaluationFigures,
    Rating,
    RoundFigures,
    TournamentFigures,
)
from tenpennies_env.evaluation.score_sheets import Sheets

__all__ = [
    "Comparison",
    "Evaluation",
    "Rating",
    "Result",
    "RoundFigures",
    "Tournament",
    "summarise",
]


@dataclass(frozen=True)
class Evaluation(EvaluationFigures):
    """One agent's results against its opponents. `str()` gives the tables for people."""

    def to_csv(self) -> str:
        """A header and a row, with versions, options and seed."""
        return csv_report.as_csv(self)

    def __str__(self) -> str:
        return text_report.as_text(self)


@dataclass(frozen=True)
class Comparison(ComparisonFigures[Evaluation]):
    """Two agents on the same deals. `str()` gives the tables for people."""

    def to_csv(self) -> str:
        """A header and a row for each agent, with versions, options and seed."""
        return csv_report.as_csv(self)

    def __str__(self) -> str:
        return text_report.as_text(self)


@dataclass(frozen=True)
class Tournament(TournamentFigures[Evaluation]):
    """A round robin. `str()` gives the tables for people."""

    def to_csv(self) -> str:
        """A header and a row for each match, with versions, options and seed."""
        return csv_report.as_csv(self)

    def to_html(self) -> str:
        """A report with plots, as one page that needs no other file."""
        return html_report.as_html(self)

    def __str__(self) -> str:
        return text_report.as_text(self)


Result = Evaluation | Comparison | Tournament


def summarise(agent: str, against: str, sheets: Sheets, seed: int, options: Options) -> Evaluation:
    wins, scores, margins, money = sheets.wins, sheets.scores[..., 0], sheets.margins, sheets.money
    return Evaluation(
        agent=agent,
        against=against,
        games=wins.size,
        deals=len(wins),
        win_rate=float(wins.mean()),
        win_rate_ci=intervals.rate_interval(wins),
        mean_score=float(scores.mean()),
        mean_score_ci=intervals.mean_interval(scores),
        score_margin=float(margins.mean()),
        score_margin_ci=intervals.mean_interval(margins),
        money=float(money.mean()),
        money_ci=intervals.mean_interval(money),
        effective_games=intervals.effective_games(wins),
        variance_saved=intervals.variance_saved(wins),
        margin_variance_saved=intervals.variance_saved(margins),
        rounds=_by_round(sheets, options, slice(0, 1)),
        opponent_rounds=_by_round(sheets, options, slice(1, None)),
        seed=seed,
        options=options,
    )


def _by_round(sheets: Sheets, options: Options, places: slice) -> tuple[RoundFigures, ...]:
    return tuple(
        RoundFigures(
            round=number,
            points=float(sheets.points[:, :, row, places].mean()),
            contract_made=float(sheets.down[:, :, row, places].mean()),
            went_out=float(sheets.out[:, :, row, places].mean()),
            blocked=float(sheets.blocked[:, :, row].mean()),
            pennies_spent=float(sheets.buys[:, :, row, places].mean()),
        )
        for row, number in enumerate(options.rounds)
    )
