"""Measure an agent against an opponent, on duplicate deals."""

import argparse

from tenpennies_env.cli.agent_flags import entrant
from tenpennies_env.cli.match_flags import (
    add_match_flags,
    match_settings,
    publish,
)
from tenpennies_env.cli.outputs import check_output
from tenpennies_env.cli.streams import prints_diverted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agent", nargs="?", metavar="AGENT", help="takes one seat, and each seat in turn"
    )
    parser.add_argument(
        "--against",
        nargs="+",
        default=["greedy"],
        metavar="AGENT",
        help="one agent for all other seats, or one for each (default: greedy)",
    )
    extra = parser.add_mutually_exclusive_group()
    extra.add_argument(
        "--compare", metavar="AGENT", help="plays the same deals, to measure the difference"
    )
    extra.add_argument(
        "--records", metavar="DIR", help="save each game in this new or empty folder"
    )
    add_match_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from tenpennies_env.evaluation.matches import compare, evaluate
    from tenpennies_env.evaluation.results import Result

    if arguments.csv is not None:
        check_output(arguments.csv, arguments.overwrite)
    if arguments.agent is None:
        # `--against B A` has put the agent at the end of the list.
        if len(arguments.against) < 2 or arguments.times_given["against"] > 1:
            raise ValueError("name the agent to measure, as in: evaluate expert --against greedy")
        arguments.agent = arguments.against.pop()
    settings = match_settings(arguments)
    settings.setdefault("players", len(arguments.against) + 1)
    result: Result
    with prints_diverted():
        agent = entrant(arguments.agent, arguments)
        opponents = [entrant(name, arguments) for name in arguments.against]
        if arguments.compare is None:
            result = evaluate(agent, opponents, records=arguments.records, **settings)
        else:
            other = entrant(arguments.compare, arguments)
            result = compare(agent, other, opponents, **settings)
    publish(result, arguments, {})
