"""The commands that read a recorded game: `replay` and `review`."""

import argparse
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import ADVISER
from tenpennies_env.cli.agents import add_agent_flags, entrant
from tenpennies_env.cli.game_flags import number_list
from tenpennies_env.cli.outputs import check_output, write_outputs
from tenpennies_env.cli.streams import prepare_input, say
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import user_path
from tenpennies_env.progress import progress_bar

if TYPE_CHECKING:
    from tenpennies_env.render.scene import Moment

_KEYS = "Enter: next, b: back, r: round's end, a number: that move, a: the rest, q: quit"


def add_replay_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", metavar="FILE", help="a record, as `play` or `evaluate` writes")
    parser.add_argument(
        "--seat", "--seats", type=int, help="show only what this one seat saw (default: all)"
    )
    parser.add_argument("--rounds", type=number_list, help="only these, as in 5 or 1-3")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--all", action="store_true", help="print every move without asking")
    output.add_argument("--gif", metavar="FILE", help="write an animation to a new file")
    output.add_argument("--html", metavar="FILE", help="write a page that reviews it to a new file")
    parser.add_argument(
        "--agents",
        nargs="+",
        metavar="AGENT",
        help=f"whose probabilities the page shows beside each move (default: {ADVISER})",
    )
    parser.add_argument(
        "--delay", type=float, default=0.9, metavar="SECONDS", help="a GIF's pace (default: 0.9)"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an existing GIF or page")
    add_agent_flags(parser)


def run_replay(arguments: argparse.Namespace) -> None:
    """Step through a recorded game, or make a page or a GIF of it."""
    from tenpennies_env.render.scene import moments

    if arguments.html is None and (arguments.agents or arguments.deterministic):
        raise BadValueError("agents are shown only on a page: add --html FILE")
    record = tp.load_record(arguments.record)
    if arguments.seat is not None:
        whole_number("--seat", arguments.seat, 0, record.options.players - 1)
    first, last = (record.game(moves).position()["round"] for moves in (0, None))
    played = [number for number in record.options.rounds if first <= number <= last]
    if arguments.rounds is not None and not set(arguments.rounds) & set(played):
        raise BadValueError(f"the record has only round(s) {', '.join(map(str, played))}")
    shown = moments(record, arguments.seat, arguments.rounds, recap=False)
    if arguments.html is not None:
        _write_page(record, arguments)
    elif arguments.gif is not None:
        _write_gif(record, arguments)
    elif arguments.all:
        _print_all(shown, len(record.moves))
    else:
        _step_through(shown, len(record.moves))


def add_review_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", metavar="FILE", help="a record, as `play` or `evaluate` writes")
    parser.add_argument(
        "--seats",
        "--seat",
        nargs="+",
        type=int,
        metavar="SEAT",
        help="counted from 0 (default: yours if you played, or else all)",
    )
    parser.add_argument("--seed", type=int, default=0, help="decides the guesses at hidden cards")


def run_review(arguments: argparse.Namespace) -> None:
    """List the moves of a recorded game that cost most."""
    from tenpennies_env.evaluation.move_costs import seats_of_interest

    record = tp.load_record(arguments.record)
    say(tp.review(record, arguments.seats or seats_of_interest(record), arguments.seed))


def _write_page(record: "tp.Record", arguments: argparse.Namespace) -> None:
    from tenpennies_env.web.review import ReviewJob, review_page

    if check_output(arguments.html, arguments.overwrite) == user_path(arguments.record).resolve():
        raise BadValueError("--html names the record itself: choose another file")
    job = ReviewJob(record, arguments.seat, arguments.rounds, progress=True)
    page = review_page(job, [entrant(name, arguments) for name in arguments.agents or [ADVISER]])
    write_outputs({arguments.html: lambda: page}, arguments.overwrite)
    say(f"{job.result()}\n\nWrote {arguments.html!a}: {len(page) / 1000:,.0f} kB.")


def _write_gif(record: "tp.Record", arguments: argparse.Namespace) -> None:
    from tenpennies_env.render.gif import animation
    from tenpennies_env.render.scene import check_length, moments

    if not 0.02 <= arguments.delay <= 60:
        raise BadValueError(f"--delay must be from 0.02 to 60 seconds, not {arguments.delay}")
    if not arguments.gif.lower().endswith(".gif"):
        raise BadValueError(f"--gif needs a name that ends in .gif, not {arguments.gif!r}")
    check_output(arguments.gif, arguments.overwrite)
    check_length(record)
    scenes = [each.scene for each in moments(record, arguments.seat, arguments.rounds, recap=True)]
    progress = progress_bar(len(scenes), sys.stderr.isatty(), iterable=scenes, leave=False)
    content = animation(progress, round(1000 * arguments.delay))
    write_outputs({arguments.gif: lambda: content}, arguments.overwrite)
    say(f"Wrote {arguments.gif!a}: {len(scenes)} frames, {len(content) / 1000:,.0f} kB.")


def _print_all(shown: "Iterable[Moment]", moves: int) -> None:
    """Every move in a line, and the table at each deal and each ending."""
    from tenpennies_env.render.text import news_text, scene_text, terminal_style

    style = terminal_style()
    for index, (played, scene) in enumerate(shown):
        if scene.sheet or not scene.news or index == 0 or played == moves:
            print(scene_text(scene, style), end="\n\n")
        else:
            print(news_text(scene, style))


def _step_through(coming: "Iterator[Moment]", moves: int) -> None:
    from tenpennies_env.render.text import scene_text, terminal_style

    def find(place: int, is_wanted: "Callable[[Moment], object]") -> int:
        """The first such moment from `place` on, or the last. A long game is read as it goes."""
        for moment in itertools.chain(shown[place:], coming):
            if place == len(shown):
                shown.append(moment)
            if is_wanted(moment):
                return place
            place += 1
        return len(shown) - 1

    prepare_input()
    shown, index = [next(coming)], 0
    while True:
        print(f"\n{scene_text(shown[index].scene, terminal_style())}\n\n{_KEYS}")
        try:
            key = input(f"move {shown[index].moves} of {moves}> ").strip().lower()
        except EOFError:
            print()
            key = "q" if sys.stdin.isatty() else "a"
        if key in ("q", "quit"):
            return
        if key in ("a", "all"):
            return _print_all(itertools.chain(shown[index + 1 :], coming), moves)
        if key in ("", "n", "next"):
            index += 1
            if find(index, bool) < index:
                return
        elif key in ("b", "back"):
            index = max(0, index - 1)
        elif key in ("r", "round"):
            index = find(index + 1, lambda moment: moment.scene.sheet)
        elif key.isdecimal():
            index = find(0, lambda moment: moment.moves >= int(key))  # noqa: B023
