"""From what a user asks to what a run uses. It needs no torch, so a mistake is told at once."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from tenpennies_env.agents.by_name import names
from tenpennies_env.agents.by_name.importing import importable_name
from tenpennies_env.agents.network.loading import allowed_code
from tenpennies_env.agents.network.model import Model
from tenpennies_env.agents.network.storage import StoredModel, read_model
from tenpennies_env.agents.network.training_notes import trained_with, why_no_win_chances
from tenpennies_env.core.rules.options import OPTION_NAMES
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import PathName
from tenpennies_env.training.recipes import recipe_values
from tenpennies_env.training.run_folders.checkpoint import Checkpoint
from tenpennies_env.training.run_folders.folder import RunFolder
from tenpennies_env.training.run_folders.origins import Origins
from tenpennies_env.training.run_folders.run_file import RunFile
from tenpennies_env.training.settings import (
    DEFAULTS,
    DOES_NOT_AFFECT_LEARNING,
    EVAL_SETTINGS,
    SHAPE_SETTINGS,
    Settings,
    Values,
    evaluated_tables,
    layered,
    planned_steps,
    read_back,
    table_options,
)

MAX_GAMES = 10_000_000
BASELINES = (names.BuiltIn("random"), names.GREEDY, names.EXPERT)
_MAY_CHANGE = (*DOES_NOT_AFFECT_LEARNING, "minutes", "steps")

# For a run with `init`.
_ITS_OWN_GAME = (*OPTION_NAMES, "variants", "opponents", "deterministic", "gamma", "shape_reward")
# Games at large tables are long, and evaluating at every size would outlast a short run.
_MOST_SIZES_EVALUATED = 3
_SLOWEST, _FASTEST = 1e-4, 3e-4
# A longer run has time to make up for the noise of faster learning, and gains by it.
_SHORT_RUN, _MOST_SPEED_UP = 7_500_000, 4
_WARMUP_STEPS, _MOST_OF_THE_RUN = 200_000, 0.25
_FOR_EVER = 10**15


@dataclass(frozen=True)
class Request:
    """The arguments of `train`.

    Attributes:
        objects: Its `network`, `callback`, `load_opponent` and `shape_reward`, if they were given.
        baselines: Whom the closing report has, besides the run's own opponents.
    """

    settings: Settings
    out: PathName
    resume: bool = False
    allow_code: bool = False
    games: int | None = 0
    objects: dict[str, Any] = field(default_factory=dict)
    baselines: tuple[str, ...] = BASELINES


class Resolved(NamedTuple):
    """The settings with no `AUTO` left, and what the run starts from.

    Attributes:
        run: What the folder's `run.json` is to be. Its `settings` are still the stored ones.
        last_written: When the folder's files were, as they were read.
    """

    settings: Settings
    run: RunFile
    last_written: list[int]
    origins: Origins
    checkpoint: Checkpoint | None
    init: StoredModel | None


def resolve(request: Request) -> Resolved:
    """Choose a value for every setting, or refuse. Nothing is written, and no code is imported.

    What the user gives comes first, then their recipe, and then the run that is resumed. A new run
    takes the rest from its `init`, and then from the usual values.
    """
    folder, given = RunFolder(request.out), request.settings.given()
    last_written = folder.last_written()
    stored = folder.run_to_go_on_with(request.resume or folder.is_being_restarted())
    checkpoint = folder.checkpoint() if folder.has_checkpoint() else None
    if recipe := given.pop("recipe", None):
        given = layered(recipe_values(recipe, request.out), given)
    # A TOML file speaks for the user. A run that serves as a recipe is a file that was only read.
    original = RunFolder(path) if (path := given.pop("recipe", None)) else None
    copied = original.saved() if original else RunFile()
    asked = layered(_recipe_of(original) if original else {}, given)
    if not checkpoint and asked.get("init", stored.asked.get("init")) != stored.asked.get("init"):
        stored = RunFile()  # an attempt that learned nothing has no say in a run from elsewhere

    typed = {name for _, name in _named(given)}
    noted = {
        name: origin
        for name, origin in (copied.agents | stored.agents).items()
        if name not in typed or (checkpoint and name in stored.agents)
    }
    copy_folders = [each.agents for each in (folder, original) if each]
    origins = Origins(noted, copy_folders, request.allow_code, checkpoint is not None)
    objects = {kind: _name_of(each) for kind, each in request.objects.items() if each != []}
    run, init = RunFile(asked=layered(stored.asked, asked), objects=objects, agents=noted), None
    if checkpoint:
        settings = _resumed(folder, stored, checkpoint, asked)
        known = None if stored.objects is None else stored.objects | objects
        later = None if _were_objects(stored) else stored.later_opponents
        run = replace(stored, asked=run.asked, objects=known, agents=noted, later_opponents=later)
    else:
        init = read_model(origins.find(run.asked["init"])) if run.asked.get("init") else None
        settings = _continued(init, run.asked) if init else _complete(layered(DEFAULTS, run.asked))
        is_plain_copy = original and given.keys() <= {*DOES_NOT_AFFECT_LEARNING}
        if is_plain_copy and (settings.minutes or len(copied.started) > 1):
            origins.remarks.append(
                f"{original} was timed in minutes or resumed, so this run will have other weights."
            )
    if checkpoint and checkpoint.progress.share_of(settings) == 1:
        run.agents = dict(noted)  # nothing more is learned, so code that is found now is not noted
    else:
        run.started = [*run.started, datetime.now().astimezone().isoformat()]

    _require_objects(request, given, stored, RunFile() if checkpoint else copied)
    holder = f"the run in {original or folder}" if stored.settings or original else "init"
    place = stored.network_folder or copied.network_folder or getattr(init, "folder", None)
    for what, name in [*_named(vars(settings)), *_named({"opponents": run.later_opponents})]:
        is_code = what in ("network", "shape_reward") or names.looks_importable(name)
        if is_code and name not in typed and what not in request.objects:
            allowed_code(holder, name, request.allow_code, place, what)
    return Resolved(settings, run, last_written, origins, checkpoint, init)


def _recipe_of(original: RunFolder) -> Values:
    run = original.saved()
    values, init = run.as_recipe(), run.settings["init"]
    if init and init not in (*names.TRAINED, *run.agents) and original.start.exists():
        values["init"] = original.start  # before format 4, the only trace of what that file was
    return values


def _continued(init: StoredModel, asked: Values) -> Settings:
    if "teacher" not in asked and asked.keys() & {"teacher_weight", "teacher_steps"}:
        raise BadValueError("a run with init has no teacher to imitate, unless you name one")
    defaults = _defaults_with_init(init, asked)
    values = layered(DEFAULTS, defaults, asked)
    if "players" not in asked and values["tables"] < len(values.get("players", ())):
        values["players"] = tuple(dict.fromkeys(values["players"]))
    try:
        settings = _complete(values | {"network": values["network"] or defaults.get("network")})
    except BadValueError as error:
        raise BadValueError(
            f"{error}. (What you do not give is init's own, such as its table sizes.)"
        ) from None
    short = names.MOST_ROUNDS_OF_A_SHORT_GAME
    is_long = any(len(table.rounds) > short for table in table_options(values))
    if is_long and values["init"].lower() == names.ADVISER:
        raise BadValueError(
            f"as init, 'adviser' is its network for games of up to {short} rounds. It plays longer "
            "ones as the legend does, so start from 'legend'"
        )
    return settings


def _defaults_with_init(init: StoredModel, asked: Values) -> Values:
    """The model's own network and game, and gentle learning. The usual values would ruin it."""
    own = read_back({"opponents": names.SELF} | trained_with(init.notes))
    defaults = {name: own[name] for name in _ITS_OWN_GAME if name in own}
    defaults |= vars(init.shape) if isinstance(init, Model) else {"network": init.network}
    if not asked.keys() & {"players", "variants"}:
        defaults["balance_sizes"] = own.get("balance_sizes", False)
        sizes: Counter[int] = Counter(own.get("players", ()))
        if len(sizes) > _MOST_SIZES_EVALUATED:
            defaults["eval_players"] = sorted(size for size, _ in sizes.most_common(2))

    steps = planned_steps(layered(DEFAULTS, asked))
    gentle = min(_FASTEST, max(_SLOWEST, own.get("learning_rate", 0) / 2))
    speed_up = min(_MOST_SPEED_UP, max(1, steps / _SHORT_RUN))
    # Learning from part of a rollout is quicker, but would cost a critic its chances of winning.
    learns_from_part = speed_up > 1 and why_no_win_chances(own, True)
    defaults |= {
        "reward": own.get("final_reward") or own.get("reward", "score"),
        "teacher": None,
        "learning_rate": float(f"{gentle * speed_up:.2g}"),
        "critic_warmup": min(_WARMUP_STEPS, int(_MOST_OF_THE_RUN * steps)),
        "entropy": 0.0,
        "learn_from": 0.3 if learns_from_part else 1.0,
        "value_lambda": own.get("value_lambda") or 0.9,
    }
    # These three must suit each other, so whoever gives one has the usual values of the others.
    has_sizes = bool(asked.keys() & {"tables", "rollout", "batch"})
    defaults |= {} if has_sizes else {"rollout": 32_768, "batch": 1024}
    if asked.get("assess"):
        return defaults | {
            "reward": "win",
            "gamma": 1.0,
            "shape_reward": None,
            "opponents": [names.SELF],
            "learning_rate": 5e-4,
            "critic_warmup": _FOR_EVER,
            "learn_from": 1.0,
            # Only a game's end corrects a critic that is too hopeful throughout. Long
            # trajectories, from few tables, carry that news back to the early rounds.
            "value_lambda": 0.99,
            **({} if has_sizes else {"tables": 64}),
        }
    if "opponents" not in asked:
        _require_opponents_by_name(own["opponents"])
    return defaults


def _require_opponents_by_name(opponents: Iterable[str]) -> None:
    for name in opponents:
        is_built_in = name.lower().partition(":")[0] in (*names.BUILT_IN, names.SELF, names.PAST)
        if not (is_built_in or names.looks_importable(name)):
            raise BadValueError(
                f"init was trained against {name!r}, and its file does not hold that agent. Give "
                f"the opponents yourself: they were {opponents}, and 'self' is self-play."
            )


def _resumed(folder: RunFolder, stored: RunFile, checkpoint: Checkpoint, asked: Values) -> Settings:
    before = _complete(layered(DEFAULTS, stored.settings))
    changes = {
        name: value
        for name, value in asked.items()
        if value != getattr(before, name)
        and (name in _MAY_CHANGE or value != stored.asked.get(name, ...))
        and name not in ("network", *SHAPE_SETTINGS)  # the checkpoint has the last word on these
    }
    if changes.get("eval_every", ...) is None:
        changes = {name: asked.get(name, DEFAULTS[name]) for name in EVAL_SETTINGS} | changes
    settings = _complete(layered(vars(before), changes))
    for name, value in vars(settings).items():
        if name not in _MAY_CHANGE and value != getattr(before, name):
            raise BadValueError(
                f"{folder} was started with {name}={getattr(before, name)!r}, not {value!r}. To "
                "change that, start a new run with this one as its init."
            )
    # A new budget that is already spent was meant as "so much more", and would end the run.
    progress = checkpoint.progress
    is_new = (settings.steps, settings.minutes) != (before.steps, before.minutes)
    if is_new and progress.share_of(settings) == 1:
        raise BadValueError(
            f"{folder} has trained for {progress.steps:,} steps and {progress.seconds / 60:.1f} "
            "minutes. Steps and minutes count the whole run, so give a larger number."
        )
    return replace(settings, network=asked.get("network") or before.network)


def _complete(values: Values) -> Settings:
    """Settings with every table's options spelled out, and checked against each other."""
    tables = table_options(values)
    if values["variants"]:
        values = values | {name: DEFAULTS[name] for name in OPTION_NAMES} | {"variants": tables}
    values = values | {"players": [table.players for table in tables]}
    settings = Settings(**values)
    evaluated_tables(settings)  # which refuses a size that the options do not suit
    if settings.tables < len(tables):
        raise BadValueError(
            f"tables must be at least the number of table sizes or variants, {len(tables)}"
        )
    if settings.assess and (reason := why_no_win_chances(values, True)):
        raise BadValueError(f"with these settings it could not assess, because {reason}")
    return settings


def _require_objects(request: Request, given: Values, stored: RunFile, copied: RunFile) -> None:
    """What no file holds must be passed again. Only a copy needs every callback."""
    needed = {kind: name for kind, name in (copied.objects or {}).items() if kind not in given}
    if "opponents" in given:
        needed.pop("load_opponent", None)
    for kind, name in (stored.objects or {}).items():
        if kind == "load_opponent" or (kind == "callback" and _were_objects(stored)):
            needed[kind] = name
    for kind in needed.keys() - request.objects.keys():
        raise BadValueError(
            f"that run was given a {kind} as an object ({needed[kind]}), which no file holds. "
            f"Give it again: {kind}= to `train` in Python."
        )


def _were_objects(run: RunFile) -> bool:
    """Whether a callback has set opponents that only it can set again."""
    return any(name.startswith("<") for name in run.later_opponents or ())


def _name_of(each: Any) -> str:
    return ", ".join(map(_name_of, each)) if isinstance(each, list) else importable_name(each)


def _named(values: Values) -> list[tuple[str, str]]:
    """Each name of an agent or of code, with the setting that has it."""
    single = ("init", "teacher", "network", "shape_reward")
    several = ("opponents", "eval_against")
    named = [(what, values[what]) for what in single if values.get(what)]
    return named + [(what, name) for what in several for name in values.get(what) or ()]
