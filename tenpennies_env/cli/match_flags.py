"""What `evaluate` and `tournament` share: their flags, and the way that results leave."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tenpennies_env.cli.agent_flags import add_agent_flags
from tenpennies_env.cli.game_flags import add_game_flags, given_options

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
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write a row for each match")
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


@contextmanager
def prints_diverted() -> Iterator[None]:
    """Send what agents print, here or in a worker, to standard error. It would spoil the JSON."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


def check_output(path: Path, arguments: argparse.Namespace) -> Path:
    """Refuse, before any game is played, a file that could not or should not be written."""
    from tenpennies_env.files import writable_path

    target = writable_path(path)
    if target.exists() and not arguments.overwrite:
        raise FileExistsError(f"{str(path)!r} exists; add --overwrite to replace it")
    return target


def publish(
    result: "Result", arguments: argparse.Namespace, files: Mapping[Path, Callable[[], str]]
) -> None:
    """Write the files, the CSV among them. The result is printed even if one of them fails."""
    from tenpennies_env.files import write_atomically

    table = {arguments.csv: result.to_csv} if arguments.csv else {}
    try:
        for path, content in {**table, **files}.items():
            write_atomically(path, content().encode())
    finally:
        print(json.dumps(result.to_dict(), indent=2) if arguments.json else result)
