"""Random streams (SplitMix64), kept inside each game so that a copy carries its own.

Every shuffle opens a stream from the seed, the game's number and its purpose. So no deal depends
on earlier play.
"""

import hashlib
import secrets

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.rules.state import Bytes, State
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.core.runtime.compiling import compiled, inlined

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def seed_keys(seed: int | None, count: int) -> NDArray[np.uint64]:
    """One key for each of `count` tables. A table's key does not depend on `count`."""
    seed = secrets.randbits(64) if seed is None else whole_number("seed", seed, 0)
    digest = hashlib.shake_128(hex(seed).encode()).digest(8 * count)
    return np.frombuffer(digest, "<u8").astype(np.uint64)


@inlined
def _mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled
def open_stream(game: State) -> None:
    """Open the stream of the cut (round 0), a round's deal, or one of its reshuffles."""
    purpose = 1000 * game.round + game.reshuffles_used
    game_key = _mix(game.seed_key + _GOLDEN * np.uint64(game.game_number))
    game.stream = _mix(game_key + _GOLDEN * np.uint64(purpose + 1))


@inlined
def random_below(game: State, limit: int) -> int:
    game.stream += _GOLDEN
    return int(np.int64((_mix(game.stream) >> np.uint64(16)) * np.uint64(limit) >> np.uint64(48)))


@compiled
def shuffle(game: State, cards: Bytes, count: int) -> None:
    """Shuffle the first `count` cards."""
    for last in range(count - 1, 0, -1):
        other = random_below(game, last + 1)
        cards[last], cards[other] = cards[other], cards[last]
