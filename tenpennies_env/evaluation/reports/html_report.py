"""A tournament as one HTML page."""

import base64
import io
import itertools
import math
import warnings
from collections.abc import Mapping, Sequence
from importlib import resources
from statistics import fmean

from tenpennies_env.evaluation.reports import text_report as text
from tenpennies_env.evaluation.statistics.figures import (
    EvaluationFigures,
    TournamentFigures,
    versions,
)
from tenpennies_env.plotting import COLOURS, new_figure
from tenpennies_env.progress import printable

ANCHOR_COLOUR = "#7b8087"
UNPLOTTED_COLOUR = "#b9bdc2"
ROUND_PLOTS = {
    "contract_made": "Contract made",
    "went_out": "Went out",
    "pennies_spent": "Pennies spent",
    "points": "Points scored",
}


def as_html(result: TournamentFigures[EvaluationFigures]) -> str:
    import jinja2

    names = [rating.agent for rating in result.ratings]
    rivals = [name for name in names if name != result.anchor]
    colours = dict(zip(rivals, COLOURS, strict=False)) | {result.anchor: ANCHOR_COLOUR}
    matches_of = {name: [m for m in result.matches if m.agent == name] for name in names}
    ticks = _rating_ticks(result)

    def along_axis(elo: float) -> float:
        return round(100 * min(1, max(0, (elo - ticks[0]) / (ticks[-1] - ticks[0]))), 2)

    plots = {}
    try:
        for key, title in ROUND_PLOTS.items():
            plots[title] = _round_plot(key, matches_of, colours)
    except Exception as error:  # the figures matter more than their pictures
        warnings.warn(f"the report has no plots, as matplotlib failed: {error}", stacklevel=1)

    # Every value is escaped, and no name reaches a plot: the legend is HTML.
    jinja = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    jinja.filters.update(printable=printable, span=text.span, style=format)
    page = resources.files(__package__).joinpath("html_report.html.jinja").read_text("utf-8")
    return jinja.from_string(page).render(
        result=result,
        names=names,
        matches_of=matches_of,
        colours=colours,
        unplotted_colour=UNPLOTTED_COLOUR,
        ticks=ticks,
        along_axis=along_axis,
        shade=_shade,
        plots=plots,
        figures=text.FIGURES,
        conditions=text.conditions_of(result.matches[0]),
        caption=text.cross_table_caption(result),
        lead_note=text.lead_note(result),
        sweep_note=text.sweep_note(result),
        match_notes=text.match_notes(result).splitlines(),
        versions=versions(),
    )


def _rating_ticks(result: TournamentFigures[EvaluationFigures]) -> list[float]:
    ends = [end for r in result.ratings for end in (r.elo, *r.elo_ci) if math.isfinite(end)]
    low, high = min(ends) - 5, max(ends) + 5
    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    step = next(step for step in steps if high - low <= 8 * step)
    return [float(step * n) for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _shade(match: EvaluationFigures) -> str:
    """Blue above an even share of the wins and orange below, pale enough for dark text."""
    even = 1 / match.options.players
    if match.win_rate >= even:
        return f"rgba(0,114,178,{0.5 * (match.win_rate - even) / (1 - even):.2f})"
    return f"rgba(213,94,0,{0.5 * (even - match.win_rate) / even:.2f})"


def _round_plot(
    key: str, matches_of: Mapping[str, Sequence[EvaluationFigures]], colours: Mapping[str, str]
) -> str:
    """One figure by round, averaged over each agent's opponents, as an image's address."""
    with new_figure(4.8, 2.7) as figure:
        axes = figure.subplots()
        for name, colour in reversed(list(colours.items())):
            by_round = list(zip(*(match.rounds for match in matches_of[name]), strict=True))
            numbers = [figures[0].round for figures in by_round]
            means = [fmean(getattr(one, key) for one in figures) for figures in by_round]
            axes.plot(numbers, means, color=colour, marker="o", markersize=4, clip_on=False)
        axes.set_xticks(numbers)
        axes.set_xlabel("round", color="#5d646c", fontsize=9)
        axes.set_ylim(bottom=0)
        if key in ("contract_made", "went_out"):
            axes.set_ylim(top=1)
            axes.yaxis.set_major_formatter("{x:.0%}")
        axes.spines[:].set_visible(False)
        axes.grid(axis="y", color="#e4e2dc")
        axes.tick_params(length=0, pad=6, labelsize=9, colors="#5d646c")
        image = io.BytesIO()
        figure.savefig(image, format="svg", transparent=True, metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
