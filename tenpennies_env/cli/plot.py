"""Draw several runs' learning curves together, with a band over seeds."""

import argparse
from pathlib import Path

from tenpennies_env.cli.outputs import check_output, write_outputs
from tenpennies_env.cli.streams import say
from tenpennies_env.exceptions import BadValueError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="the folders of `tenpennies train`")
    parser.add_argument(
        "--out", default="curves.png", metavar="FILE", help="PNG, SVG or PDF (default: curves.png)"
    )
    parser.add_argument("--x", choices=("steps", "minutes"), default="steps", help="the axis")
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def run(arguments: argparse.Namespace) -> None:
    from tenpennies_env.training.run_folders.plots import IMAGE_FORMATS, plot_runs

    check_output(arguments.out, arguments.overwrite)
    kind = Path(arguments.out).suffix.lower().removeprefix(".")
    if kind not in IMAGE_FORMATS:
        raise BadValueError(f"--out must end in .png, .svg or .pdf, not {arguments.out!r}")
    image = plot_runs(arguments.runs, x=arguments.x, format=kind)
    write_outputs({arguments.out: lambda: image}, arguments.overwrite)
    say(f"Wrote {arguments.out!r}.")
