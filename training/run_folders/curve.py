"""A run's learning curve: its results in the training games, and in its evaluations."""

import io
from collections import defaultdict
from typing import Any, TypeAlias

import numpy as np

from tenpennies_env.plotting import add_legend, new_figure
from tenpennies_env.progress import printable
from tenpennies_env.training.run_folders.checkpoint import Progress

MAX_POINTS = 1000
# More would hide the curves, and could not be told apart by colour.
_MOST_IN_A_LEGEND = 12

# Each point is the steps, the seconds, the figure, and the ends of its interval if it has one.
Series: TypeAlias = list[tuple[float, ...]]


def add_point(curve: list[dict[str, Any]], point: dict[str, Any]) -> None:
    """Append a point. A long curve is thinned, so that memory and checkpoints stay flat."""
    curve.append(point)
    if len(curve) > MAX_POINTS:
        # Drop the point with the nearest neighbours, which keeps the spacing even.
        crowded = min(
            range(1, len(curve) - 1), key=lambda at: curve[at + 1]["steps"] - curve[at - 1]["steps"]
        )
        del curve[crowded]


def match_label(row: dict[str, Any]) -> str:
    options = f" with {row['options']}" if row.get("options") else ""
    return f"{printable(row['against'])} at {row['players']} seats{options}"


def win_rates(progress: Progress) -> dict[str, Series]:
    """The evaluations, by opponent and table."""
    found = defaultdict(list)
    for row in progress.evaluations:
        keys = ("steps", "seconds", "win_rate", "win_rate_ci_low", "win_rate_ci_high")
        found[match_label(row)].append(tuple(row[key] for key in keys))
    return dict(found)


def draw_series(
    axes: Any, at: Any, figures: Any, style: str = "-", colour: str | None = None
) -> Any:
    """A line, and a bar for each interval. `figures` is a series without its first two columns."""
    (line,) = axes.plot(at, figures[:, 0], f".{style}", color=colour, ms=3)
    if figures.shape[1] > 1:
        axes.vlines(at, figures[:, 1], figures[:, 2], color=line.get_color(), linewidth=1)
    return line


def finishes_ahead(progress: Progress) -> dict[str, Series]:
    """The training games, by opponent."""
    found: defaultdict[str, Series] = defaultdict(list)
    for point in progress.curve:
        for name, share in point["ahead_of"].items():
            found[printable(name)].append((point["steps"], point["seconds"], share))
    return dict(found)


def mean_scores(progress: Progress) -> Series:
    return [(point["steps"], point["seconds"], point["mean_score"]) for point in progress.curve]


def style_axes(axes: Any, title: str, by_time: bool, is_share: bool) -> None:
    from matplotlib.ticker import EngFormatter

    axes.set(title=title, xlabel="minutes" if by_time else "steps")
    if not by_time:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if is_share:
        axes.set_ylim(0, 1)
        axes.yaxis.set_major_formatter("{x:.0%}")
    axes.grid(alpha=0.3)


def curve_png(progress: Progress) -> bytes:
    shares = {
        "Win rate in evaluations (95% intervals)": win_rates(progress),
        "Training games finished ahead": finishes_ahead(progress),
    }
    panels = {title: lines for title, lines in shares.items() if lines}
    panels["Mean score (lower is better)"] = {"": mean_scores(progress)}
    image = io.BytesIO()
    with new_figure(5 * len(panels), 3.8) as figure:
        for axes, title in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            curves = {label: np.array(points) for label, points in panels[title].items() if points}
            lines = {
                label: draw_series(axes, each[:, 0], each[:, 2:]) for label, each in curves.items()
            }
            if title in shares and len(lines) <= _MOST_IN_A_LEGEND:
                add_legend(axes, lines, loc="lower right")
            style_axes(axes, title, by_time=False, is_share=title in shares)
        figure.savefig(image, format="png", dpi=100)
    return image.getvalue()
