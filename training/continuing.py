"""What a run takes by default if it starts from a model. Those for random weights would ruin it."""

import contextlib
from collections.abc import Mapping
from typing import Any

from tenpennies_env.agents.by_name.names import BUILT_IN, PAST, SELF, model_path
from tenpennies_env.agents.network.tensor_files import read_header
from tenpennies_env.agents.network.training_notes import why_no_win_chances
from tenpennies_env.exceptions import RefusalError

_SLOWEST, _FASTEST = 1e-4, 3e-4
# A longer run has time to make up for the noise of faster learning, and gains by it.
_SHORT_RUN, _MOST_SPEED_UP = 7_500_000, 4
_WARMUP_STEPS, _MOST_OF_THE_RUN = 200_000, 0.25
_FOR_EVER = 10**15


def continuing_defaults(
    init: str, planned_steps: int, assess: bool, has_sizes: bool
) -> dict[str, Any]:
    """`has_sizes`: the user gave tables, rollout or batch, which must then suit each other."""
    own = _trained_with(init)
    gentle = min(_FASTEST, max(_SLOWEST, own.get("learning_rate", 0) / 2))
    speed_up = min(_MOST_SPEED_UP, max(1, planned_steps / _SHORT_RUN))
    # Learning from part of a rollout is quicker, but would cost a critic its chances of winning.
    is_choosy = speed_up > 1 and not assess and why_no_win_chances(own, True)
    # A name from a file may run no code, and a path in it means little here.
    opponents = [
        name if name in (*BUILT_IN, PAST) else SELF for name in own.get("opponents", [SELF])
    ]
    defaults = {
        "reward": own.get("final_reward") or own.get("reward", "score"),
        "opponents": opponents,
        "learning_rate": float(f"{gentle * speed_up:.2g}"),
        "critic_warmup": min(_WARMUP_STEPS, int(_MOST_OF_THE_RUN * planned_steps)),
        "entropy": 0.0,
        "learn_from": 0.3 if is_choosy else 1.0,
        "value_lambda": own.get("value_lambda") or 0.9,
        **({} if has_sizes else {"rollout": 32_768, "batch": 1024}),
    }
    if not assess:
        return defaults
    return defaults | {
        "reward": "win",
        "opponents": [SELF],
        "players": own.get("players", 2),
        "learning_rate": 5e-4,
        "critic_warmup": _FOR_EVER,
        # Only a game's end corrects a critic that is too hopeful throughout. Long trajectories,
        # from few tables, carry that news back to the early rounds.
        "value_lambda": 0.99,
        **({} if has_sizes else {"tables": 64}),
    }


def _trained_with(init: str) -> Mapping[str, Any]:
    """The settings in the model's file. If it cannot be read, the trainer will say why."""
    with contextlib.suppress(OSError, RefusalError):
        return read_header(model_path(init)).get("notes", {}).get("settings", {})  # type: ignore[no-any-return]
    return {}
