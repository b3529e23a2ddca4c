"""Train a policy with MaskablePPO, and measure it against the baselines."""

import argparse
import os
from collections.abc import Collection, Mapping
from dataclasses import asdict, fields
from typing import Any, NamedTuple

from tenpennies_env.agents.by_name.names import BUILT_IN
from tenpennies_env.cli.agent_flags import add_agent_flags
from tenpennies_env.cli.game_flags import add_game_flags, number_list
from tenpennies_env.cli.streams import say
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.progress import notice
from tenpennies_env.training.settings import Settings, settings_from

_BASELINES = ("random", "greedy", "expert")

# Every setting with a flag of its own, by the task that it serves.
_GROUPS = {
    "most runs need only these": "minutes opponents init workers",
    "what is played": "steps players variants reward final_reward late_starts varied_options "
    "past_size past_every seed",
    "going on from a model, or imitating one": "critic_warmup assess grow sharpen teacher "
    "teacher_weight teacher_steps",
    "the network": "network rank_width table_width blocks critic_sees_hands revive_every",
    "PPO": "learning_rate tables rollout batch epochs learn_from balance_sizes optimizer "
    "weight_decay entropy final_entropy value_weight gae_lambda value_lambda clip",
    "evaluating and saving": "eval_every eval_against eval_games eval_seed snapshot_every "
    "save_every",
    "the machine": "device precision threads",
}


class Trained(NamedTuple):
    settings: Settings
    agent: Any


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_flags(parser, report_games=1000)


def add_run_flags(
    parser: argparse.ArgumentParser, report_games: int, without: Collection[str] = ()
) -> None:
    """A flag for each setting. One that is not given leaves no attribute on the arguments."""
    parser.usage = f"%(prog)s {'AGENT ' * bool(without)}--out DIR [options]"
    parser.epilog = "With --init, the defaults become safe ones for that model, and are printed."
    groups = [parser.add_argument_group(title) for title in _GROUPS]
    groups[0].add_argument("--out", required=True, metavar="DIR", help="a new folder for the run")
    settings = {setting.name: setting for setting in fields(Settings)}
    for group, names in zip(groups, _GROUPS.values(), strict=True):
        for setting in (settings[name] for name in names.split() if name not in without):
            default = "" if setting.default is None else f" (default: {setting.default})"
            group.add_argument(
                f"--{setting.name.replace('_', '-')}",
                default=argparse.SUPPRESS,
                help=setting.metadata["help"] + default,
                **_flag_form(setting.name, setting.default, setting.metadata),
            )
    whole = parser.add_argument_group("the whole run")
    whole.add_argument("--resume", action="store_true", help="go on from DIR's last checkpoint")
    whole.add_argument("--recipe", help="a TOML file or a shipped recipe; flags override it")
    whole.add_argument(
        "--games",
        type=int,
        default=report_games,
        help=f"games for each figure of the closing report, or 0 (default: {report_games})",
    )
    add_game_flags(parser, players=False)
    add_agent_flags(parser)


def _flag_form(name: str, default: Any, allowed: Mapping[str, Any]) -> dict[str, Any]:
    if name == "players":
        return {"type": number_list, "nargs": "+", "metavar": "N"}
    if name in ("opponents", "eval_against"):
        return {"nargs": "+", "metavar": "AGENT"}
    if name == "variants":
        return {"nargs": "+", "metavar": "OPTIONS"}
    if name == "workers":
        return {"type": number_or_auto, "metavar": "N"}
    if isinstance(default, bool):
        return {"action": argparse.BooleanOptionalAction}
    if "choices" in allowed:
        return {"choices": allowed["choices"] + ("none",) * (default is None), "type": str.lower}
    if "whole" in allowed or "real" in allowed:
        return {"type": number, "metavar": "N"}
    return {}


def number(text: str) -> float | None:
    """As in 1000000, 1_000_000, 1e6 or none. The settings check its kind and range."""
    if text.lower() == "none":
        return None
    try:
        return int(text)
    except ValueError:
        return float(text)


def number_or_auto(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else int(text)


def run(arguments: argparse.Namespace) -> None:
    trained = run_training(arguments, {}, {})
    if trained is not None and arguments.games:
        for baseline in _BASELINES:
            report(arguments, trained, baseline, baseline)


def run_training(
    arguments: argparse.Namespace, defaults: dict[str, Any], fixed: dict[str, Any]
) -> Trained | None:
    """Train as the flags say. Returns the result in the one process that should report it."""
    from tenpennies_env.core.runtime.checks import whole_number
    from tenpennies_env.training.run_folders.folder import RunFolder

    whole_number("--games", arguments.games, 0, 10_000_000)
    folder = RunFolder(arguments.out)
    resume = arguments.resume or folder.is_being_restarted()
    given = [*_given_settings(arguments), fixed]
    named = {key: value for layer in given for key, value in layer.items()}
    saved = folder.saved_settings(named, arguments.allow_code) if resume else {}
    settings = settings_from(defaults, saved, *given)
    is_leader = os.environ.get("RANK", "0") == "0"
    if is_leader:
        # Before the seconds that importing torch takes.
        folder.checked(settings, resume)
        if resume and not folder.has_checkpoint():
            notice(f"{folder} has no checkpoint, so the run starts anew.")
    arguments.deterministic = settings.deterministic

    from tenpennies_env.agents.by_name.resolver import load_agent
    from tenpennies_env.training import train

    try:
        model = train(
            settings, arguments.out, resume=resume, progress=True, allow_code=arguments.allow_code
        )
    except BaseException as error:
        is_refusal = type(error) in (BadValueError, BadTypeError)
        if is_leader and folder.has_checkpoint() and not is_refusal:
            notice(f"\n{folder} holds the model so far. Go on with --resume.")
        raise
    if not is_leader:
        return None
    say(f"{folder} holds a policy trained for {model.num_timesteps:,} steps.")
    if arguments.out in BUILT_IN:
        say(f"That is also a built-in agent's name, so load yours as ./{arguments.out}")
    return Trained(settings, load_agent(folder.path, allow_code=True))


def _given_settings(arguments: argparse.Namespace) -> list[dict[str, Any]]:
    """Those of the recipe, and then those of the flags."""
    from tenpennies_env.training.recipes import recipe_values, variant_from

    names = [setting.name for setting in fields(Settings)]
    flags = {name: getattr(arguments, name) for name in names if name in arguments}
    if not arguments.deterministic:
        del flags["deterministic"]
    if flags.get("final_reward") == "none":
        flags["final_reward"] = None
    if "variants" in flags:
        flags["variants"] = [variant_from(text) for text in flags["variants"]]
    if "players" in flags:
        flags["players"] = [size for sizes in flags["players"] for size in sizes]
    return [{} if arguments.recipe is None else recipe_values(arguments.recipe), flags]


def report(arguments: argparse.Namespace, trained: Trained, opponent: Any, name: str) -> None:
    """Print the new policy's results against one opponent, at each table size that it saw."""
    from tenpennies_env.evaluation.matches import evaluate
    from tenpennies_env.evaluation.reports.text_report import changed_options

    for options in trained.settings._distinct_options():
        result = evaluate(trained.agent, opponent, games=arguments.games, **asdict(options))
        low, high = result.win_rate_ci
        changed = " ".join(changed_options(options)) if trained.settings.variants else ""
        variant = changed and f" with {changed}"
        say(
            f"Against {name} at {options.players} seats{variant} it wins {result.win_rate:.1%} of "
            f"{result.games:,} games (95% interval {low:.1%} to {high:.1%}), with a mean score "
            f"of {result.mean_score:.0f}."
        )
