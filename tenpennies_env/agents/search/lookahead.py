"""Trying moves in guessed worlds: a few turns of a network's play, and then its critic's word."""

from collections.abc import Callable

import numpy as np

from tenpennies_env.core.kernels import WAIT
from tenpennies_env.core.rules.actions import BUY, DISCARD, MELD
from tenpennies_env.core.rules.scoring import WIN, share_behind
from tenpennies_env.core.rules.state import STATE, Bytes, Floats, Integers, States
from tenpennies_env.core.tables import Tables


def play_on(
    assess: Callable[[Bytes, Bytes], tuple[Floats, Floats]],
    worlds: States,
    moves: Integers,
    turns: int,
) -> Floats:
    """Seat 0's chance of winning after each move in each world, as `[moves, worlds]`.

    Everyone plays their likeliest move until seat 0 has taken its cards in `turns` more turns.
    The critic's errors differ through a turn, so all lines are judged at that one point.
    """
    lines = Tables(np.tile(worlds.view(np.int8), len(moves)).view(STATE), WIN, restart=False)
    actions = moves.repeat(len(worlds))
    wins, turns_left = np.empty(len(actions)), np.full(len(actions), turns)
    while (actions != WAIT).any():
        step = lines.step(actions, may_wait=True)
        wins[step.done] = share_behind(step.rewards[step.done, 0], step.rewards.shape[1])
        actions[step.done] = WAIT
        going = np.flatnonzero(actions != WAIT)
        if len(going):
            masks = step.action_mask[going]
            chances, wins[going] = assess(step.observation[going], masks)
            is_laying = (actions[going] >= MELD) & (actions[going] < DISCARD)
            turns_left[going] -= (step.seat[going] == 0) & (masks[:, BUY] == 0) & ~is_laying
            actions[going] = np.where(turns_left[going], chances.argmax(axis=1), WAIT)
    return wins.reshape(len(moves), len(worlds))
