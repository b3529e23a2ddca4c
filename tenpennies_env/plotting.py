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
def new_figure(width: float, height: float) -> Iterator["Figure"]:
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
    # With a fixed salt, the same plot is the same file.
    with matplotlib.style.context(["default", {"text.parse_math": False, "svg.hashsalt": "-"}]):
        yield Figure(figsize=(width, height), layout="constrained")


def add_legend(parent: "Axes | Figure", lines: Mapping[str, "Line2D"], **style: Any) -> None:
    """The labels go in afterwards, as matplotlib 3.8 leaves out any that starts with `_`."""
    legend = parent.legend(list(lines.values()), [""] * len(lines), **style)
    for text, label in zip(legend.get_texts(), lines, strict=True):
        text.set_text(label)
