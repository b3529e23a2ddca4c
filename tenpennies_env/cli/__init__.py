"""The `tenpennies` command.

Each command is a module with `add_arguments(parser)` and `run(arguments)`. It imports the engine
inside `run`, so that `--help` loads neither numba nor torch.
"""

import argparse
import importlib
import os
import signal
import traceback
from collections.abc import Sequence

from tenpennies_env import __version__
from tenpennies_env.cli.parser import Parser
from tenpennies_env.cli.streams import sturdy_streams
from tenpennies_env.exceptions import RefusalError
from tenpennies_env.progress import notice
from tenpennies_env.stop_signals import terminations_raised

COMMANDS = (
    "train",
    "plot",
    "evaluate",
    "tournament",
    "scorecard",
    "diagnose",
    "exploit",
    "play",
    "serve",
    "replay",
    "review",
    "agents",
)
# These only show something, so they have lost nothing if their reader goes away.
_VIEWERS = ("replay", "review", "agents")
INTERNAL_ERROR, USER_ERROR = 1, 2
INTERRUPTED, READER_GONE = 128 + signal.SIGINT, 141


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="tenpennies", description="Train, evaluate and play Ten Pennies agents.")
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
    with sturdy_streams():
        try:
            with terminations_raised():
                return int(arguments.run(arguments) or 0)
        except KeyboardInterrupt as stop:
            notice("\nInterrupted.")
            return int(getattr(stop, "exit_code", INTERRUPTED))
        except BrokenPipeError:
            return 0 if arguments.command in _VIEWERS else READER_GONE
        except Exception as error:
            if os.environ.get("TENPENNIES_DEBUG"):
                raise
            if isinstance(error, RefusalError | OSError | MemoryError):
                notice(f"tenpennies {arguments.command}: error: {str(error) or 'out of memory'}")
                return USER_ERROR
            notice(
                f"{traceback.format_exc()}\ntenpennies {arguments.command}: internal error. Unless "
                "the lines above end in your own code, this is a bug: please report it with them."
            )
            return INTERNAL_ERROR
