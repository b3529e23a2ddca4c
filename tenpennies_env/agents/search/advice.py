"""The adviser's opinion, for hints and reviews."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.by_name.names import ADVISER
from tenpennies_env.agents.by_name.resolver import shipped_network
from tenpennies_env.agents.scripted.guessed_games import worlds_of
from tenpennies_env.agents.search.lookahead import play_on
from tenpennies_env.core.observation.layout import Observation
from tenpennies_env.core.rules.state import Floats

_MOST_MOVES, _LEAST_CHANCE = 4, 0.005
# Heads-up a line has four turns. A turn takes longer to come round at a larger table.
_SEAT_TURNS, _LEAST_TURNS = 12, 2
_LEAST_MISTAKE, _LEAST_ERRORS = 0.005, 3


class Cost(NamedTuple):
    """The chance of winning that a move gives up, which is negative for a gain, and its error."""

    mean: float
    error: float

    @property
    def is_clear(self) -> bool:
        """Among a game's hundreds of decisions, some lie two errors out by chance."""
        return self.mean > _LEAST_ERRORS * self.error

    @property
    def is_mistake(self) -> bool:
        return self.is_clear and self.mean >= _LEAST_MISTAKE


def adviser() -> BuiltInAgent:
    return shipped_network(ADVISER)


def likeliest_moves(obs: Observation, least: float = _LEAST_CHANCE) -> list[tuple[int, float]]:
    """A few actions with their probabilities, the likeliest first."""
    chances = adviser().probabilities(obs)
    best = (-chances).argsort(kind="stable")[:_MOST_MOVES].tolist()
    return [(action, float(chances[action])) for action in best if chances[action] > least]


def chances_after(obs: Observation, moves: Sequence[int], worlds: int, seed: int) -> Floats:
    """`[moves, worlds]`: of winning after each move, in the same guesses at the hidden cards."""
    guesses = worlds_of(obs, worlds, seed, likely=True)
    turns = max(_LEAST_TURNS, _SEAT_TURNS // (1 + int(guesses["players"][0])))
    return play_on(adviser().assess, guesses, np.array(moves), turns, turns_to_finish=turns - 1)


def cost_between(better: Floats, worse: Floats) -> Cost:
    losses = better - worse
    return Cost(float(losses.mean()), float(losses.std(ddof=1)) / math.sqrt(len(losses)))
