"""The command `play`: finding or starting a game for the terminal, and seating its agents."""

import argparse
import dataclasses
import itertools
import os
import secrets
import shlex
import subprocess
from pathlib import Path

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import ADVISER, PERSON
from tenpennies_env.cli.agents import add_agent_flags, entrant
from tenpennies_env.cli.game_flags import add_game_flags, given_options, options_for_a_person
from tenpennies_env.cli.streams import prepare_input, say
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import user_path, writable_path, write_new


def add_play_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against",
        nargs="+",
        metavar="AGENT",
        help=f"one agent for all other seats, or one for each (default: {ADVISER})",
    )
    parser.add_argument("--seat", type=int, help="your seat, counted from 0 (default: 0)")
    parser.add_argument("--seed", type=int, help="decides the deals (default: a fresh one)")
    parser.add_argument(
        "--save",
        metavar="FILE",
        help="a new file to keep the game in (default: tenpennies-1.json, or the next free number)",
    )
    parser.add_argument(
        "--resume",
        nargs="?",
        const=True,
        metavar="FILE",
        help="go on with the game in FILE, or in the file of --save",
    )
    add_game_flags(parser)
    add_agent_flags(parser)


def run_play(arguments: argparse.Namespace) -> None:
    """Play against agents in the terminal."""
    from tenpennies_env.agents.seats.entrants import one_for_each_seat, require_separate_objects
    from tenpennies_env.cli.terminal_game import TerminalGame
    from tenpennies_env.records.game_record import record_json

    source = arguments.save if arguments.resume is True else arguments.resume
    if arguments.resume is not None and not source:
        raise BadValueError("name the game to go on with: --resume FILE")
    record = _saved_game(source, arguments) if source else _new_game(arguments)
    path = _save_path(arguments.save, source)
    seat = record.names.index(PERSON) if PERSON in record.names else 0
    if arguments.seat is not None:
        seat = whole_number("--seat", arguments.seat, 0, record.options.players - 1)

    others = [other for other in range(record.options.players) if other != seat]
    if source and not arguments.against:
        names = [record.names[other] for other in others]
        try:
            agents = [entrant(name, arguments, read_from=repr(source)) for name in names]
        except (ValueError, OSError) as error:
            raise BadValueError(
                f"the saved opponent cannot sit down, so name the opponents with --against: {error}"
            ) from None
    else:
        names = one_for_each_seat(arguments.against or [ADVISER], len(others))
        agents = [entrant(name, arguments) for name in names]
    require_separate_objects(agents)
    record = dataclasses.replace(record, names=(*names[:seat], PERSON, *names[seat:]))

    prepare_input()
    if not _is_same_file(path, source):
        # Taking the name at once keeps two games that start together apart.
        path = write_new(path, record_json(record))
    game = TerminalGame(record, seat, dict(zip(others, agents, strict=True)), path)
    print("Ten Pennies. Type 'rules' to learn it, 'help' for the moves, 'hint' for advice.")
    command = "replay" if game.play() else "play --resume"
    quoted = subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))
    say(f"\nSaved. Next: tenpennies {command} {quoted}")


def _new_game(arguments: argparse.Namespace) -> "tp.Record":
    seed = secrets.randbits(32) if arguments.seed is None else arguments.seed
    return tp.Record(options_for_a_person(arguments), seed)


def _saved_game(source: str, arguments: argparse.Namespace) -> "tp.Record":
    record = tp.load_record(source)
    saved = dataclasses.asdict(record.options) | {"seed": record.seed}
    seed = {} if arguments.seed is None else {"seed": arguments.seed}
    for name, value in (given_options(arguments) | seed).items():
        if value != saved[name]:
            raise BadValueError(f"the saved game has another value of {name}, which cannot change")
    if record.game().over:
        raise BadValueError(f"the game in {source!r} is over; watch it with `tenpennies replay`")
    return record


def _save_path(save: str | None, source: str | None) -> Path:
    """A file that is new, or else the very one that is resumed."""
    numbered = (f"tenpennies-{number}.json" for number in itertools.count(1))
    name = source if save is None else save
    if name is None:
        name = next(name for name in numbered if not os.path.lexists(name))
    if writable_path(name).exists() and not _is_same_file(user_path(name), source):
        advice = "" if source else "add --resume to go on with it, or "
        raise FileExistsError(f"{name!r} already exists: {advice}choose another name")
    return user_path(name)


def _is_same_file(path: Path, source: str | None) -> bool:
    return source is not None and path.exists() and path.samefile(user_path(source))
