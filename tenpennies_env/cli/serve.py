"""Play against agents in the browser."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from subprocess import DEVNULL

from tenpennies_env.agents.by_name.names import ADVISER
from tenpennies_env.cli.agent_flags import add_agent_flags, entrant
from tenpennies_env.cli.game_flags import add_game_flags, options_for_a_person
from tenpennies_env.exceptions import MissingPackageError
from tenpennies_env.files import user_path
from tenpennies_env.stop_signals import Terminated


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against",
        nargs="+",
        metavar="AGENT",
        help=f"one agent for all other seats, or one for each (default: {ADVISER}). The start "
        "screen offers these and the built-in ones",
    )
    parser.add_argument("--port", type=int, default=8710, help="0 takes a free one (default: 8710)")
    parser.add_argument(
        "--url",
        help="the address at which your browser reaches the table through a proxy, as in "
        "https://hub.example/user/me/proxy/8710/",
    )
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="where to listen (default: 127.0.0.1). If this or --url is off the loopback, the "
        "table asks for a token, which it prints",
    )
    parser.add_argument(
        "--folder",
        default="tenpennies-games",
        help="where the games are saved (default: tenpennies-games)",
    )
    parser.add_argument("--seed", type=int, help="deal every game from it (default: fresh ones)")
    parser.add_argument("--open", action="store_true", help="open the table in your browser")
    add_game_flags(parser)
    add_agent_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from tenpennies_env.agents.search.advice import likeliest_moves
    from tenpennies_env.core.game import Game
    from tenpennies_env.web.lobby import Lobby

    try:
        from tenpennies_env.web.guards import Gate
        from tenpennies_env.web.server import listen, web_server
    except ModuleNotFoundError as error:
        raise MissingPackageError(
            f'the browser table needs {error.name}: in a clone, run pip install ".[web]"'
        ) from None

    options, against = options_for_a_person(arguments), arguments.against or [ADVISER]
    folder = _usable_folder(arguments.folder)
    lobby = Lobby(folder, against, options, lambda name: entrant(name, arguments), arguments.seed)
    gate = Gate(arguments.host, arguments.url)
    with listen(arguments.port, arguments.host) as listener:
        # A bad name or seed is refused now, and the first hint does not wait for the compiler.
        for name in dict.fromkeys(against):
            lobby.opponent(name)
        likeliest_moves(Game(options, arguments.seed).observe())
        address = gate.address(listener.getsockname()[1])
        print(f"Open {address}\nGames are saved in {str(folder)!a}. Ctrl-C stops.", flush=True)
        if arguments.open:
            # A text browser would wait for its user. Without a terminal it leaves at once.
            opener = [sys.executable, "-m", "webbrowser", "-t", address]
            subprocess.Popen(opener, stdin=DEVNULL, stdout=DEVNULL, start_new_session=True)
        try:
            web_server(lobby, gate).run([listener])
        except Terminated:
            raise
        except KeyboardInterrupt:
            pass  # the usual way to stop


def _usable_folder(name: str) -> Path:
    folder = user_path(name).absolute()
    nearest = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    if not nearest.is_dir():
        raise NotADirectoryError(f"--folder needs a folder, and {str(nearest)!r} is none")
    if not os.access(nearest, os.W_OK):
        raise PermissionError(f"there is no permission to save games in {str(nearest)!r}")
    return folder
