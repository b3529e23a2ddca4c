"""Play a round robin, rate the agents and write an HTML report."""

import argparse
import itertools
import sys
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
    parser.add_argument(
        "agents", nargs="+", metavar="AGENT", help="greedy anchors the ratings, and always plays"
    )
    parser.add_argument(
        "--report",
        type=Path,
        metavar="FILE",
        help="the HTML report (default: tournament.html, numbered if that exists)",
    )
    add_match_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from tenpennies_env.evaluation.round_robin import tournament

    report = check_output(arguments.report or _unused_name(), arguments)
    if arguments.csv and check_output(arguments.csv, arguments) == report:
        raise ValueError("--csv and --report name the same file")
    with prints_diverted():
        entrants = [resolve_entrant(text, arguments) for text in arguments.agents]
        result = tournament(entrants, **match_settings(arguments))
    # Another tournament may have taken the name while this one played.
    report = arguments.report or _unused_name()
    publish(result, arguments, {report: result.to_html})
    print(f"The report is in {report}", file=sys.stderr)


def _unused_name() -> Path:
    numbered = (f"tournament-{number}.html" for number in itertools.count(2))
    names = itertools.chain(["tournament.html"], numbered)
    return next(Path(name) for name in names if not Path(name).exists())
