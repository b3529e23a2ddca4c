"""The bar chart of decisions a second."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter


def plot_rates(peers: Mapping[str, float], ours: Mapping[str, float], path: Path) -> None:
    rates = {**peers, **ours}
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    axes = figure.subplots()
    colours = ["#9aa0a6"] * len(peers) + ["#1b7f4b"] * len(ours)
    bars = axes.barh(list(rates), list(rates.values()), color=colours, log=True)
    short = EngFormatter(places=1, sep="")
    axes.bar_label(bars, [short(rate) for rate in rates.values()], padding=4)
    axes.set_xlim(min(rates.values()) / 3, max(rates.values()) * 3)
    axes.set_xlabel("decisions a second, each observed, chosen and played (log scale)")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.invert_yaxis()
    figure.savefig(path, dpi=110)
