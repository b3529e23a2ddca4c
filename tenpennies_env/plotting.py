"""Drawing with matplotlib, whatever the user's settings for it are, and without changing them."""

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

IMAGE_FORMATS = ("png", "svg", "pdf")
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")


@contextlib.contextmanager
def new_figure(
    width: float, height: float, style: Mapping[str, Any] | None = None
) -> Iterator["Figure"]:
    """A figure in matplotlib's default style, in which text is never read as a formula."""
    # matplotlib refuses to load if this names a notebook's backend that is not installed here.
    backend = None if "matplotlib" in sys.modules else os.environ.pop("MPLBACKEND", None)
    try:
        import matplotlib
        import matplotlib.style
        from matplotlib.figure import Figure
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    if backend:
        with contextlib.suppress(ValueError):
            matplotlib.rcParams["backend"] = backend
    # With a fixed salt, the same plot is the same file. Publishers refuse the usual Type 3 fonts.
    fixed = {"text.parse_math": False, "svg.hashsalt": "-", "pdf.fonttype": 42}
    with matplotlib.style.context(["default", {**fixed, **(style or {})}]):
        yield Figure(figsize=(width, height), layout="constrained")


def add_legend(parent: "Axes | Figure", lines: Mapping[str, "Line2D"], **style: Any) -> None:
    """The labels go in afterwards, as matplotlib 3.8 leaves out any that starts with `_`."""
    legend = parent.legend(list(lines.values()), [""] * len(lines), **style)
    for text, label in zip(legend.get_texts(), lines, strict=True):
        text.set_text(label)
