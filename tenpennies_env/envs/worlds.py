"""Many guesses at the hidden cards, as a batch to search in."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from tenpennies_env.agents.scripted.guessed_games import worlds_of
from tenpennies_env.core.rules.state import options_of
from tenpennies_env.core.runtime.checks import true_or_false, whole_number
from tenpennies_env.envs.batch import MAX_TABLES, BatchEnv, require_room
from tenpennies_env.envs.spaces import INT8


def sample_worlds(
    obs: Mapping[str, Any] | ArrayLike,
    count: int = 256,
    seed: int | None = None,
    *,
    likely: bool = False,
    reward: str = "win",
) -> BatchEnv:
    """Games that the observer cannot tell from the real one. The observer is seat 0 in each.

    `reset()` brings the batch back to the same worlds, with the same cards to come.

    Args:
        obs: Any seat's observation, as a dict or as its vector alone.
        count: How many worlds.
        seed: Decides the hidden cards and all later shuffles. None takes a fresh one.
        likely: Lean to hands that sensible players would have kept. False deals them uniformly.
        reward: What the batch pays.

    Raises:
        ValueError: No game gives this observation, or its game is over.
    """
    count = whole_number("count", count, 1, MAX_TABLES)
    true_or_false("likely", likely)
    require_room(count, INT8, keeps_a_second_game=True)
    worlds = worlds_of(obs, count, seed, likely)
    return BatchEnv._starting_from(worlds, options_of(worlds[0]), reward)
