"""Find where an agent loses, by letting a better player take over some of its decisions."""

import argparse

from tenpennies_env.agents.by_name.names import EXPERT, MASTER
from tenpennies_env.cli.agent_flags import entrant
from tenpennies_env.cli.match_flags import (
    add_against_flags,
    add_match_flags,
    agent_and_opponents,
    match_settings,
    publish_with_file,
)
from tenpennies_env.cli.outputs import check_outputs, image_format
from tenpennies_env.cli.streams import prints_diverted
from tenpennies_env.files import writable_path
from tenpennies_env.progress import notice

_DEFAULT_PLOT = "diagnosis.png"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_against_flags(parser, EXPERT)
    parser.add_argument(
        "--reference", default=MASTER, metavar="AGENT", help="takes over (default: master)"
    )
    parser.add_argument(
        "--plot",
        metavar="FILE",
        help=f"a PNG, SVG or PDF (default: {_DEFAULT_PLOT}, numbered if that exists)",
    )
    add_match_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from tenpennies_env.evaluation.diagnosis import diagnose

    plot = arguments.plot
    if plot is None:
        writable_path(_DEFAULT_PLOT)
    kind = image_format("--plot", _DEFAULT_PLOT if plot is None else plot)
    check_outputs({"--csv": arguments.csv, "--plot": plot}, arguments.overwrite)
    with prints_diverted():
        agent, opponents = agent_and_opponents(arguments)
        reference = entrant(arguments.reference, arguments)
        settings = match_settings(arguments, players=len(opponents) + 1)
        result = diagnose(entrant(agent, arguments), opponents, reference=reference, **settings)
    where = publish_with_file(result, arguments, plot, _DEFAULT_PLOT, lambda: result.to_image(kind))
    notice(f"The plot is in {where}")
