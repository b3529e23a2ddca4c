"""Everything that a training run can be told. Each field is also a flag and a recipe's key."""

import math
import os
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from tenpennies_env.core.checks import one_of, suggestion, true_or_false, whole_number
from tenpennies_env.core.options import ALL_ROUNDS, Options

DEFAULT_MINUTES = 5.0
SELF, PAST = "self", "past"


def _setting(default: Any, meaning: str, **allowed: Any) -> Any:
    """A field with its help, and either `whole` or `real` bounds, or `choices`."""
    return field(default=default, metadata={"help": meaning, **allowed})


@dataclass(frozen=True, kw_only=True)
class Settings:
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
        None, "a trained agent to start from; its widths and blocks override those below"
    )
    teacher: str | None = _setting(
        "auto", "an agent to imitate at first, or none; auto is greedy, or none after init"
    )
    teacher_weight: float = _setting(0.3, "weight of that imitation at the start", real=(0, 100))
    teacher_steps: int = _setting(1_000_000, "steps until it has faded out", whole=(1, 10**15))
    late_starts: float = _setting(
        0.0, "share of tables whose games start in a later round, with any pennies", real=(0, 1)
    )
    reward: str = _setting("score", "what is learned", choices=("win", "score", "money"))

    rounds: Sequence[int] = ALL_ROUNDS
    pennies: int | None = 10
    reshuffles: int = 3
    decks: int | None = None
    buy_own_discard: bool = True
    # Trained opponents and teachers play their likeliest move.
    deterministic: bool = False

    rank_width: int = _setting(32, "units for each rank", whole=(1, 1024))
    table_width: int = _setting(64, "units for the table", whole=(1, 4096))
    blocks: int = _setting(1, "times that ranks and table are mixed", whole=(1, 16))
    critic_sees_hands: bool = _setting(True, "give the critic figures on the hidden hands")

    tables: int = _setting(512, "games played at once", whole=(1, 65536))
    rollout: int = _setting(16384, "decisions between updates", whole=(16, 2**22))
    batch: int = _setting(1024, "decisions in a gradient step", whole=(64, 2**22))
    epochs: int = _setting(1, "passes over each rollout", whole=(1, 100))
    learning_rate: float = _setting(3e-3, "Adam's, falling to zero by the end", real=(0, 1))
    entropy: float = _setting(0.005, "weight of the entropy bonus", real=(0, 10))
    final_entropy: float | None = _setting(None, "that weight by the end", real=(0, 10))
    value_weight: float = _setting(2.0, "weight of the critic's loss", real=(0, 100))
    gae_lambda: float = _setting(0.9, "advantage smoothing", real=(0, 1))
    clip: float = _setting(0.2, "PPO's clip range", real=(1e-3, 10))
    past_size: int = _setting(4, "checkpoints kept as 'past' opponents", whole=(1, 64))
    past_every: int = _setting(2_000_000, "steps between those checkpoints", whole=(1, 10**15))

    device: str = _setting("cpu", "torch device: cpu, cuda, cuda:1, mps or auto")
    precision: str = _setting(
        "auto", "auto is bf16 where the device has it", choices=("auto", "bf16", "fp32")
    )
    threads: int = _setting(1, "torch threads in each process", whole=(1, 256))
    save_every: float = _setting(30.0, "seconds between checkpoints", real=(0, 1e6))

    def __post_init__(self) -> None:
        def put(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        for setting in fields(self):
            value = getattr(self, setting.name)
            if value is not None or setting.default is not None:
                put(setting.name, _checked(setting.name, value, setting.metadata))
        put(
            "opponents",
            tuple(_text("opponents", name) for name in _many("opponents", self.opponents)),
        )
        for name in ("init", "teacher", "device"):
            if getattr(self, name) is not None or name == "device":
                put(name, _text(name, getattr(self, name)))
        if self.teacher == "auto":
            # From random weights a learner gives up buying before it can use what it buys.
            put("teacher", None if self.init else "greedy")
        for name in ("critic_sees_hands", "deterministic"):
            put(name, true_or_false(name, getattr(self, name)))
        options = self._table_options()
        put("players", tuple(table.players for table in options))
        for name in ("rounds", "pennies", "reshuffles", "decks", "buy_own_discard"):
            put(name, getattr(options[0], name))
        if self.minutes is not None and self.steps is not None:
            raise ValueError("give minutes or steps, not both")
        if self.minutes is None and self.steps is None:
            put("minutes", DEFAULT_MINUTES)
        if self.tables < len(options):
            raise ValueError(f"tables must be at least the number of table sizes, {len(options)}")
        if self.rollout < max(self.batch, 16 * self.tables):
            raise ValueError(
                f"rollout ({self.rollout}) must be at least batch ({self.batch}), and at least "
                f"16 times tables ({self.tables}) so that each seat's trajectory has some length"
            )

    def _table_options(self) -> list[Options]:
        shared = (self.rounds, self.pennies, self.reshuffles, self.decks, self.buy_own_discard)
        return [Options(players, *shared) for players in _many("players", self.players)]


def settings_from(*layers: Mapping[str, Any]) -> Settings:
    """Settings from layers of values, the later overriding the earlier."""
    merged: dict[str, Any] = {}
    for layer in layers:
        check_each(layer)
        if layer.get("minutes") is not None or layer.get("steps") is not None:
            merged["minutes"] = merged["steps"] = None
        merged |= {k: v for k, v in layer.items() if v is not None or k not in ("minutes", "steps")}
    return Settings(**merged)


def check_each(values: Mapping[str, Any]) -> None:
    """Check names, and each value by itself. Only all settings together can show a conflict."""
    known = {setting.name: setting for setting in fields(Settings)}
    for name, value in values.items():
        if name not in known:
            raise ValueError(f"{name!r} is not a setting.{suggestion(name, known)}")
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
            raise TypeError(f"{name} must be a number, not {reprlib.repr(value)}")
        if not (math.isfinite(value) and low <= value <= high):
            raise ValueError(f"{name} must be from {low:g} to {high:g}, not {value}")
        return float(value)
    return value


def _many(name: str, value: Any) -> Sequence[Any]:
    if isinstance(value, str) or not isinstance(value, Sequence):
        return [value]
    if not value:
        raise ValueError(f"{name} must not be empty")
    return value


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be a name or a path, not {reprlib.repr(value)}")
    return str(os.fspath(value))
