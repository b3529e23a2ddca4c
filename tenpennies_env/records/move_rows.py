"""A game's moves as arrays, with a row for each."""

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.game import Game
from tenpennies_env.core.observation.layout import OBSERVATION_SIZE
from tenpennies_env.core.observation.reading import by_block
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.records.move_log import MoveLog

Rows: TypeAlias = dict[str, NDArray[Any]]


def move_rows(
    game: Game,
    moves: Sequence[int],
    seats: Collection[int],
    skip_forced: bool = False,
    history: int = 0,
    left_out: Collection[int] = (),
) -> Rows:
    """Play the moves, and keep those of some seats, but for the indices in `left_out`.

    A move's reward is all that its seat is paid until its next move that is kept.
    """
    observations = np.empty((len(moves), OBSERVATION_SIZE), np.int8)
    masks = np.empty((len(moves), ACTIONS), np.int8)
    movers = np.empty(len(moves), np.int64)
    paid = np.zeros((len(moves), game.options.players))
    histories, move_log = np.empty((len(moves), history, 4), np.int16), MoveLog(game)
    for row, action in enumerate(moves):
        seen = game.observe()
        observations[row], masks[row] = seen["observation"], seen["action_mask"]
        movers[row] = game.actor
        if history:
            histories[row] = move_log.history(game.actor, history)
            move_log.moves.append(action)
        if rewards := game.step(action):
            paid[row] = rewards
    is_kept = np.isin(movers, list(seats)) & (masks.sum(axis=1) > int(skip_forced))
    is_kept[list(left_out)] = False
    until_next, is_last = np.zeros(len(moves)), np.zeros(len(moves), np.bool_)
    for seat in seats:
        if len(own := np.flatnonzero(is_kept & (movers == seat))):
            until_next[own], is_last[own[-1]] = np.add.reduceat(paid[:, seat], own), game.over
    rows = {
        "observations": observations,
        "masks": masks,
        "actions": np.array(moves, np.int64),
        "seats": movers,
        "returns": paid[::-1].cumsum(axis=0)[::-1][np.arange(len(moves)), movers],
        "rewards": until_next,
        "dones": is_last,
        "rounds": by_block(observations)["round"].argmax(axis=1) + 1,
        **({"histories": histories} if history else {}),
    }
    return {key: column[is_kept] for key, column in rows.items()}
