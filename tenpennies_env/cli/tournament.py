"""Play a round robin, rate the agents and write an HTML report."""

import argparse

from tenpennies_env.cli.agent_flags import entrant
from tenpennies_env.cli.match_flags import add_match_flags, match_settings, publish_with_file
from tenpennies_env.cli.outputs import check_output
from tenpennies_env.cli.streams import prints_diverted
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import writable_path
from tenpennies_env.progress import notice

_DEFAULT_REPORT = "tournament.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents", nargs="+", metavar="AGENT", help="greedy anchors the ratings, and always plays"
    )
    parser.add_argument(
        "--report",
        metavar="FILE",
        help=f"the HTML report (default: {_DEFAULT_REPORT}, numbered if that exists)",
    )
    parser.add_argument(
        "--resume", action="store_true", help="go on from the matches of an unfinished tournament"
    )
    add_match_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from tenpennies_env.evaluation.round_robin import tournament

    named = arguments.report is not None
    report = (
        check_output(arguments.report, arguments.overwrite)
        if named
        else writable_path(_DEFAULT_REPORT)
    )
    if arguments.csv is not None and check_output(arguments.csv, arguments.overwrite) == report:
        raise BadValueError("--csv and --report name the same file")
    kept = report.with_name(f"{report.stem}-matches")
    if arguments.resume and not kept.is_dir():
        notice(f"There are no matches in {str(kept)!r}, so the tournament starts anew.")
    with prints_diverted():
        entrants = [entrant(name, arguments) for name in arguments.agents]
        try:
            result = tournament(
                entrants, keep_in=kept, resume=arguments.resume, **match_settings(arguments)
            )
        except BaseException:
            if kept.is_dir():
                notice(f"\nThe finished matches are in {str(kept)!r}. Go on with --resume.")
            raise
    where = publish_with_file(
        result, arguments, arguments.report, _DEFAULT_REPORT, lambda: result.to_html().encode()
    )
    notice(f"The report is in {where}")
