"""Several runs' curves in one picture, with a band over runs that differ only in their seed."""

import io
import itertools
import os
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from tenpennies_env.core.runtime.checks import one_of
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import PathName
from tenpennies_env.plotting import COLOURS, IMAGE_FORMATS, add_legend, new_figure
from tenpennies_env.progress import printable
from tenpennies_env.training.run_folders.checkpoint import Progress
from tenpennies_env.training.run_folders.curve import (
    Series,
    draw_series,
    finishes_ahead,
    mean_scores,
    style_axes,
    win_rates,
)
from tenpennies_env.training.run_folders.folder import RunFolder

MAX_PANELS = 24
_COLUMNS = 3


def plot_runs(runs: Iterable[PathName], *, x: str = "steps", format: str = "png") -> bytes:
    """Draw the runs' evaluations, or for want of any their training games, and return the image.

    Runs that differ only in their seed share a line, which is their mean, and a band from the
    lowest to the highest of them. A bar is an evaluation's 95% interval, or the mean of theirs.

    Args:
        runs: Run folders.
        x: `"steps"` or `"minutes"`.
        format: `"png"`, `"svg"` or `"pdf"`.
    """
    by_time = one_of("x", x, ("steps", "minutes")) == "minutes"
    one_of("format", format, IMAGE_FORMATS)
    groups = _grouped([runs] if isinstance(runs, str | os.PathLike) else list(runs))
    evaluated = all(run.evaluations for group in groups.values() for run in group)
    panels: dict[str, dict[str, list[Series]]] = defaultdict(lambda: defaultdict(list))
    for label, group in groups.items():
        for run in group:
            for title, series in _curves(run, evaluated).items():
                panels[title][label].append(series)
    if len(panels) > MAX_PANELS:
        raise BadValueError(f"these runs need {len(panels)} panels, and the limit is {MAX_PANELS}")

    dashes = ("-", "--", ":", "-.")
    styles = dict(zip(groups, itertools.cycle(itertools.product(dashes, COLOURS)), strict=False))
    columns, rows = min(_COLUMNS, len(panels)), -(-len(panels) // _COLUMNS)
    image, lines = io.BytesIO(), {}
    with new_figure(1 + 5 * columns, 3.8 * rows + 0.25 * len(groups)) as figure:
        for place, title in enumerate(sorted(panels), start=1):
            axes = figure.add_subplot(rows, columns, place)
            for label, seeds in panels[title].items():
                at, values = _aligned(seeds, by_time)
                dash, colour = styles[label]
                lines[label] = draw_series(axes, at, values.mean(axis=0), dash, colour)
                lowest, highest = values[..., 0].min(0), values[..., 0].max(0)
                axes.fill_between(at, lowest, highest, color=colour, alpha=0.2, lw=0)
            style_axes(axes, title, by_time, is_share=not title.startswith("Mean score"))
        add_legend(figure, lines, loc="outside lower center", frameon=False)
        figure.savefig(image, format=format, dpi=110)
    return image.getvalue()


def _curves(run: Progress, evaluated: bool) -> dict[str, Series]:
    curves = {f"Win rate against {label}": line for label, line in win_rates(run).items()}
    if not evaluated and run.curve:
        curves |= {f"Training: ahead of {name}": line for name, line in finishes_ahead(run).items()}
        curves["Mean score in training"] = mean_scores(run)
    return curves


def _grouped(runs: list[PathName]) -> dict[str, list[Progress]]:
    """The runs by a label for each set of settings."""
    if not runs:
        raise BadValueError("name at least one run folder")
    found: dict[str, dict[str, Progress]] = defaultdict(dict)
    for path, run in {os.path.realpath(run): run for run in runs}.items():
        folder = RunFolder(run)
        if not folder.has_checkpoint():
            raise FileNotFoundError(f"{folder} is not a run folder, or has no checkpoint yet")
        progress = folder.checkpoint().progress
        if not (progress.curve or progress.evaluations):
            raise BadValueError(f"{folder} has no results yet: it has not finished a game")
        method, name = folder.method() or path, printable(os.fspath(run) or path)
        found[repr([method, folder.saved().settings["eval_seed"]])][name] = progress
    return {_label(list(group)): list(group.values()) for group in found.values()}


def _label(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more: mean and range"


def _aligned(seeds: list[Series], by_time: bool) -> tuple[Any, Any]:
    """The runs' figures at the same places, as far as the shortest has come."""
    curves = [np.array(series) for series in seeds]
    places = [curve[:, 1] / 60 if by_time else curve[:, 0] for curve in curves]
    at = min(places, key=lambda along: along[-1])
    pairs = zip(places, curves, strict=True)
    figures = [[np.interp(at, along, column) for column in curve.T[2:]] for along, curve in pairs]
    return at, np.transpose(figures, (0, 2, 1))
