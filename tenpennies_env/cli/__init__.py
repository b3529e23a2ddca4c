"""The `tenpennies` command.

Each command is a module with `add_arguments(parser)` and `run(arguments)`. It imports the engine
inside `run`, so that `--help` loads neither numba nor torch.
"""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from tenpennies_env import __version__
from tenpennies_env.cli.notices import announce_compilation

COMMANDS = ("train", "evaluate", "tournament", "exploit", "play", "replay", "agents")
INTERRUPTED = 130
USER_ERROR = 2


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tenpennies", description="Train, evaluate and play Ten Pennies agents."
    )
    parser.add_argument("--version", action="version", version=f"tenpennies-env {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"{__name__}.{name}")
        # An abbreviation that worked once would have to work for ever.
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. A user's mistake gets one message on standard error and exit code 2."""
    arguments = build_parser().parse_args(argv)
    try:
        with announce_compilation():
            return int(arguments.run(arguments) or 0)
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ValueError, TypeError, OSError, ImportError) as error:
        if os.environ.get("TENPENNIES_DEBUG"):
            raise
        print(f"tenpennies {arguments.command}: error: {error}", file=sys.stderr)
        return USER_ERROR
