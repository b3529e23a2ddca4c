"""A run's learning curve: its results in the training games, and in its evaluations."""

import io
from collections import defaultdict
from typing import Any, TypeAlias

from tenpennies_env.plotting import add_legend, new_figure
from tenpennies_env.progress import printable
from tenpennies_env.training.run_folders.checkpoint import Progress

MAX_POINTS = 1000

# Each point is the steps, the seconds and the figure.
Series: TypeAlias = list[tuple[float, float, float]]


def add_point(curve: list[dict[str, Any]], point: dict[str, Any]) -> None:
    """Append a point. A long curve is thinned, so that memory and checkpoints stay flat."""
    curve.append(point)
    if len(curve) > MAX_POINTS:
        # Drop the point with the nearest neighbours, which keeps the spacing even.
        crowded = min(
            range(1, len(curve) - 1), key=lambda at: curve[at + 1]["steps"] - curve[at - 1]["steps"]
        )
        del curve[crowded]


def win_rates(progress: Progress) -> dict[str, Series]:
    """The evaluations, by opponent and table size."""
    found = defaultdict(list)
    for row in progress.evaluations:
        label = f"{printable(row['against'])} at {row['players']} seats"
        found[label].append((row["steps"], row["seconds"], row["win_rate"]))
    return dict(found)


def finishes_ahead(progress: Progress) -> dict[str, Series]:
    """The training games, by opponent."""
    found = defaultdict(list)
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
        "Win rate in evaluations": win_rates(progress),
        "Training games finished ahead": finishes_ahead(progress),
    }
    panels = {title: lines for title, lines in shares.items() if lines}
    panels["Mean score (lower is better)"] = {"": mean_scores(progress)}
    image = io.BytesIO()
    with new_figure(5 * len(panels), 3.8) as figure:
        for axes, title in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            for points in panels[title].values():
                axes.plot(
                    [point[0] for point in points], [point[2] for point in points], ".-", ms=3
                )
            if title in shares:
                lines = dict(zip(panels[title], axes.lines, strict=True))
                add_legend(axes, lines, loc="lower right")
            style_axes(axes, title, by_time=False, is_share=title in shares)
        figure.savefig(image, format="png", dpi=100)
    return image.getvalue()
