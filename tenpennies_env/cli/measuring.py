"""The commands that play matches: `evaluate`, `tournament`, `scorecard` and `diagnose`."""

import argparse
import json
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import EXPERT, GREEDY, MASTER, built_in_meaning
from tenpennies_env.cli.agents import add_agent_flags, entrant, method
from tenpennies_env.cli.game_flags import add_game_flags, given_options
from tenpennies_env.cli.outputs import check_output, check_outputs, image_format, write_outputs
from tenpennies_env.cli.streams import prints_diverted, say
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import writable_path, write_new
from tenpennies_env.progress import notice

_DEFAULT_REPORT, _DEFAULT_PLOT = "tournament.html", "diagnosis.png"


class _Result(Protocol):
    def to_dict(self) -> dict[str, Any]: ...
    def to_csv(self) -> str: ...


def add_evaluate_flags(parser: argparse.ArgumentParser) -> None:
    _add_against_flags(parser, GREEDY)
    extra = parser.add_mutually_exclusive_group()
    extra.add_argument(
        "--compare", metavar="AGENT", help="plays the same deals, to measure the difference"
    )
    extra.add_argument(
        "--records", metavar="DIR", help="save each game in this new or empty folder"
    )
    parser.add_argument(
        "--resume", action="store_true", help="play only the games that --records lacks"
    )
    parser.add_argument("--games-csv", metavar="FILE", help="also write a row for each game")
    _add_match_flags(parser)


def run_evaluate(arguments: argparse.Namespace) -> None:
    """Measure an agent, or the folder of `train --seeds`, against others on duplicate deals."""
    if arguments.resume and arguments.records is None:
        raise BadValueError("--resume needs --records, the folder in which the games were saved")
    rows = arguments.games_csv
    check_outputs({"--csv": arguments.csv, "--games-csv": rows}, arguments.overwrite)
    result: tp.Evaluation | tp.Comparison
    with prints_diverted():
        name, settings = _agent_and_table(arguments)
        agent = method(name, arguments)
        if arguments.compare is None:
            result = tp.evaluate(
                agent, records=arguments.records, resume=arguments.resume, **settings
            )
        else:
            result = tp.compare(agent, method(arguments.compare, arguments), **settings)
    _publish(result, arguments, {} if rows is None else {rows: result.games_to_csv})


def add_tournament_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents", nargs="+", metavar="AGENT", help="greedy anchors the ratings, and always plays"
    )
    parser.add_argument(
        "--report",
        metavar="FILE",
        help=f"the HTML report (default: {_DEFAULT_REPORT}, numbered if that exists)",
    )
    parser.add_argument(
        "--resume", action="store_true", help="go on from the matches of an unfinished tournament"
    )
    _add_match_flags(parser)


def run_tournament(arguments: argparse.Namespace) -> None:
    """Play a round robin, rate the agents and write an HTML report."""
    if arguments.report is None:
        report = writable_path(_DEFAULT_REPORT)
    else:
        report = check_output(arguments.report, arguments.overwrite)
    if arguments.csv is not None and check_output(arguments.csv, arguments.overwrite) == report:
        raise BadValueError("--csv and --report name the same file")
    kept = report.with_name(f"{report.stem}-matches")
    if arguments.resume and not kept.is_dir():
        notice(f"There are no matches in {str(kept)!r}, so the tournament starts anew.")
    with prints_diverted():
        entrants = [entrant(name, arguments) for name in arguments.agents]
        try:
            result = tp.tournament(
                entrants, keep_in=kept, resume=arguments.resume, **_settings(arguments)
            )
        except BaseException:
            if kept.is_dir():
                notice(f"\nThe finished matches are in {str(kept)!r}. Go on with --resume.")
            raise
    where = _publish_with_file(
        result, arguments, arguments.report, _DEFAULT_REPORT, lambda: result.to_html().encode()
    )
    notice(f"The report is in {where}")


def add_scorecard_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="+",
        metavar="AGENT",
        help="each gets a column, but for runs that are known to differ in seed alone",
    )
    parser.add_argument("--games", type=int, help="in each row, in place of the protocol's")
    parser.add_argument("--seed", type=int, help="in place of the protocol's, to choose models by")
    parser.add_argument("--markdown", action="store_true", help="print the table as Markdown")
    _add_playing_flags(parser)
    add_agent_flags(parser)


def run_scorecard(arguments: argparse.Namespace) -> None:
    """Measure an agent, or a method's training seeds, under the fixed protocol that papers cite."""
    if arguments.json and arguments.markdown:
        raise BadValueError("choose one of --json and --markdown")
    check_outputs({"--csv": arguments.csv}, arguments.overwrite)
    with prints_diverted():
        result = tp.scorecard(_methods(arguments), **_settings(arguments))
    _publish(result, arguments, {}, result.to_markdown() if arguments.markdown else None)


def _methods(arguments: argparse.Namespace) -> Any:
    """One method, or a dict of several."""
    from tenpennies_env.training.run_folders.plots import methods_among

    for name in arguments.agents:
        built_in_meaning(name)  # which refuses one that is a folder too, before it is taken for it
    methods = {
        label: method(label, arguments)
        if label in arguments.agents
        else [entrant(str(run), arguments) for run in runs]
        for label, runs in methods_among(arguments.agents).items()
    }
    return methods if len(methods) > 1 else methods.popitem()[1]


def add_diagnose_flags(parser: argparse.ArgumentParser) -> None:
    _add_against_flags(parser, EXPERT)
    parser.add_argument(
        "--reference", default=MASTER, metavar="AGENT", help="takes over (default: master)"
    )
    parser.add_argument(
        "--plot",
        metavar="FILE",
        help=f"a PNG, SVG or PDF (default: {_DEFAULT_PLOT}, numbered if that exists)",
    )
    _add_match_flags(parser)


def run_diagnose(arguments: argparse.Namespace) -> None:
    """Find where an agent loses, by letting a better player take over some of its decisions."""
    plot = arguments.plot
    if plot is None:
        writable_path(_DEFAULT_PLOT)
    kind = image_format("--plot", _DEFAULT_PLOT if plot is None else plot)
    check_outputs({"--csv": arguments.csv, "--plot": plot}, arguments.overwrite)
    with prints_diverted():
        name, settings = _agent_and_table(arguments)
        reference = entrant(arguments.reference, arguments)
        result = tp.diagnose(entrant(name, arguments), reference=reference, **settings)
    where = _publish_with_file(
        result, arguments, plot, _DEFAULT_PLOT, lambda: result.to_image(kind)
    )
    notice(f"The plot is in {where}")


def _add_against_flags(parser: argparse.ArgumentParser, default: str) -> None:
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


def _add_playing_flags(parser: argparse.ArgumentParser) -> None:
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


def _add_match_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--games",
        type=int,
        default=2000,
        help="in each match, rounded up to whole rotations (default: 2000)",
    )
    parser.add_argument("--seed", type=int, default=0, help="decides the deals (default: 0)")
    _add_playing_flags(parser)
    add_agent_flags(parser)
    add_game_flags(parser)


def _settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """Keyword arguments for `evaluate` and its kin."""
    names = ("games", "seed", "workers", "concurrent", "on_illegal")
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    return given | given_options(arguments) | {"progress": not arguments.no_progress}


def _agent_and_table(arguments: argparse.Namespace) -> tuple[str, dict[str, Any]]:
    """The agent's name, and the settings with its opponents. By default each has one seat."""
    agent, against = arguments.agent, arguments.against
    if agent is None:
        # `--against B A` has put the agent at the end of the list.
        if len(against) < 2 or arguments.times_given["against"] > 1:
            example = f"{arguments.command} expert --against greedy"
            raise BadValueError(f"name the agent to measure, as in: {example}")
        *against, agent = against
    table = {"against": [entrant(name, arguments) for name in against], "players": len(against) + 1}
    return agent, table | _settings(arguments)


def _publish(
    result: _Result,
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


def _publish_with_file(
    result: _Result,
    arguments: argparse.Namespace,
    path: str | None,
    default: str,
    content: Callable[[], bytes],
) -> str:
    """Also write a file at `path`, or else under a default name, numbered. Returns where."""
    if path is not None:
        _publish(result, arguments, {path: content})
        return path
    try:
        _publish(result, arguments, {})
    finally:
        written = write_new(default, content())
    return str(written)
