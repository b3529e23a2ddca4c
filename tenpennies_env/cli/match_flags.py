"""What `evaluate` and `tournament` share: their flags, and the way that results leave."""

import argparse
import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from tenpennies_env.cli.agent_flags import add_agent_flags
from tenpennies_env.cli.game_flags import add_game_flags, given_options
from tenpennies_env.cli.outputs import write_outputs
from tenpennies_env.cli.streams import say

if TYPE_CHECKING:
    from tenpennies_env.evaluation.results import Result


def add_match_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--games",
        type=int,
        default=2000,
        help="in each match, rounded up to whole rotations (default: 2000)",
    )
    parser.add_argument("--seed", type=int, default=0, help="decides the deals (default: 0)")
    parser.add_argument(
        "--workers", type=int, help="processes; the result is the same (default: all cores)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object, not tables")
    parser.add_argument("--csv", metavar="FILE", help="also write a row for each match")
    parser.add_argument("--overwrite", action="store_true", help="replace output files that exist")
    parser.add_argument("--no-progress", action="store_true", help="show no progress bar")
    add_agent_flags(parser)
    add_game_flags(parser)


def match_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """Keyword arguments for `evaluate`, `compare` and `tournament`."""
    return {
        "games": arguments.games,
        "seed": arguments.seed,
        "workers": arguments.workers,
        "progress": not arguments.no_progress,
        **given_options(arguments),
    }


def publish(
    result: "Result", arguments: argparse.Namespace, files: Mapping[str, Callable[[], str]]
) -> None:
    """Write the files, the CSV among them. The result is printed even if one of them fails."""

    def encoded(content: Callable[[], str]) -> Callable[[], bytes]:
        return lambda: content().encode()

    table = {} if arguments.csv is None else {arguments.csv: result.to_csv}
    try:
        outputs = {path: encoded(content) for path, content in {**table, **files}.items()}
        write_outputs(outputs, arguments.overwrite)
    finally:
        say(json.dumps(result.to_dict(), indent=2) if arguments.json else result)
