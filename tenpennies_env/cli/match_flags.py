"""What the commands that play matches share: their flags, and the way that results leave."""

import argparse
import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from tenpennies_env.cli.agent_flags import add_agent_flags, entrant
from tenpennies_env.cli.game_flags import add_game_flags, given_options
from tenpennies_env.cli.outputs import write_outputs
from tenpennies_env.cli.streams import say
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import write_new

if TYPE_CHECKING:
    from tenpennies_env.agents.seats.entrants import Entrant


class Result(Protocol):
    def to_dict(self) -> dict[str, Any]: ...
    def to_csv(self) -> str: ...


def add_against_flags(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "agent", nargs="?", metavar="AGENT", help="takes one seat, and each seat in turn"
    )
    parser.add_argument(
        "--against",
        nargs="+",
        default=[default],
        metavar="AGENT",
        help=f"one agent for all other seats, or one for each (default: {default})",
    )


def agent_and_opponents(arguments: argparse.Namespace) -> "tuple[str, list[Entrant]]":
    """The agent's name, and its opponents."""
    agent, against = arguments.agent, arguments.against
    if agent is None:
        # `--against B A` has put the agent at the end of the list.
        if len(against) < 2 or arguments.times_given["against"] > 1:
            example = f"{arguments.command} expert --against greedy"
            raise BadValueError(f"name the agent to measure, as in: {example}")
        *against, agent = against
    return agent, [entrant(name, arguments) for name in against]


def add_playing_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workers", type=int, help="processes; the result is the same (default: all cores)"
    )
    parser.add_argument(
        "--concurrent",
        type=int,
        default=1,
        metavar="N",
        help="play N games at once in threads, for agents that wait on a network",
    )
    parser.add_argument(
        "--on-illegal",
        choices=("raise", "random"),
        default="raise",
        help="stop at an illegal move, or play a random one in its place (default: raise)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object, not tables")
    parser.add_argument("--csv", metavar="FILE", help="also write a row for each match")
    parser.add_argument("--overwrite", action="store_true", help="replace output files that exist")
    parser.add_argument("--no-progress", action="store_true", help="show no progress bar")


def playing_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(arguments, name) for name in ("workers", "concurrent", "on_illegal")}
    return given | {"progress": not arguments.no_progress}


def add_match_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--games",
        type=int,
        default=2000,
        help="in each match, rounded up to whole rotations (default: 2000)",
    )
    parser.add_argument("--seed", type=int, default=0, help="decides the deals (default: 0)")
    add_playing_flags(parser)
    add_agent_flags(parser)
    add_game_flags(parser)


def match_settings(arguments: argparse.Namespace, players: int = 2) -> dict[str, Any]:
    """Keyword arguments for `evaluate` and its kin. `--players` overrides `players`."""
    deals = {"games": arguments.games, "seed": arguments.seed, "players": players}
    return deals | playing_settings(arguments) | given_options(arguments)


def publish(
    result: Result,
    arguments: argparse.Namespace,
    files: Mapping[str, Callable[[], str | bytes]],
    text: str | None = None,
) -> None:
    """Write the files, the CSV among them. The result is printed even if one of them fails."""
    table = {} if arguments.csv is None else {arguments.csv: result.to_csv}
    try:
        write_outputs({**table, **files}, arguments.overwrite)
    finally:
        say(json.dumps(result.to_dict(), indent=2) if arguments.json else text or result)


def publish_with_file(
    result: Result,
    arguments: argparse.Namespace,
    path: str | None,
    default: str,
    content: Callable[[], bytes],
) -> str:
    """Also write a file at `path`, or else under a default name, numbered. Returns where."""
    if path is not None:
        publish(result, arguments, {path: content})
        return path
    try:
        publish(result, arguments, {})
    finally:
        written = write_new(default, content())
    return str(written)
