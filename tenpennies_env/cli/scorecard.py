"""Measure an agent, or a method's training seeds, under the fixed protocol that papers cite."""

import argparse
from typing import Any

from tenpennies_env.cli.agent_flags import add_agent_flags, entrant, method
from tenpennies_env.cli.match_flags import add_playing_flags, playing_settings, publish
from tenpennies_env.cli.outputs import check_outputs
from tenpennies_env.cli.streams import prints_diverted
from tenpennies_env.exceptions import BadValueError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="+",
        metavar="AGENT",
        help="each gets a column, but for runs that are known to differ in seed alone",
    )
    parser.add_argument("--games", type=int, help="in each row, in place of the protocol's")
    parser.add_argument("--seed", type=int, help="in place of the protocol's, to choose models by")
    parser.add_argument("--markdown", action="store_true", help="print the table as Markdown")
    add_playing_flags(parser)
    add_agent_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from tenpennies_env.evaluation.scorecard import scorecard

    if arguments.json and arguments.markdown:
        raise BadValueError("choose one of --json and --markdown")
    check_outputs({"--csv": arguments.csv}, arguments.overwrite)
    given = {key: vars(arguments)[key] for key in ("games", "seed")}
    given = {key: value for key, value in given.items() if value is not None}
    with prints_diverted():
        result = scorecard(_methods(arguments), **given, **playing_settings(arguments))
    publish(result, arguments, {}, result.to_markdown() if arguments.markdown else None)


def _methods(arguments: argparse.Namespace) -> Any:
    """One method, or a dict of several."""
    from tenpennies_env.training.run_folders.plots import methods_among

    methods = {
        label: method(label, arguments)
        if label in arguments.agents
        else [entrant(str(run), arguments) for run in runs]
        for label, runs in methods_among(arguments.agents).items()
    }
    return methods if len(methods) > 1 else methods.popitem()[1]
