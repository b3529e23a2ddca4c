"""Everything that a training run can be told. Each field is also a flag and a recipe's key."""

import enum
import math
import os
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from numbers import Real
from typing import Any, TypeAlias

from tenpennies_env.agents.by_name.names import (
    GREEDY,
    PAST,
    SELF,
    BuiltIn,
    checked_weights,
    spelled,
)
from tenpennies_env.core.rules.options import MAX_DECKS, MAX_PLAYERS, OPTION_NAMES, Options
from tenpennies_env.core.runtime.checks import one_of, suggestion, true_or_false, whole_number
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.older_releases.runs import pickled_settings

Values: TypeAlias = dict[str, Any]

# For the length of a run of so many minutes, until its pace is known.
_USUAL_STEPS_A_MINUTE = 3_000_000
SHAPE_SETTINGS = ("rank_width", "table_width", "blocks")
_AGENT_SETTINGS = ("init", "opponents", "teacher", "eval_against")
EVAL_SETTINGS = ("eval_every", "eval_against", "eval_players", "eval_games", "eval_seed")
DOES_NOT_AFFECT_LEARNING = (
    *("device", "precision", "workers", "threads", "save_every", "snapshot_every"),
    *EVAL_SETTINGS,
)


class _Auto(enum.StrEnum):
    """It is text so that it can be stored as JSON, and false so that it switches nothing on."""

    AUTO = "<auto>"

    def __bool__(self) -> bool:
        return False


# The value of a setting that is left for the run to choose.
AUTO: Any = _Auto.AUTO


def _setting(usual: Any, meaning: str, **allowed: Any) -> Any:
    """A field with its usual value, its help, and `whole` or `real` bounds, or `choices`."""
    return field(default=AUTO, metadata={"usual": usual, "help": meaning, **allowed})


@dataclass(frozen=True, kw_only=True, repr=False)
class Settings:
    """What you ask of a training run. `tenpennies train --help` explains each setting.

    One that you leave out is `AUTO`: it comes from the run that is resumed, from `recipe` or from
    `init`, or else has its usual value. `run.json` holds the values that were used.
    """

    recipe: str | None = _setting(None, "a TOML file, a shipped recipe or a run; flags override it")
    players: int | Sequence[int] = _setting(
        (2,), "table size, or sizes that tables take in rotation"
    )
    opponents: str | Sequence[str] | Mapping[str, float] = _setting(
        (GREEDY,), "agents, 'self' and 'past', drawn for each seat; weight one as in self=3"
    )
    minutes: float | None = _setting(5.0, "how long to train", real=(1e-3, 1e6))
    steps: int | None = _setting(
        None, "or for how many decisions, in whole rollouts", whole=(1, 10**15)
    )
    seed: int = _setting(0, "decides the deals and the first weights", whole=(0, 2**63 - 1))
    init: str | None = _setting(
        None, "a trained agent to go on from, with its own network and game, and safe settings"
    )
    critic_warmup: int | None = _setting(
        None, "steps in which only the critic learns, and the policy is held", whole=(0, 10**15)
    )
    assess: bool = _setting(
        False, "only teach init's critic its chances of winning, and keep its play"
    )
    grow: bool = _setting(False, "enlarge init's network to the widths and blocks that you give")
    sharpen: float = _setting(
        1.0, "multiply init's logits by this; below 1, it explores more", real=(0.01, 100)
    )
    teacher: str | None = _setting(GREEDY, "an agent to imitate at first, or none")
    teacher_weight: float = _setting(0.3, "weight of that imitation at the start", real=(0, 100))
    teacher_steps: int = _setting(1_000_000, "steps until it has faded out", whole=(1, 10**15))
    late_starts: float = _setting(
        0.0, "share of tables whose games start in a later round, with any pennies", real=(0, 1)
    )
    varied_options: float = _setting(
        0.0, "share of tables with other decks, pennies, reshuffles or rounds", real=(0, 1)
    )
    reward: str = _setting("score", "what is learned", choices=("win", "score", "money"))
    final_reward: str | None = _setting(
        None, "which gives way to this one, evenly over the run", choices=("win",)
    )
    shape_reward: str | None = _setting(None, "what changes that reward, as module:function")

    rounds: Sequence[int] = _setting(Options.rounds, "the rounds that a game has")
    pennies: int | None = _setting(Options.pennies, "each player's buys, or None for no limit")
    reshuffles: int = _setting(Options.reshuffles, "in a round, before it blocks")
    decks: int | None = _setting(None, "or None for one to every two players")
    buy_own_discard: bool = _setting(True, "whether the offer reaches the discarder")
    variants: Sequence[Options | Mapping[str, Any]] | None = _setting(
        None, "game options that tables take in rotation, each as in players=4,pennies=5"
    )
    deterministic: bool = _setting(False, "trained opponents play their likeliest move")

    network: str | None = _setting(None, "your own network, as module:class")
    rank_width: int = _setting(64, "units for each rank", whole=(1, 1024))
    table_width: int = _setting(128, "units for the table", whole=(1, 4096))
    blocks: int = _setting(1, "times that ranks and table are mixed", whole=(1, 16))
    critic_sees_hands: bool = _setting(False, "give the critic figures on the hidden hands")

    tables: int = _setting(512, "games played at once", whole=(1, 65536))
    rollout: int = _setting(16384, "decisions between updates", whole=(16, 2**22))
    batch: int = _setting(512, "decisions in a gradient step", whole=(64, 2**22))
    epochs: int = _setting(1, "passes over each rollout", whole=(1, 100))
    learn_from: float = _setting(
        0.3, "share of each rollout that is learned from, by size of advantage", real=(0.01, 1)
    )
    balance_sizes: bool = _setting(False, "scale each table size's advantages to the same spread")
    optimizer: str = _setting("soap", "what takes the gradient steps", choices=("soap", "adam"))
    learning_rate: float = _setting(5e-3, "at the start; it falls to zero", real=(0, 1))
    weight_decay: float = _setting(0.0, "shrinks the weights, as in AdamW", real=(0, 10))
    revive_every: int | None = _setting(
        None, "steps between giving dead units new weights", whole=(1, 10**15)
    )
    entropy: float = _setting(0.005, "weight of the entropy bonus", real=(0, 10))
    final_entropy: float | None = _setting(None, "that weight by the end", real=(0, 10))
    value_weight: float = _setting(2.0, "weight of the critic's loss", real=(0, 100))
    gae_lambda: float = _setting(0.8, "advantage smoothing", real=(0, 1))
    value_lambda: float | None = _setting(
        None, "that of the critic's targets, if it is to differ", real=(0, 1)
    )
    gamma: float = _setting(1.0, "discount of the reward for each decision of a seat", real=(0, 1))
    clip: float = _setting(0.2, "PPO's clip range", real=(1e-3, 10))
    past_size: int = _setting(4, "checkpoints kept as 'past' opponents", whole=(1, 64))
    past_every: int = _setting(2_000_000, "steps between those checkpoints", whole=(1, 10**15))

    eval_every: int | None = _setting(None, "steps between evaluations", whole=(1, 10**15))
    eval_against: str | Sequence[str] = _setting((GREEDY,), "the opponents in evaluations")
    eval_players: int | Sequence[int] | None = _setting(
        None, "table sizes in evaluations, if not those that it trains on"
    )
    eval_games: int = _setting(1000, "for each opponent and table size", whole=(1, 10**7))
    eval_seed: int = _setting(900, "decides the evaluations' deals", whole=(0, 2**63 - 1))
    snapshot_every: int | None = _setting(None, "steps between kept models", whole=(1, 10**15))

    device: str = _setting("cpu", "torch device: cpu, cuda, cuda:1, mps or auto")
    precision: str = _setting(
        "auto", "auto is bf16 where that is quicker", choices=("auto", "bf16", "fp32")
    )
    workers: int | str = _setting(
        1, "threads that share the run, or auto for one a core, up to 8", whole=(1, 256)
    )
    threads: int = _setting(1, "torch's threads, if more than workers", whole=(1, 256))
    save_every: float = _setting(30.0, "seconds between checkpoints", real=(0, 1e6))

    def __post_init__(self) -> None:
        vars(self).update(checked_values(vars(self)))
        self._refuse_conflicts()

    def given(self) -> Values:
        """The settings that are not `AUTO`."""
        return {name: value for name, value in vars(self).items() if value is not AUTO}

    def __repr__(self) -> str:
        return f"Settings({listed(self.given())})"

    def __hash__(self) -> int:
        return hash(repr(self))

    def __getstate__(self) -> Values:
        return {"given": self.given()}

    def __setstate__(self, state: Any) -> None:
        is_current = isinstance(state, dict) and "given" in state
        Settings.__init__(self, **(state["given"] if is_current else pickled_settings(state)))

    def _refuse_conflicts(self) -> None:
        """Among the values that are given. Resolved settings have them all."""
        if self.minutes and self.steps:
            raise BadValueError("give minutes or steps, not both")
        for name in ("grow", "assess", "sharpen") if self.init is None else ():
            if getattr(self, name) not in (AUTO, DEFAULTS[name]):
                raise BadValueError(f"{name} needs init, the trained agent that it is to work on")
        if self.rollout and self.batch and self.rollout < self.batch:
            raise BadValueError(f"rollout ({self.rollout}) must be at least batch ({self.batch})")
        if self.rollout and self.tables and self.rollout < 16 * self.tables:
            raise BadValueError(
                f"rollout ({self.rollout}) must be at least 16 times tables ({self.tables}), so "
                "that each seat's trajectory has some length"
            )
        for name in _stated_by_all(self.variants):
            theirs = tuple(_as_values(variant)[name] for variant in self.variants or ())
            harmless = [theirs] if name == "players" else [DEFAULTS[name]]
            if len(set(theirs)) == 1:
                harmless.append(theirs[:1] if name == "players" else theirs[0])
            if getattr(self, name) not in (AUTO, *harmless):
                raise BadValueError(
                    f"{name} would have no effect, as the variants have it in each of them"
                )


DEFAULTS: Values = {setting.name: setting.metadata["usual"] for setting in fields(Settings)}
_ALLOWED = {setting.name: setting.metadata for setting in fields(Settings)}


def layered(*layers: Mapping[str, Any]) -> Values:
    """Values from several layers, the later overriding the earlier."""
    merged: Values = {}
    for layer in map(checked_values, layers):
        budget = {name: layer.pop(name, None) or None for name in ("minutes", "steps")}
        if any(budget.values()):
            merged |= budget
        if layer.get("variants"):
            for name in _stated_by_all(layer["variants"]):
                merged.pop(name, None)
        elif merged.get("variants"):
            merged["variants"] = [
                {name: value for name, value in _as_values(each).items() if name not in layer}
                for each in merged["variants"]
            ]
        merged |= layer
    return merged


def table_options(values: Mapping[str, Any]) -> list[Options]:
    """What the tables take in rotation. A variant has the run's value of any option it lacks."""
    tables = []
    for variant in map(_as_values, values["variants"] or [{}]):
        sizes = [variant["players"]] if "players" in variant else values["players"]
        game = {name: variant.get(name, values.get(name)) for name in OPTION_NAMES[1:]}
        tables += [Options(players, **game) for players in sizes]
    return tables


def evaluated_tables(settings: Settings) -> list[Options]:
    """Each once, the smallest first."""
    sizes = {"players": settings.eval_players} if settings.eval_players else {}
    tables = table_options(layered(vars(settings), sizes))
    return sorted(dict.fromkeys(tables), key=lambda table: table.players)


def is_evaluated(settings: Settings) -> bool:
    is_asked = any(getattr(settings, name) != DEFAULTS[name] for name in EVAL_SETTINGS)
    return is_asked or settings.init is not None


def planned_steps(values: Mapping[str, Any]) -> int:
    steps: int = values["steps"] or math.ceil(_USUAL_STEPS_A_MINUTE * values["minutes"])
    return steps


def listed(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items())


def checked_values(values: Mapping[str, Any]) -> Values:
    """Each value checked by itself, and in its one spelling."""
    for name in values.keys() - DEFAULTS.keys():
        raise BadValueError(f"{name!r} is not a setting.{suggestion(name, DEFAULTS)}")
    return {name: _checked(name, value) for name, value in values.items()}


def read_back(stored: Mapping[str, Any]) -> Values:
    """Settings from a file of the package's, in which a built-in name means the built-in agent."""

    def as_built_in(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {BuiltIn(name): weight for name, weight in value.items()}
        return [*map(as_built_in, value)] if isinstance(value, list | tuple) else BuiltIn(value)

    agents = {name: as_built_in(stored[name]) for name in _AGENT_SETTINGS if stored.get(name)}
    absent = [name for name in SHAPE_SETTINGS if stored.get(name) is None]
    return checked_values({k: v for k, v in stored.items() if k not in absent} | agents)


def _checked(name: str, value: Any) -> Any:
    allowed, usual = _ALLOWED[name], DEFAULTS[name]
    text = value.lower() if isinstance(value, str) else None
    if text == "auto" and name in ("device", "precision", "workers"):
        return text  # which is a choice of its own here
    if text == AUTO or (text == "auto" and name not in ("recipe", "init", "opponents")):
        return AUTO
    if value is None and (usual is None or name in ("minutes", "teacher", "pennies")):
        return None
    if "choices" in allowed:
        return one_of(name, value, allowed["choices"])
    if "whole" in allowed:
        # Step counts are often written as 1e6.
        is_whole_float = isinstance(value, float) and value.is_integer()
        return whole_number(name, int(value) if is_whole_float else value, *allowed["whole"])
    if "real" in allowed:
        return _real_number(name, value, *allowed["real"])
    if isinstance(usual, bool):
        return true_or_false(name, value)
    match name:
        case "players" | "eval_players":
            return tuple(whole_number(name, size, 2, MAX_PLAYERS) for size in _many(name, value))
        case _ if name in OPTION_NAMES:
            return _option(name, value)
        case "variants":
            return tuple(map(_variant, _many(name, value)))
        case "opponents" if isinstance(value, Mapping):
            checked_weights(value)
            # Equal dicts may differ in order, and must give the same run.
            return dict(sorted((_word(name, who), float(weight)) for who, weight in value.items()))
        case "opponents":
            return tuple(_word(name, who) for who in _many(name, value))
        case "eval_against":
            return tuple(dict.fromkeys(_word(name, who) for who in _many(name, value)))
        case "device":
            return _word(name, value).lower()
    return None if text == "none" else _word(name, value)


def _real_number(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise BadTypeError(f"{name} must be a number, not {reprlib.repr(value)}")
    if not low <= float(value) <= high:
        raise BadValueError(f"{name} must be from {low:g} to {high:g}, not {value}")
    return float(value)


def _option(name: str, value: Any) -> Any:
    """One of the game's options, checked at a table that any value of it suits."""
    roomy: Values = {"players": 2, "decks": MAX_DECKS}
    return getattr(Options(**roomy | {name: value}), name)


def _many(name: str, value: Any) -> Sequence[Any]:
    if isinstance(value, str) or not isinstance(value, Sequence):
        return [value]
    if not value:
        raise BadValueError(f"{name} must not be empty")
    return value


def _variant(given: Any) -> Options | Values:
    """A dict may leave options out, and stays a dict if it does."""
    if isinstance(given, Options):
        return given
    if not isinstance(given, Mapping):
        raise BadTypeError(f"each of variants must be a tp.Options, not {reprlib.repr(given)}")
    for name in given.keys() - OPTION_NAMES:
        raise BadValueError(
            f"{name!r} is no option of a variant.{suggestion(str(name), OPTION_NAMES)}"
        )
    values = {name: _option(name, given[name]) for name in OPTION_NAMES if name in given}
    return Options(**values) if len(values) == len(OPTION_NAMES) else values


def _as_values(variant: Options | Mapping[str, Any]) -> Mapping[str, Any]:
    return asdict(variant) if isinstance(variant, Options) else variant


def _stated_by_all(variants: Sequence[Any] | None) -> list[str]:
    stated = [_as_values(variant) for variant in variants or [{}]]
    return [name for name in OPTION_NAMES if all(name in each for each in stated)]


def _word(name: str, value: Any) -> str:
    """A name or a path. The settings' own words may come in any letter case."""
    if isinstance(value, os.PathLike):
        return spelled(value)
    if not isinstance(value, str):
        raise BadTypeError(f"{name} must be a name or a path, not {reprlib.repr(value)}")
    return value.lower() if value.lower() in (SELF, PAST) else value
