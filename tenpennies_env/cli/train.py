"""Train a policy with MaskablePPO, and measure it against the baselines."""

import argparse
import functools
import os
import sys
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

from tenpennies_env.agents.catalogue import BUILT_IN
from tenpennies_env.cli.agent_flags import add_agent_flags, resolve_agent
from tenpennies_env.cli.game_flags import add_game_flags, number_list
from tenpennies_env.training.settings import Settings, settings_from

_BASELINES = ("random", "greedy", "expert")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_flags(parser, report_games=1000)


def add_run_flags(
    parser: argparse.ArgumentParser, report_games: int, without: Collection[str] = ()
) -> None:
    """A flag for each setting. One that is not given leaves no attribute on the arguments."""
    parser.add_argument("--out", required=True, metavar="DIR", help="a new folder for the run")
    parser.add_argument("--resume", action="store_true", help="go on from DIR's last checkpoint")
    parser.add_argument("--recipe", help="a TOML file or a shipped recipe; flags override it")
    parser.add_argument(
        "--games",
        type=int,
        default=report_games,
        help=f"games for each figure of the closing report, or 0 (default: {report_games})",
    )
    group = parser.add_argument_group("settings", argument_default=argparse.SUPPRESS)
    for setting in fields(Settings):
        if "help" in setting.metadata and setting.name not in without:
            default = "" if setting.default is None else f" (default: {setting.default})"
            group.add_argument(
                f"--{setting.name.replace('_', '-')}",
                help=setting.metadata["help"] + default,
                **_flag_form(setting.name, setting.default, setting.metadata),
            )
    add_game_flags(parser, players=False)
    add_agent_flags(parser)


def _flag_form(name: str, default: Any, allowed: Mapping[str, Any]) -> dict[str, Any]:
    if name == "players":
        return {"type": number_list, "nargs": "+", "metavar": "N"}
    if name == "opponents":
        return {"nargs": "+", "metavar": "AGENT"}
    if isinstance(default, bool):
        return {"action": argparse.BooleanOptionalAction}
    if "choices" in allowed:
        return {"choices": allowed["choices"]}
    if "whole" in allowed or "real" in allowed:
        return {"type": number, "metavar": "N"}
    return {"type": lambda text: None if text == "none" else text}


def number(text: str) -> float:
    """As in 1000000, 1_000_000 or 1e6. The settings check its kind and range."""
    try:
        return int(text)
    except ValueError:
        return float(text)


def run(arguments: argparse.Namespace) -> None:
    settings = run_training(arguments, {}, {})
    if settings is not None and arguments.games:
        for baseline in _BASELINES:
            report(arguments, settings, baseline, baseline)


def run_training(
    arguments: argparse.Namespace, defaults: dict[str, Any], fixed: dict[str, Any]
) -> Settings | None:
    """Train as the flags say. Returns the settings in the one process that should report."""
    from tenpennies_env.core.checks import whole_number
    from tenpennies_env.training.folder import RunFolder
    from tenpennies_env.training.recipes import recipe_values

    whole_number("--games", arguments.games, 0, 10_000_000)
    folder = RunFolder(arguments.out)
    names = [setting.name for setting in fields(Settings)]
    flags = {name: getattr(arguments, name) for name in names if name in arguments}
    if not arguments.deterministic:
        del flags["deterministic"]
    if "players" in flags:
        flags["players"] = [size for sizes in flags["players"] for size in sizes]
    settings = settings_from(
        defaults,
        folder.saved_settings() if arguments.resume else {},
        recipe_values(arguments.recipe) if arguments.recipe else {},
        flags,
        fixed,
    )
    is_leader = os.environ.get("RANK", "0") == "0"
    if is_leader:
        # Before the seconds that importing torch takes.
        folder.check_usable(settings, arguments.resume)
        if arguments.resume and not folder.has_checkpoint():
            print(f"{folder} has no checkpoint, so the run starts anew.", file=sys.stderr)
    arguments.deterministic = settings.deterministic

    from tenpennies_env.training import train

    load = functools.partial(resolve_agent, arguments=arguments)
    try:
        learner = train(
            settings, arguments.out, resume=arguments.resume, progress=True, load_opponent=load
        )
    except (KeyboardInterrupt, OSError):
        if is_leader and folder.has_checkpoint():
            print(f"\n{folder} holds the model so far. Go on with --resume.", file=sys.stderr)
        raise
    if not is_leader:
        return None
    print(f"{folder} holds a policy trained for {learner.num_timesteps:,} steps.", flush=True)
    if arguments.out in BUILT_IN:
        print(f"That is also a built-in agent's name, so load yours as ./{arguments.out}")
    return settings


def report(arguments: argparse.Namespace, settings: Settings, opponent: Any, name: str) -> None:
    """Print the new policy's results against one opponent, at each table size that it saw."""
    from dataclasses import asdict
    from pathlib import Path

    from tenpennies_env.evaluation.matches import evaluate

    for options in sorted(set(settings._table_options()), key=lambda table: table.players):
        policy = Path(arguments.out).expanduser()
        result = evaluate(policy, opponent, games=arguments.games, **asdict(options))
        low, high = result.win_rate_ci
        print(
            f"Against {name} at {options.players} seats it wins {result.win_rate:.1%} of "
            f"{result.games:,} games (95% interval {low:.1%} to {high:.1%}), with a mean score "
            f"of {result.mean_score:.0f}.",
            flush=True,
        )
