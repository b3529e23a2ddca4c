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
        help="several are seeds of one method; folders of seeds, and runs with different settings, "
        "get a column each",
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
    from tenpennies_env.evaluation.methods import runs_in
    from tenpennies_env.training.run_folders.folder import RunFolder
    from tenpennies_env.training.run_folders.plots import methods_among

    names = arguments.agents
    if any(map(runs_in, names)):
        methods = {name: method(name, arguments) for name in names}
        return methods if len(methods) > 1 else methods[names[0]]
    entrants = {name: entrant(name, arguments) for name in names}
    known = [RunFolder(name).method() for name in names]
    if len({repr(each) for each in known if each}) < 2:
        return [entrants[name] for name in names]
    return {label: [entrants[n] for n in runs] for label, runs in methods_among(names).items()}
