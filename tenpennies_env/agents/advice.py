"""The master's opinion, for hints and reviews."""

import functools

from tenpennies_env.agents.names import Shipped
from tenpennies_env.agents.protocol import BuiltInAgent
from tenpennies_env.agents.resolver import load_agent
from tenpennies_env.core.observation.layout import Observation

ADVISER = "master"
_MOST_MOVES, _LEAST_CHANCE = 4, 0.005


@functools.cache
def adviser() -> BuiltInAgent:
    return load_agent(Shipped(ADVISER).path)


def likeliest_moves(obs: Observation) -> list[tuple[int, float]]:
    """A few actions with their probabilities, the likeliest first."""
    chances = adviser().probabilities(obs)
    best = (-chances).argsort(kind="stable")[:_MOST_MOVES].tolist()
    return [(action, float(chances[action])) for action in best if chances[action] >= _LEAST_CHANCE]
