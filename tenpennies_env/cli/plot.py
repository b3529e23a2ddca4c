"""Draw the learning curves of several methods or runs, with a band over each one's seeds."""

import argparse

from tenpennies_env.cli.outputs import check_output, image_format, write_outputs
from tenpennies_env.cli.streams import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", metavar="RUN", help="a run folder, or the folder of `train --seeds`"
    )
    parser.add_argument(
        "--out", default="curves.png", metavar="FILE", help="PNG, SVG or PDF (default: curves.png)"
    )
    parser.add_argument("--x", choices=("steps", "minutes"), default="steps", help="the axis")
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def run(arguments: argparse.Namespace) -> None:
    from tenpennies_env.training.run_folders.plots import plot_runs

    check_output(arguments.out, arguments.overwrite)
    kind = image_format("--out", arguments.out)
    image = plot_runs(arguments.runs, x=arguments.x, format=kind)
    write_outputs({arguments.out: lambda: image}, arguments.overwrite)
    say(f"Wrote {arguments.out!r}.")
