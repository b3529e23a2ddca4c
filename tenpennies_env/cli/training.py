"""The commands that make training runs or draw them: `train`, `exploit` and `plot`."""

import argparse
import contextlib
import os
from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from typing import Any

from tenpennies_env.agents.by_name.names import seed_folders
from tenpennies_env.cli.agents import add_agent_flags
from tenpennies_env.cli.game_flags import add_game_flags, number_list
from tenpennies_env.cli.outputs import check_output, image_format, write_outputs
from tenpennies_env.cli.streams import say
from tenpennies_env.core.rules.options import OPTION_NAMES
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.progress import notice
from tenpennies_env.training.settings import DEFAULTS, Settings, Values, layered

_EXPLOIT_MINUTES = 20
# Every setting with a flag of its own, by the task that it serves.
_GROUPS = {
    "most runs need only these": "minutes opponents init workers",
    "what is played": "steps players variants reward final_reward shape_reward late_starts "
    "varied_options past_size past_every seed",
    "going on from a model, or imitating one": "critic_warmup assess grow sharpen teacher "
    "teacher_weight teacher_steps",
    "the network": "network rank_width table_width blocks critic_sees_hands revive_every",
    "PPO": "learning_rate tables rollout batch epochs learn_from balance_sizes optimizer "
    "weight_decay entropy final_entropy value_weight gae_lambda value_lambda gamma clip",
    "evaluating and saving": "eval_every eval_against eval_players eval_games eval_seed "
    "snapshot_every save_every",
    "the machine": "device precision threads",
}


def add_train_flags(parser: argparse.ArgumentParser) -> None:
    _add_run_flags(parser, report_games=None)


def run_train(arguments: argparse.Namespace) -> None:
    """Train a policy with MaskablePPO, and measure it against the baselines."""
    _train(arguments)


def add_exploit_flags(parser: argparse.ArgumentParser) -> None:
    length = f"It trains for {_EXPLOIT_MINUTES} minutes, unless told otherwise."
    parser.description = f"{parser.description} {length}"
    parser.add_argument("agent", metavar="AGENT", help="the agent to put to the test")
    _add_run_flags(parser, report_games=4000, without={"opponents"})


def run_exploit(arguments: argparse.Namespace) -> None:
    """Estimate how exploitable an agent is, by training a new policy against it alone."""
    # The question is about one table, so `init` must not bring its own.
    table = {name: DEFAULTS[name] for name in (*OPTION_NAMES, "variants", "deterministic")}
    _train(arguments, table | {"minutes": _EXPLOIT_MINUTES}, only_against=arguments.agent)
    if arguments.games:
        say("The less it wins, the harder the agent is to exploit. Longer training may win more.")


def add_plot_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", metavar="RUN", help="a run folder, or the folder of `train --seeds`"
    )
    parser.add_argument(
        "--out", default="curves.png", metavar="FILE", help="PNG, SVG or PDF (default: curves.png)"
    )
    parser.add_argument("--x", choices=("steps", "minutes"), default="steps", help="the axis")
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def run_plot(arguments: argparse.Namespace) -> None:
    """Draw the learning curves of several methods or runs, with a band over each one's seeds."""
    from tenpennies_env.training.run_folders.plots import plot_runs

    check_output(arguments.out, arguments.overwrite)
    kind = image_format("--out", arguments.out)
    image = plot_runs(arguments.runs, x=arguments.x, format=kind)
    write_outputs({arguments.out: lambda: image}, arguments.overwrite)
    say(f"Wrote {arguments.out!r}.")


def _add_run_flags(
    parser: argparse.ArgumentParser, report_games: int | None, without: Collection[str] = ()
) -> None:
    """A flag for each setting. One that is not given leaves no attribute on the arguments."""
    parser.usage = f"%(prog)s {'AGENT ' * bool(without)}--out DIR [options]"
    parser.epilog = "With --init, the defaults are that model's own game, and safe for it."
    groups = [parser.add_argument_group(title) for title in _GROUPS]
    groups[0].add_argument("--out", required=True, metavar="DIR", help="a new folder for the run")
    settings = {setting.name: setting for setting in fields(Settings)}
    for group, names in zip(groups, _GROUPS.values(), strict=True):
        for setting in (settings[name] for name in names.split() if name not in without):
            usual = DEFAULTS[setting.name]
            shown = usual[0] if isinstance(usual, tuple) else usual
            group.add_argument(
                f"--{setting.name.replace('_', '-')}",
                default=argparse.SUPPRESS,
                help=setting.metadata["help"] + ("" if usual is None else f" (default: {shown})"),
                **_flag_form(setting.name, usual, setting.metadata),
            )
    whole = parser.add_argument_group("the whole run")
    whole.add_argument("--resume", action="store_true", help="go on from DIR's last checkpoint")
    whole.add_argument("--recipe", help=settings["recipe"].metadata["help"])
    whole.add_argument(
        "--seeds", type=int, metavar="N", help="train so many seeds side by side, inside DIR"
    )
    whole.add_argument(
        "--games",
        type=int,
        default=report_games,
        help="games for each figure of the closing report, or 0 for none "
        f"(default: {report_games or 'up to --eval-games'})",
    )
    add_game_flags(parser, players=False)
    add_agent_flags(parser)


def _flag_form(name: str, default: Any, allowed: Mapping[str, Any]) -> dict[str, Any]:
    if name in ("players", "eval_players"):
        return {"type": number_list, "nargs": "+", "metavar": "N"}
    if name in ("opponents", "eval_against"):
        return {"nargs": "+", "metavar": "AGENT"}
    if name == "variants":
        return {"nargs": "+", "metavar": "OPTIONS"}
    if isinstance(default, bool):
        return {"action": argparse.BooleanOptionalAction}
    if "choices" in allowed:
        return {"choices": allowed["choices"] + ("none",) * (default is None), "type": str.lower}
    if "whole" in allowed or "real" in allowed:
        return {"type": number, "metavar": "N"}
    return {}


def number(text: str) -> float | str | None:
    """As in 1000000, 1_000_000, 1e6, none or auto. The settings check its kind and range."""
    if text.lower() in ("none", "auto"):
        return None if text.lower() == "none" else text
    try:
        return int(text)
    except ValueError:
        return float(text)


def _train(
    arguments: argparse.Namespace, defaults: Values | None = None, only_against: str | None = None
) -> None:
    """Train as the flags say. `defaults` are for a run that takes no stored run's settings."""
    from tenpennies_env.training.recipes import recipe_values
    from tenpennies_env.training.resolving import MAX_GAMES, Request, resolve
    from tenpennies_env.training.run_folders.folder import RunFolder
    from tenpennies_env.training.seeds import MAX_SEEDS, train_seeds

    folder, has_seeds = RunFolder(arguments.out), bool(seed_folders(arguments.out))
    recipe = {} if arguments.recipe is None else recipe_values(arguments.recipe, arguments.out)
    is_stored = "recipe" in recipe or (arguments.resume and (has_seeds or folder.saved().settings))
    flags = _flag_values(arguments) | ({"opponents": only_against} if only_against else {})
    if has_seeds or arguments.seeds is not None:
        recipe.pop("seed", None)  # the seeds count from 0, or from --seed
    settings = Settings(**layered({} if is_stored else defaults or {}, recipe, flags))
    games = arguments.games and whole_number("--games", arguments.games, 0, MAX_GAMES)
    request = Request(settings, arguments.out, arguments.resume, arguments.allow_code, games)
    if only_against:
        request = replace(request, baselines=())
    if arguments.seeds is not None:
        return train_seeds(request, whole_number("--seeds", arguments.seeds, 1, MAX_SEEDS))
    if has_seeds:
        return train_seeds(request, None)

    is_leader = os.environ.get("RANK", "0") == "0"
    if is_leader:
        resolve(request)  # before the seconds that importing torch takes
        if arguments.resume and not folder.has_checkpoint():
            notice(f"{folder} has no checkpoint, so the run starts anew.")

    from tenpennies_env.training import train  # noqa: F401 - which names a missing extra
    from tenpennies_env.training.display import Display
    from tenpennies_env.training.run import carry_out

    try:
        carry_out(request, Display(has_bar=True))
    except BaseException as error:
        is_refusal = type(error) in (BadValueError, BadTypeError)
        if is_leader and folder.has_checkpoint() and not is_refusal:
            notice(f"\n{folder} holds the model so far. Go on with --resume.")
        raise


def _flag_values(arguments: argparse.Namespace) -> Values:
    from tenpennies_env.training.recipes import variant_from

    flags = {name: getattr(arguments, name) for name in DEFAULTS if name in arguments}
    del flags["recipe"]
    if not arguments.deterministic:
        del flags["deterministic"]
    if flags.get("final_reward") == "none":
        flags["final_reward"] = None
    if "variants" in flags:
        flags["variants"] = [variant_from(text) for text in flags["variants"]]
    if "opponents" in flags:
        flags["opponents"] = _with_weights(flags["opponents"])
    for name in flags.keys() & {"players", "eval_players"}:
        flags[name] = [size for sizes in flags[name] for size in sizes]
    return flags


def _with_weights(words: list[str]) -> list[str] | dict[str, float]:
    """As in `self=3 expert`. A path that exists keeps its `=`, as in `runs/lr=0.01`."""
    weights: dict[str, float] = {}
    for word in words:
        name, weight = word, 1.0
        if "=" in word and not os.path.lexists(os.path.expanduser(word)):
            before, _, after = word.rpartition("=")
            with contextlib.suppress(ValueError):
                name, weight = before, float(after)
        weights[name] = weights.get(name, 0) + weight
    return words if weights.keys() == {*words} else weights
