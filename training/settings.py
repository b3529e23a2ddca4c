"""Everything that a training run can be told. Each field is also a flag and a recipe's key."""

import math
import os
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, InitVar, dataclass, field, fields
from numbers import Real
from typing import Any, Self

from tenpennies_env.agents.by_name.names import PAST, SELF
from tenpennies_env.agents.network.training_notes import why_no_win_chances
from tenpennies_env.core.rules.options import OPTION_NAMES, Options
from tenpennies_env.core.runtime.checks import one_of, suggestion, true_or_false, whole_number
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.older_releases.runs import pickled_settings
from tenpennies_env.training.continuing import continuing_defaults

DEFAULT_MINUTES = 5.0
# For the length of a run of so many minutes, until its pace is known.
_USUAL_STEPS_A_MINUTE = 3_000_000
MAX_WORKERS, _LEAST_SHARE = 256, 32
DOES_NOT_AFFECT_LEARNING = (
    *("device", "precision", "workers", "threads", "save_every", "snapshot_every"),
    *("eval_every", "eval_against", "eval_games", "eval_seed"),
)
SHAPE_SETTINGS = ("rank_width", "table_width", "blocks")


def _setting(default: Any, meaning: str, **allowed: Any) -> Any:
    """A field with its help, and either `whole` or `real` bounds, or `choices`."""
    return field(default=default, metadata={"help": meaning, **allowed})


class _Remembering:
    """Knows which of its fields the user gave, and which were filled in."""

    __slots__ = ("_given",)
    _given: frozenset[str]

    def __new__(cls, **values: Any) -> Self:
        # `dataclasses.replace` passes every field, and those that it keeps are the very objects.
        original = values.pop("_original", None)
        kept = {
            name for name in values if original and values[name] is getattr(original, name, ...)
        }
        given = values.keys() - kept | (kept & original._given if original else set())
        for budget, other in (("steps", "minutes"), ("minutes", "steps")):
            if budget in kept and other not in kept and values.get(other) is not None:
                given.discard(budget)
        made = super().__new__(cls)
        object.__setattr__(made, "_given", frozenset(given))
        return made


@dataclass(frozen=True, kw_only=True)
class Settings(_Remembering):
    """A checked set of training settings. `tenpennies train --help` explains each."""

    players: int | Sequence[int] = _setting(2, "table size, or sizes that tables take in rotation")
    opponents: str | Sequence[str] = _setting(
        "greedy", "agents, 'self' and 'past', drawn for each seat; repeat one to weight it"
    )
    minutes: float | None = _setting(None, "how long to train", real=(1e-3, 1e6))
    steps: int | None = _setting(
        None, "or for how many decisions, in whole rollouts", whole=(1, 10**15)
    )
    seed: int = _setting(0, "decides the deals and the first weights", whole=(0, 2**63 - 1))
    init: str | None = _setting(
        None,
        "a trained agent to go on from, with its own network and settings that are safe for it",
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
    teacher: str | None = _setting(
        "auto", "an agent to imitate at first, or none; auto is greedy, or none after init"
    )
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

    rounds: Sequence[int] = Options.rounds
    pennies: int | None = Options.pennies
    reshuffles: int = Options.reshuffles
    decks: int | None = Options.decks
    buy_own_discard: bool = Options.buy_own_discard
    variants: Sequence[Options] | None = _setting(
        None, "game options that tables take in rotation, each as in players=4,pennies=5"
    )
    # Trained opponents and teachers play their likeliest move.
    deterministic: bool = False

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
    eval_against: str | Sequence[str] = _setting("greedy", "the opponents in evaluations")
    eval_games: int = _setting(1000, "for each opponent and table size", whole=(1, 10**7))
    eval_seed: int = _setting(900, "decides the evaluations' deals", whole=(0, 2**63 - 1))
    snapshot_every: int | None = _setting(None, "steps between kept models", whole=(1, 10**15))

    device: str = _setting("cpu", "torch device: cpu, cuda, cuda:1, mps or auto")
    precision: str = _setting(
        "auto", "auto is bf16 where the device has it", choices=("auto", "bf16", "fp32")
    )
    workers: int | str = _setting(1, "threads that share the run, or auto for all cores")
    threads: int = _setting(1, "torch threads in each process", whole=(1, 256))
    save_every: float = _setting(30.0, "seconds between checkpoints", real=(0, 1e6))

    _original: InitVar["Settings | None"] = None

    def __post_init__(self, _original: "Settings | None") -> None:
        def put(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        for setting in fields(self):
            value = getattr(self, setting.name)
            if setting.name not in self._given and setting.default is not MISSING:
                # A text of its own, which no equal one that a user passes can be taken for.
                value = (
                    "".join(setting.default)
                    if isinstance(setting.default, str)
                    else setting.default
                )
            if value is not None or setting.default is not None:
                put(setting.name, _checked(setting.name, value, setting.metadata))
            else:
                put(setting.name, None)
        for name in ("init", "teacher", "network", "shape_reward"):
            word = None if getattr(self, name) is None else _word(name, getattr(self, name))
            put(name, None if word == "none" else word)
        if self.minutes is not None and self.steps is not None:
            raise BadValueError("give minutes or steps, not both")
        if self.minutes is None and self.steps is None:
            put("minutes", DEFAULT_MINUTES)
        for name, value in self._safe_defaults().items():
            if name not in self._given:
                check_each({name: value})
                put(name, value)
        for name in ("opponents", "eval_against"):
            put(name, tuple(_word(name, each) for each in _many(name, getattr(self, name))))
        put("eval_against", tuple(dict.fromkeys(self.eval_against)))
        put("device", _word("device", self.device).lower())
        is_auto = isinstance(self.workers, str) and self.workers.lower() == "auto"
        put("workers", "auto" if is_auto else whole_number("workers", self.workers, 1, MAX_WORKERS))
        if self.teacher == "auto":
            # From random weights a learner gives up buying before it can use what it buys.
            put("teacher", None if self.init else "greedy")
        for name in ("grow", "assess", "critic_sees_hands", "balance_sizes", "deterministic"):
            put(name, true_or_false(name, getattr(self, name)))
        if self.variants is not None:
            put("variants", tuple(map(_variant, _many("variants", self.variants))))
        options = self._table_options()
        sizes = tuple(table.players for table in options)
        plain = (
            Options(2, *(getattr(self, name) for name in OPTION_NAMES[1:]))
            if self.variants
            else options[0]
        )
        stated = "players" in self._given and tuple(_many("players", self.players))
        if self.variants and (plain != Options(2) or stated not in (False, sizes)):
            raise BadValueError(
                "with variants, give the players and the game's options in each of them"
            )
        put("players", sizes)
        for name in OPTION_NAMES[1:]:
            put(name, getattr(plain, name))
        evaluation = {
            "eval_against": ("greedy",),
            "eval_games": Settings.eval_games,
            "eval_seed": Settings.eval_seed,
        }
        for name, default in evaluation.items():
            if not self._is_evaluated() and getattr(self, name) != default:
                raise BadValueError(f"{name} needs eval_every, the steps between evaluations")
        if self.grow and self.init is None:
            raise BadValueError("grow needs init, the agent whose network is to grow")
        if self.assess and self.init is None:
            raise BadValueError("assess needs init, the agent that is to learn its chances")
        if self.assess and (reason := why_no_win_chances(vars(self), True)):
            raise BadValueError(f"with these settings it could not assess, because {reason}")
        if self.workers != "auto" and int(self.workers) > self._most_workers():
            raise BadValueError(
                f"workers must be at most {self._most_workers()} here, as each needs a "
                f"table and {_LEAST_SHARE} decisions of a batch"
            )
        if self.sharpen != 1 and self.init is None:
            raise BadValueError("sharpen needs init, the agent whose logits are to be multiplied")
        if self.tables < len(options):
            raise BadValueError(
                f"tables must be at least the number of table sizes or variants, {len(options)}"
            )
        if self.rollout < max(self.batch, 16 * self.tables):
            raise BadValueError(
                f"rollout ({self.rollout}) must be at least batch ({self.batch}), and at least "
                f"16 times tables ({self.tables}) so that each seat's trajectory has some length"
            )

    def __setstate__(self, state: Any) -> None:
        values, slots = state if isinstance(state, tuple) else (pickled_settings(state), {})
        vars(self).update(values)
        object.__setattr__(self, "_given", slots.get("_given", frozenset(values)))

    def _planned_steps(self) -> int:
        return self.steps or math.ceil(_USUAL_STEPS_A_MINUTE * (self.minutes or 0))

    def _safe_defaults(self) -> dict[str, Any]:
        if not self.init:
            return {}
        has_sizes = bool(self._given & {"tables", "rollout", "batch"})
        return continuing_defaults(self.init, self._planned_steps(), self.assess, has_sizes)

    def _is_evaluated(self) -> bool:
        return self.eval_every is not None or self.init is not None

    def _most_workers(self) -> int:
        return min(self.tables, self.batch // _LEAST_SHARE)

    def _table_options(self) -> list[Options]:
        if self.variants:
            return list(self.variants)
        shared = (self.rounds, self.pennies, self.reshuffles, self.decks, self.buy_own_discard)
        return [Options(players, *shared) for players in _many("players", self.players)]

    def _distinct_options(self) -> list[Options]:
        """Smallest table first."""
        return sorted(dict.fromkeys(self._table_options()), key=lambda table: table.players)


Settings._original = property(lambda settings: settings)  # type: ignore[attr-defined]


def agent_names(values: Mapping[str, Any]) -> set[str]:
    """All the agents that some settings name."""
    keys = [key for key in ("opponents", "teacher", "eval_against") if values.get(key)]
    return {str(name) for key in keys for name in _many(key, values[key])}


def settings_from(*layers: Mapping[str, Any]) -> Settings:
    """Settings from layers of values, the later overriding the earlier."""
    merged: dict[str, Any] = {}
    for layer in layers:
        check_each(layer)
        if layer.get("minutes") is not None or layer.get("steps") is not None:
            merged["minutes"] = merged["steps"] = None
        if layer.get("variants"):
            merged.pop("players", None)
        merged |= {k: v for k, v in layer.items() if v is not None or k not in ("minutes", "steps")}
    return Settings(**merged)


def check_each(values: Mapping[str, Any]) -> None:
    """Check names, and each value by itself. Only all settings together can show a conflict."""
    known = {setting.name: setting for setting in fields(Settings)}
    for name, value in values.items():
        if name not in known:
            raise BadValueError(f"{name!r} is not a setting.{suggestion(name, known)}")
        if value is not None:
            _checked(name, value, known[name].metadata)


def _checked(name: str, value: Any, allowed: Mapping[str, Any]) -> Any:
    if "choices" in allowed:
        return one_of(name, value, allowed["choices"])
    if "whole" in allowed:
        # Step counts are often written as 1e6.
        is_whole_float = isinstance(value, float) and value.is_integer()
        return whole_number(name, int(value) if is_whole_float else value, *allowed["whole"])
    if "real" in allowed:
        low, high = allowed["real"]
        if isinstance(value, bool) or not isinstance(value, Real):
            raise BadTypeError(f"{name} must be a number, not {reprlib.repr(value)}")
        if not (math.isfinite(value) and low <= value <= high):
            raise BadValueError(f"{name} must be from {low:g} to {high:g}, not {value}")
        return float(value)
    return value


def _many(name: str, value: Any) -> Sequence[Any]:
    if isinstance(value, str) or not isinstance(value, Sequence):
        return [value]
    if not value:
        raise BadValueError(f"{name} must not be empty")
    return value


def _variant(given: Any) -> Options:
    """Files hold each as a dict."""
    if isinstance(given, Options):
        return given
    if not isinstance(given, Mapping):
        raise BadTypeError(f"each of variants must be a tp.Options, not {reprlib.repr(given)}")
    for name in given.keys() - OPTION_NAMES:
        raise BadValueError(
            f"{name!r} is no option of a variant.{suggestion(str(name), OPTION_NAMES)}"
        )
    return Options(**given)


def _word(name: str, value: Any) -> str:
    """A name or a path. The settings' own words may come in any letter case."""
    if not isinstance(value, str | os.PathLike):
        raise BadTypeError(f"{name} must be a name or a path, not {reprlib.repr(value)}")
    text = str(os.fspath(value))
    is_word = isinstance(value, str) and text.lower() in (SELF, PAST, "none", "auto")
    return text.lower() if is_word and not os.path.lexists(text) else text
