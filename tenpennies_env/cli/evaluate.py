"""Measure an agent against an opponent, on duplicate deals."""

import argparse
from pathlib import Path

from tenpennies_env.cli.agent_flags import resolve_entrant
from tenpennies_env.cli.match_flags import (
    add_match_flags,
    check_output,
    match_settings,
    prints_diverted,
    publish,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help="takes one seat, and each seat in turn")
    parser.add_argument(
        "--against", default="greedy", metavar="AGENT", help="in the other seats (default: greedy)"
    )
    extra = parser.add_mutually_exclusive_group()
    extra.add_argument(
        "--compare", metavar="AGENT", help="plays the same deals, to measure the difference"
    )
    extra.add_argument(
        "--records", type=Path, metavar="DIR", help="save each game in this new or empty folder"
    )
    add_match_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from tenpennies_env.evaluation.matches import compare, evaluate
    from tenpennies_env.evaluation.results import Result

    if arguments.csv:
        check_output(arguments.csv, arguments)
    settings = match_settings(arguments)
    result: Result
    with prints_diverted():
        agent = resolve_entrant(arguments.agent, arguments)
        opponent = resolve_entrant(arguments.against, arguments)
        if arguments.compare is None:
            result = evaluate(agent, opponent, records=arguments.records, **settings)
        else:
            other = resolve_entrant(arguments.compare, arguments)
            result = compare(agent, other, opponent, **settings)
    publish(result, arguments, {})
