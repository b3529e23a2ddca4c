"""Trying moves in guessed worlds: a few turns of a network's play, and then its critic's word."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.kernels import WAIT
from tenpennies_env.core.observation.reading import by_block
from tenpennies_env.core.rules.actions import BUY, DISCARD, MELD
from tenpennies_env.core.rules.scoring import WIN, share_behind
from tenpennies_env.core.rules.state import STATE, Bytes, Floats, Integers, States
from tenpennies_env.core.tables import Tables


def play_on(
    assess: Callable[[Bytes, Bytes], tuple[Floats, Floats]],
    worlds: States,
    moves: Integers,
    turns: int,
    turns_to_finish: int = 0,
) -> Floats:
    """Seat 0's chance of winning after each move in each world, as `[moves, worlds]`.

    Everyone plays their likeliest move until seat 0 has taken its cards in `turns` more turns.
    The critic's errors differ through a turn, so all lines are judged at that one point.
    A line gets up to `turns_to_finish` more while the game's end is near, as a result is exact.
    """
    lines = Tables(np.tile(worlds.view(np.int8), len(moves)).view(STATE), WIN, restart=False)
    actions = moves.repeat(len(worlds))
    wins, turns_left = np.empty(len(actions)), np.full(len(actions), turns)
    while (actions != WAIT).any():
        step = lines.step(actions, may_wait=True)
        if len(ended := step.done.nonzero()[0]):
            wins[ended] = share_behind(step.rewards[ended, 0], step.rewards.shape[1])
            actions[ended] = WAIT
        going = np.flatnonzero(actions != WAIT)
        if len(going):
            masks = step.action_mask[going]
            chances, wins[going] = assess(step.observation[going], masks)
            is_laying = (actions[going] >= MELD) & (actions[going] < DISCARD)
            has_drawn = (step.seat[going] == 0) & (masks[:, BUY] == 0) & ~is_laying
            turns_left[going] -= has_drawn
            actions[going] = chances.argmax(axis=1)
            judged = going[has_drawn & (turns_left[going] <= 0)]
            if turns_to_finish and len(judged):
                has_turns = turns_left[judged] > -turns_to_finish
                judged = judged[~(has_turns & _is_near_the_end(step.observation[judged]))]
            actions[judged] = WAIT
    return wins.reshape(len(moves), len(worlds))


def _is_near_the_end(observations: Bytes) -> NDArray[np.bool_]:
    """In the last round, once someone is down or the stock cannot be remade."""
    seen = by_block(observations)
    is_last = seen["round"][:, ::-1].argmax(axis=1) == seen["plays_round"][:, ::-1].argmax(axis=1)
    may_block = seen["reshuffles_used"] == seen["reshuffle_limit"]
    is_near: NDArray[np.bool_] = is_last & (seen["down"].any(axis=1) | may_block)
    return is_near
