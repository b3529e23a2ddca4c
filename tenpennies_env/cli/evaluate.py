"""Measure an agent, or the folder of `train --seeds`, against others on duplicate deals."""

import argparse

from tenpennies_env.agents.by_name.names import GREEDY
from tenpennies_env.cli.agent_flags import method
from tenpennies_env.cli.match_flags import (
    add_against_flags,
    add_match_flags,
    agent_and_opponents,
    match_settings,
    publish,
)
from tenpennies_env.cli.outputs import check_outputs
from tenpennies_env.cli.streams import prints_diverted
from tenpennies_env.exceptions import BadValueError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_against_flags(parser, GREEDY)
    extra = parser.add_mutually_exclusive_group()
    extra.add_argument(
        "--compare", metavar="AGENT", help="plays the same deals, to measure the difference"
    )
    extra.add_argument(
        "--records", metavar="DIR", help="save each game in this new or empty folder"
    )
    parser.add_argument(
        "--resume", action="store_true", help="play only the games that --records lacks"
    )
    parser.add_argument("--games-csv", metavar="FILE", help="also write a row for each game")
    add_match_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from tenpennies_env.evaluation.matches import compare, evaluate
    from tenpennies_env.evaluation.results import Comparison, Evaluation

    if arguments.resume and arguments.records is None:
        raise BadValueError("--resume needs --records, the folder in which the games were saved")
    rows = arguments.games_csv
    check_outputs({"--csv": arguments.csv, "--games-csv": rows}, arguments.overwrite)
    result: Evaluation | Comparison
    with prints_diverted():
        name, opponents = agent_and_opponents(arguments)
        agent = method(name, arguments)
        settings = match_settings(arguments, players=len(opponents) + 1)
        if arguments.compare is None:
            result = evaluate(
                agent, opponents, records=arguments.records, resume=arguments.resume, **settings
            )
        else:
            other = method(arguments.compare, arguments)
            result = compare(agent, other, opponents, **settings)
    publish(result, arguments, {} if rows is None else {rows: result.games_to_csv})
