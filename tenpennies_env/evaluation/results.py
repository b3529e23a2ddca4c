"""What `evaluate`, `compare` and `tournament` return: figures, and the ways to show them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tenpennies_env.agents.seats.entrants import checksums_of
from tenpennies_env.core.rules.options import Options
from tenpennies_env.evaluation.methods import Method, OtherSeats
from tenpennies_env.evaluation.playing.schedule import Schedule
from tenpennies_env.evaluation.playing.score_sheets import Sheets, joined
from tenpennies_env.evaluation.reports import csv_report, html_report, text_report
from tenpennies_env.evaluation.statistics import intervals
from tenpennies_env.evaluation.statistics.figures import (
    ComparisonFigures,
    EvaluationFigures,
    Figures,
    IllegalMoves,
    OpponentFigures,
    Rating,
    RoundFigures,
    TournamentFigures,
)
from tenpennies_env.evaluation.statistics.game_rows import GameLog
from tenpennies_env.exceptions import BadValueError

# Stored pickles look for `Rating` and `RoundFigures` here.
__all__ = ["Comparison", "Evaluation", "Rating", "RoundFigures", "Tournament"]


class _Shown(Figures):
    def to_csv(self) -> str:
        """A header and a row for each match, with versions, options and seed."""
        return csv_report.matches_as_csv(self)

    def __str__(self) -> str:
        return text_report.as_text(self)


@dataclass(frozen=True)
class Evaluation(_Shown, EvaluationFigures):
    """One agent's results against its opponents. `str()` gives the tables for people."""

    def _keep(self, logs: list[GameLog]) -> None:
        """Not as a field, so that `dataclasses.asdict` of a result stays plain data."""
        # Stored pickles have one log, under the first of these names.
        vars(self)["_game_log"], *vars(self)["_more_logs"] = logs

    def game_rows(self) -> Iterator[dict[str, Any]]:
        """Each game's result, as a row of plain values. A method's come seed after seed."""
        if "_game_log" not in vars(self):
            raise BadValueError("only a result of evaluate or compare keeps its games")
        logs = vars(self)["_game_log"], *vars(self).get("_more_logs", ())
        return (row for log in logs for row in log.rows())

    def games_to_csv(self) -> str:
        """`game_rows` under a header."""
        return csv_report.table_as_csv(self.game_rows())


@dataclass(frozen=True)
class Comparison(_Shown, ComparisonFigures[Evaluation]):
    """Two agents on the same deals. `str()` gives the tables for people."""

    def game_rows(self) -> Iterator[dict[str, Any]]:
        """The first agent's games, and then the second's."""
        return itertools.chain(self.first.game_rows(), self.second.game_rows())

    def games_to_csv(self) -> str:
        """`game_rows` under a header."""
        return csv_report.table_as_csv(self.game_rows())


@dataclass(frozen=True)
class Tournament(_Shown, TournamentFigures[Evaluation]):
    """A round robin. `str()` gives the tables for people."""

    def to_html(self) -> str:
        """A report with plots, as one page that needs no other file."""
        return html_report.as_html(self)


def summarise(
    method: Method, others: OtherSeats, played: Sequence[Sheets], schedule: Schedule
) -> Evaluation:
    """`played` has the sheets of each of the method's agents."""
    sheets, has_seeds = joined(played, axis=1), len(played) > 1
    wins, options = sheets.wins, schedule.options
    return Evaluation(
        agent=method.name,
        against=others.name,
        games=wins.size // len(played),
        deals=len(wins),
        **_headline(played, 0),
        effective_games=intervals.effective_games(wins),
        variance_saved=intervals.variance_saved(wins),
        margin_variance_saved=intervals.variance_saved(sheets.margins),
        rounds=_by_round(sheets, options, slice(0, 1)),
        opponent_rounds=_by_round(sheets, options, slice(1, None)),
        seed=schedule.seed,
        options=options,
        agents=tuple(entrant.name for entrant in method.entrants) if has_seeds else None,
        win_rates=tuple(float(each.wins.mean()) for each in played) if has_seeds else None,
        opponents=_opponents(others, played) if others.is_mixed else None,
        illegal=_illegal_moves(sheets) if schedule.replaces_illegal else None,
        checksums=checksums_of([*method.entrants, *others.entrants]),
    )


def _opponents(others: OtherSeats, played: Sequence[Sheets]) -> tuple[OpponentFigures, ...]:
    return tuple(
        OpponentFigures(
            entrant.name,
            **_headline(played, place),
            illegal_moves=sum(int(sheets.illegal[..., place].sum()) for sheets in played),
        )
        for place, entrant in enumerate(others.entrants, start=1)
    )


def _headline(played: Sequence[Sheets], place: int) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, everyones, interval in (
        ("win_rate", "all_wins", intervals.rate_interval_over_agents),
        ("mean_score", "scores", intervals.mean_interval_over_agents),
        ("score_margin", "all_margins", intervals.mean_interval_over_agents),
        ("money", "all_money", intervals.mean_interval_over_agents),
    ):
        own = np.array([getattr(sheets, everyones)[..., place] for sheets in played])
        figures |= {name: float(own.mean()), f"{name}_ci": interval(own)}
    return figures


def _illegal_moves(sheets: Sheets) -> IllegalMoves:
    own = sheets.illegal[..., 0]
    return IllegalMoves(
        moves=int(own.sum()),
        decisions=int(sheets.decisions[..., 0].sum()),
        games=int((own > 0).sum()),
        opponent_moves=int(sheets.illegal[..., 1:].sum()),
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
