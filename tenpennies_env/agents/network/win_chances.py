"""When a trained critic's value is a chance of winning, and how to read it as one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tenpennies_env.agents.network.choices import Logits
from tenpennies_env.agents.network.fixed_point import ONE
from tenpennies_env.agents.network.inputs import HIDDEN_FEATURES
from tenpennies_env.core.observation.reading import by_block
from tenpennies_env.core.rules.state import Bytes, Floats

# Where the critic is told that the left neighbour is the learner, and the learner's share of seats.
_LEFT_IS_SELF, _SHARE_OF_SELF = 32, 40


def why_no_win_chances(notes: Mapping[str, Any], is_told_its_opponents: bool) -> str | None:
    """The reason, from a model's notes, that its values are not chances of winning in self-play."""
    settings = notes.get("settings") if isinstance(notes, Mapping) else None
    if not isinstance(settings, Mapping):
        return "it does not say how it was trained"
    if settings.get("reward") != "win":
        return f"it learned the {settings.get('reward')!r} reward"
    if is_told_its_opponents and settings.get("critic_sees_hands"):
        return "its critic learned with a view of the hidden hands"
    if settings.get("learn_from", 1) < 1:
        return "learning from only the larger advantages has biased its critic"
    opponents = list(settings.get("opponents", ()))
    if not opponents or opponents.count("self") < len(opponents) / (1 + is_told_its_opponents):
        return "too few of its opponents were itself"
    return None


def self_play_inputs(observations: Bytes) -> Bytes:
    """The critic's inputs for a table at which everyone is the learner."""
    others = by_block(observations)["players"] - 1
    hidden = np.zeros((len(observations), HIDDEN_FEATURES), np.int8)
    hidden[:, _LEFT_IS_SELF], hidden[:, _SHARE_OF_SELF] = ONE, ONE // others * others
    return hidden


def as_win_chances(values: Logits, observations: Bytes) -> Floats:
    """Undo the `"win"` reward's scale. A linear critic can overshoot it a little."""
    players = by_block(observations)["players"]
    chances: Floats = ((values.astype(np.float64) * (players - 1) + 1) / players).clip(0, 1)
    return chances
