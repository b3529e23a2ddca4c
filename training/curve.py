"""The learning curve: the learner's results in its training games."""

import io
from typing import Any

MAX_POINTS = 1000


def add_point(curve: list[dict[str, Any]], point: dict[str, Any]) -> None:
    """Append a point. A long curve is thinned, so that memory and checkpoints stay flat."""
    curve.append(point)
    if len(curve) > MAX_POINTS:
        # Drop the point with the nearest neighbours, which keeps the spacing even.
        crowded = min(
            range(1, len(curve) - 1), key=lambda at: curve[at + 1]["steps"] - curve[at - 1]["steps"]
        )
        del curve[crowded]


def curve_png(curve: list[dict[str, Any]]) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, PercentFormatter

    figure = Figure(figsize=(10, 3.8), layout="constrained")
    ahead, score = figure.subplots(1, 2)
    names = list(dict.fromkeys(name for point in curve for name in point["ahead_of"]))
    for name in names:
        points = [point for point in curve if name in point["ahead_of"]]
        ahead.plot([p["steps"] for p in points], [p["ahead_of"][name] for p in points], ".-", ms=3)
    if names:
        for label in ahead.legend(ahead.lines, names, loc="lower right").get_texts():
            label.set_parse_math(False)
    ahead.set(title="Games finished ahead of each opponent", ylim=(0, 1))
    ahead.yaxis.set_major_formatter(PercentFormatter(1))
    score.plot([p["steps"] for p in curve], [p["mean_score"] for p in curve], ".-", ms=3)
    score.set(title="Mean score (lower is better)")
    for axes in (ahead, score):
        axes.set_xlabel("steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100)
    return image.getvalue()
