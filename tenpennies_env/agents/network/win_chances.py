"""Reading a critic's value as a chance of winning."""

import numpy as np

from tenpennies_env.agents.network.choices import Logits
from tenpennies_env.agents.network.fixed_point import ONE
from tenpennies_env.agents.network.inputs import HIDDEN_FEATURES
from tenpennies_env.core.observation.reading import by_block
from tenpennies_env.core.rules.scoring import share_behind
from tenpennies_env.core.rules.state import Bytes, Floats

# Where the critic is told that the left neighbour is the learner, and the learner's share of seats.
_LEFT_IS_SELF, _SHARE_OF_SELF = 32, 40


def self_play_inputs(observations: Bytes) -> Bytes:
    """The critic's inputs for a table at which everyone is the learner."""
    others = by_block(observations)["players"] - 1
    hidden = np.zeros((len(observations), HIDDEN_FEATURES), np.int8)
    hidden[:, _LEFT_IS_SELF], hidden[:, _SHARE_OF_SELF] = ONE, ONE // others * others
    return hidden


def as_win_chances(values: Logits, observations: Bytes) -> Floats:
    """A linear critic can overshoot the `"win"` reward's scale a little."""
    return share_behind(values.astype(np.float64), by_block(observations)["players"]).clip(0, 1)
