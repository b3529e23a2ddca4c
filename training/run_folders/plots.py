"""Learning curves: a run's own `curve.png`, and several methods in one figure."""

import io
import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from tenpennies_env.agents.by_name.names import seed_folders
from tenpennies_env.core.runtime.checks import one_of
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import PathName, user_path
from tenpennies_env.plotting import COLOURS, IMAGE_FORMATS, add_legend, new_figure
from tenpennies_env.progress import printable
from tenpennies_env.training.run_folders.checkpoint import Progress
from tenpennies_env.training.run_folders.folder import RunFolder

MAX_PANELS = 24
_COLUMNS = 3
# Two panels fill a paper's page from margin to margin, with text the size of its captions.
_PANEL_INCHES = (3.3, 2.5)
_FOR_PRINT = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_WITHOUT_A_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_LONGEST_LABEL = 60
# More would hide a run's curves, and could not be told apart by colour.
_MOST_IN_A_LEGEND = 12

# Each point is the steps, the seconds, the figure, and the ends of its interval if it has one.
Series: TypeAlias = list[tuple[float, ...]]


def curve_png(progress: Progress) -> bytes:
    shares = {
        "Win rate in evaluations (95% intervals)": _win_rates(progress),
        "Training games finished ahead": _finishes_ahead(progress),
    }
    panels = {title: curves for title, curves in shares.items() if curves}
    panels["Mean score (lower is better)"] = {"": _mean_scores(progress)} if progress.curve else {}
    image = io.BytesIO()
    with new_figure(5 * len(panels), 3.8) as figure:
        for place, (title, curves) in enumerate(panels.items(), start=1):
            axes = figure.add_subplot(1, len(panels), place)
            lines = {label: _draw(axes, [curve], by_time=False) for label, curve in curves.items()}
            if title in shares and len(lines) <= _MOST_IN_A_LEGEND:
                add_legend(axes, lines, loc="lower right")
            _style_axes(axes, title, by_time=False)
        figure.savefig(image, format="png", dpi=100)
    return image.getvalue()


def plot_runs(
    runs: PathName | Iterable[PathName] | Mapping[str, PathName | Iterable[PathName]],
    *,
    x: str = "steps",
    format: str = "png",
) -> bytes:
    """Draw the runs' evaluations, or for want of any their training games, and return the image.

    A method's line is the mean of its seeds, and its band goes from the lowest to the highest. A
    single run has a bar for each evaluation's 95% interval.

    Args:
        runs: A dict of methods by name, each a folder of `train --seeds` or a list of runs. Or a
            list of folders, in which runs share a line if they are known to differ in seed alone.
        x: `"steps"` or `"minutes"`.
        format: `"png"`, `"svg"` or `"pdf"`.
    """
    by_time = one_of("x", x, ("steps", "minutes")) == "minutes"
    one_of("format", format, IMAGE_FORMATS)
    if isinstance(runs, Mapping):
        methods = {str(name): _runs_in(folders) for name, folders in runs.items()}
    else:
        methods = methods_among(_listed(runs))
    if not methods or not all(methods.values()):
        raise BadValueError("name at least one run folder for each method")
    panels = _panels({name: [_progress(run) for run in each] for name, each in methods.items()})

    dashes = ("-", "--", ":", "-.")
    styles = dict(zip(methods, itertools.cycle(itertools.product(dashes, COLOURS)), strict=False))
    columns, rows = min(_COLUMNS, len(panels)), -(-len(panels) // _COLUMNS)
    width, height = _PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows + 0.18 * (len(methods) + 1)
    image, lines = io.BytesIO(), {}
    with new_figure(width, height, _FOR_PRINT) as figure:
        for place, title in enumerate(sorted(panels), start=1):
            axes = figure.add_subplot(rows, columns, place)
            for name, seeds in panels[title].items():
                label = printable(name) + f" ({len(seeds)} seeds)" * (len(seeds) > 1)
                lines[label] = _draw(axes, seeds, by_time, *styles[name])
            _style_axes(axes, title, by_time)
        has_bands = any(len(each) > 1 for each in methods.values())
        key = "Mean and range over seeds" if has_bands else None
        add_legend(figure, lines, loc="outside lower center", frameon=False, title=key)
        undated = _WITHOUT_A_DATE.get(format)
        figure.savefig(image, format=format, dpi=200, bbox_inches="tight", metadata=undated)
    return image.getvalue()


def methods_among(folders: Sequence[PathName]) -> dict[str, list[PathName]]:
    """By label: each folder of seeds, and each set of runs known to differ in seed alone."""
    groups: list[tuple[dict[str, Any] | None, dict[Any, PathName]]] = []
    for folder in {os.path.realpath(user_path(each)): each for each in folders}.values():
        run = RunFolder(folder)
        method, seed = run.method(), run.saved().settings.get("seed")
        alike = (runs for known, runs in groups if method and known == method and seed not in runs)
        if (runs := next(alike, None)) is None:
            groups.append((method, runs := {}))
        runs[seed] = folder
    known = [method for method, _ in groups if method]
    differing = (
        [key for key in known[0] if any(m[key] != known[0][key] for m in known)] if known else []
    )
    methods: dict[str, list[PathName]] = {}
    for method, runs in groups:
        names = [os.fspath(run) for run in runs.values()]
        label = names[0]
        if method and len(names) > 1:
            label = ", ".join(
                f"{key} {_in_words(method[key])}" for key in differing if key != "files"
            )
            if not 0 < len(label) <= _LONGEST_LABEL or label in methods:
                label = f"{names[0]} to {names[-1]}"
        methods[label] = _runs_in(names)
    return methods


def _in_words(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(f"{key}={_in_words(part)}" for key, part in value.items())
    if isinstance(value, list | tuple):
        return " ".join(map(_in_words, value))
    return "none" if value is None else str(value)


def _listed(folders: PathName | Iterable[PathName]) -> list[PathName]:
    return [folders] if isinstance(folders, str | os.PathLike) else list(folders)


def _runs_in(folders: PathName | Iterable[PathName]) -> list[PathName]:
    return [run for folder in _listed(folders) for run in seed_folders(folder) or _listed(folder)]


def _progress(run: PathName) -> Progress:
    folder = RunFolder(run)
    if not folder.has_checkpoint():
        raise FileNotFoundError(f"{folder} is not a run folder, or has no checkpoint yet")
    progress = folder.checkpoint().progress
    if not (progress.curve or progress.evaluations):
        raise BadValueError(f"{folder} has no results yet: it has not finished a game")
    return progress


def _panels(methods: Mapping[str, list[Progress]]) -> dict[str, dict[str, list[Series]]]:
    """By title, each method's curves. A method is drawn only where all of its seeds have one."""
    evaluated = all(run.evaluations for runs in methods.values() for run in runs)
    panels: dict[str, dict[str, list[Series]]] = defaultdict(dict)
    for name, runs in methods.items():
        curves = [_curves(run, evaluated) for run in runs]
        if not (titles := [title for title in curves[0] if all(title in each for each in curves)]):
            raise BadValueError(f"the runs of {name!r} were not evaluated in the same matches")
        for title in titles:
            panels[title][name] = [each[title] for each in curves]
    if len(panels) > MAX_PANELS:
        raise BadValueError(f"these runs need {len(panels)} panels, and the limit is {MAX_PANELS}")
    return panels


def _curves(run: Progress, evaluated: bool) -> dict[str, Series]:
    curves = {f"Win rate against {label}": line for label, line in _win_rates(run).items()}
    if not evaluated and run.curve:
        curves |= {f"Training: ahead of {who}": line for who, line in _finishes_ahead(run).items()}
        curves["Mean score in training"] = _mean_scores(run)
    return curves


def match_label(row: dict[str, Any]) -> str:
    options = f" with {row['options']}" if row.get("options") else ""
    return f"{printable(row['against'])} at {row['players']} seats{options}"


def _win_rates(progress: Progress) -> dict[str, Series]:
    """The evaluations, by opponent and table."""
    found = defaultdict(list)
    for row in progress.evaluations:
        keys = ("steps", "seconds", "win_rate", "win_rate_ci_low", "win_rate_ci_high")
        found[match_label(row)].append(tuple(row[key] for key in keys))
    return found


def _finishes_ahead(progress: Progress) -> dict[str, Series]:
    """The training games, by opponent."""
    found: defaultdict[str, Series] = defaultdict(list)
    for point in progress.curve:
        for name, share in point["ahead_of"].items():
            found[printable(name)].append((point["steps"], point["seconds"], share))
    return found


def _mean_scores(progress: Progress) -> Series:
    return [(point["steps"], point["seconds"], point["mean_score"]) for point in progress.curve]


def _draw(
    axes: Any, seeds: list[Series], by_time: bool, dash: str = "-", colour: str | None = None
) -> Any:
    """One seed with a bar for each interval, or the mean of several with a band round it."""
    curves = [np.array(series) for series in seeds]
    places = [curve[:, 1] / 60 if by_time else curve[:, 0] for curve in curves]
    at, figures = places[0], curves[0][:, 2:]
    if len(seeds) > 1:
        # As far as the shortest has come. Before a seed's first point there is nothing to draw.
        at = min(places, key=lambda along: along[-1])
        at = at[at >= min(at[-1], max(along[0] for along in places))]
        pairs = zip(places, curves, strict=True)
        each = np.array([np.interp(at, along, curve[:, 2]) for along, curve in pairs])
        axes.fill_between(at, each.min(axis=0), each.max(axis=0), color=colour, alpha=0.2, lw=0)
        figures = each.mean(axis=0)[:, None]
    (line,) = axes.plot(at, figures[:, 0], f".{dash}", color=colour, ms=3)
    if figures.shape[1] > 1:
        axes.vlines(at, figures[:, 1], figures[:, 2], color=line.get_color(), linewidth=1)
    return line


def _style_axes(axes: Any, title: str, by_time: bool) -> None:
    from matplotlib.ticker import EngFormatter

    axes.set(title=title, xlabel="minutes" if by_time else "steps")
    if not by_time:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if not title.startswith("Mean score"):
        axes.set_ylim(0, 1)
        axes.yaxis.set_major_formatter("{x:.0%}")
    axes.grid(alpha=0.3)
