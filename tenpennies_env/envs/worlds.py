"""Many guesses at the hidden cards, as a batch to search in."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tenpennies_env.agents.scripted.worlds import deal_worlds
from tenpennies_env.core.rules.contracts import CONTRACT_SETS
from tenpennies_env.core.rules.state import MAX_CARDS
from tenpennies_env.core.rules.streams import seed_keys
from tenpennies_env.core.runtime.checks import true_or_false, whole_number
from tenpennies_env.core.sampling import sample_world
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
    keys, first = seed_keys(seed, count), sample_world(obs, seed)
    if first.over:
        raise ValueError("the game is over, so there is nothing to search")
    game = first.states[0]
    if game["actor"] != 0 and 0 < game["sets_owned"][game["actor"]] < CONTRACT_SETS[game["round"]]:
        # That player must hold the contract's other set, which only the slow sampler arranges.
        return BatchEnv.from_games([sample_world(obs, int(key)) for key in keys], reward=reward)
    games = np.empty(count, first.states.dtype)
    scratch = np.empty(MAX_CARDS, np.int8), np.empty(first.options.players, np.int64)
    deal_worlds(first.states, keys, likely, *scratch, games)
    return BatchEnv._starting_from(games, first.options, reward)
