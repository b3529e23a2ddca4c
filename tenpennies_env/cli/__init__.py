"""The `tenpennies` command.

A command is two functions: `add_NAME_flags`, and `run_NAME`, whose docstring is its help.
The engine is imported only when a command runs, so that `--help` loads neither numba nor torch.
"""

import argparse
import importlib
import os
import signal
import traceback
from collections import Counter
from collections.abc import Sequence
from typing import Any

from tenpennies_env import __version__
from tenpennies_env.cli.streams import sturdy_streams
from tenpennies_env.core.runtime.checks import suggestion
from tenpennies_env.exceptions import RefusalError
from tenpennies_env.progress import notice
from tenpennies_env.stop_signals import terminations_raised

# Each command, and the module that has it.
COMMANDS = {
    "train": "training",
    "plot": "training",
    "evaluate": "measuring",
    "tournament": "measuring",
    "scorecard": "measuring",
    "diagnose": "measuring",
    "exploit": "training",
    "play": "play",
    "serve": "serve",
    "replay": "records",
    "review": "records",
    "agents": "agents",
}
# These only show something, so they have lost nothing if their reader goes away.
_VIEWERS = ("replay", "review", "agents")
INTERNAL_ERROR, USER_ERROR = 1, 2
INTERRUPTED, READER_GONE = 128 + signal.SIGINT, 141


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="tenpennies", description="Train, evaluate and play Ten Pennies agents.")
    parser.add_argument("--version", action="version", version=f"tenpennies-env {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, module_name in COMMANDS.items():
        module = importlib.import_module(f"{__name__}.{module_name}")
        add_flags, run = getattr(module, f"add_{name}_flags"), getattr(module, f"run_{name}")
        # An abbreviation that worked once would have to work for ever.
        command = commands.add_parser(
            name, help=run.__doc__, description=run.__doc__, allow_abbrev=False
        )
        add_flags(command)
        command.set_defaults(run=run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. A user's mistake gets one message on standard error and exit code 2."""
    arguments = build_parser().parse_args(argv)
    with sturdy_streams():
        try:
            with terminations_raised():
                arguments.run(arguments)
            return 0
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


class _Parser(argparse.ArgumentParser):
    """Drops no flag that is given twice, and names the nearest to an unknown one."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.register("action", None, _Store)

    def parse_known_args(self, *arguments: Any, **options: Any) -> Any:
        namespace, unknown = super().parse_known_args(*arguments, **options)
        for flag in (word.partition("=")[0] for word in unknown if word.startswith("--")):
            self.error(f"there is no flag {flag}.{suggestion(flag, self._option_string_actions)}")
        return namespace, unknown


class _Store(argparse.Action):
    """Lists grow, a later number overrides with a note, and a second name or path is refused."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        flag: str | None = None,
    ) -> None:
        given = vars(namespace).setdefault("times_given", Counter())
        if self.dest in given:
            earlier = getattr(namespace, self.dest)
            if isinstance(values, list):
                values = earlier + values
            elif isinstance(values, tuple):
                values = tuple(sorted({*earlier, *values}))
            elif values != earlier and self.type is None and self.choices is None:
                parser.error(f"{flag} takes one value, and was given {earlier!r} and {values!r}")
            elif values != earlier:
                notice(f"note: {flag} {values} overrides the earlier {flag} {earlier}")
        given[self.dest] += 1
        setattr(namespace, self.dest, values)
