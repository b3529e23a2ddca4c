"""The command `serve`, which starts the browser table's server."""

import argparse
import contextlib
import html
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from subprocess import DEVNULL

from tenpennies_env.agents.by_name.names import ADVISER
from tenpennies_env.cli.agents import add_agent_flags, entrant
from tenpennies_env.cli.game_flags import add_game_flags, options_for_a_person
from tenpennies_env.exceptions import MissingPackageError
from tenpennies_env.files import user_path
from tenpennies_env.stop_signals import Terminated


def add_serve_flags(parser: argparse.ArgumentParser) -> None:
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
    parser.add_argument("--host", default="127.0.0.1", help="where to listen (default: 127.0.0.1)")
    parser.add_argument(
        "--folder",
        default="tenpennies-games",
        help="where the games are saved (default: tenpennies-games)",
    )
    parser.add_argument("--seed", type=int, help="deal every game from it (default: fresh ones)")
    parser.add_argument("--open", action="store_true", help="open the table in your browser")
    add_game_flags(parser)
    add_agent_flags(parser)


def run_serve(arguments: argparse.Namespace) -> None:
    """Play against agents in the browser."""
    from tenpennies_env.agents.search.advice import likeliest_moves
    from tenpennies_env.core.game import Game
    from tenpennies_env.web.lobby import Lobby

    try:
        from tenpennies_env.web.guards import Gate, cookie_for
        from tenpennies_env.web.server import listen, web_server
    except ModuleNotFoundError as error:
        raise MissingPackageError(
            f'the browser table needs {error.name}: in a clone, run pip install ".[web]"'
        ) from None

    options, against = options_for_a_person(arguments), arguments.against or [ADVISER]
    folder = _usable_folder(arguments.folder)
    lobby = Lobby(folder, against, options, lambda name: entrant(name, arguments), arguments.seed)
    gate = Gate(cookie_for(folder), arguments.host, arguments.url)
    with listen(arguments.port, arguments.host) as listener, contextlib.ExitStack() as cleanup:
        # A bad name or seed is refused now, and the first hint does not wait for the compiler.
        for name in dict.fromkeys(against):
            entrant(name, arguments)
        likeliest_moves(Game(options, arguments.seed).observe())
        address = gate.address(listener.getsockname()[1])
        print(f"Open {address}\nGames are saved in {str(folder)!a}. Ctrl-C stops.", flush=True)
        if arguments.open:
            # A browser in a sandbox, such as a snap, cannot read the system's temporary folder.
            folder.mkdir(parents=True, exist_ok=True)
            private = tempfile.TemporaryDirectory(prefix=".opening-", dir=folder)
            _open_browser(address, Path(cleanup.enter_context(private), "table.html"))
        try:
            web_server(lobby, gate).run([listener])
        except Terminated:
            raise
        except KeyboardInterrupt:
            pass  # the usual way to stop


def _open_browser(address: str, page: Path) -> None:
    """Go through a private page that redirects, as other users can read a command's arguments."""
    page.touch(0o600)
    page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(address)}">', "utf-8")
    # A text browser would wait for its user. Without a terminal it leaves at once.
    opener = [sys.executable, "-m", "webbrowser", "-t", page.as_uri()]
    subprocess.Popen(opener, stdin=DEVNULL, stdout=DEVNULL, start_new_session=True)


def _usable_folder(name: str) -> Path:
    folder = user_path(name).absolute()
    nearest = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    if not nearest.is_dir():
        raise NotADirectoryError(f"--folder needs a folder, and {str(nearest)!r} is none")
    if not os.access(nearest, os.W_OK):
        raise PermissionError(f"there is no permission to save games in {str(nearest)!r}")
    return folder
