"""A reward of the user's own: what `shape_reward` is given, and what it must return."""

import reprlib
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.exceptions import BadTypeError, BadValueError

# Far above the game's rewards, and far enough below float32's limit to be summed and squared.
_LARGEST_REWARD = 1e12


class Step(NamedTuple):
    """One move at every table, with a row for each. The arrays are the user's to keep or change.

    Attributes:
        observation, seat, action: The decision that was played, whoever's it was.
        rewards: `[tables, seats]`, what it paid.
        round_ended, done: Whether it ended the round, and the game.
        progress: Of the run, from 0 to 1.
    """

    observation: Bytes
    seat: Integers
    action: Integers
    rewards: Floats
    round_ended: NDArray[np.bool_]
    done: NDArray[np.bool_]
    progress: float


ShapeReward: TypeAlias = Callable[[Step], ArrayLike]


def shaped_rewards(shape_reward: ShapeReward, step: Step) -> Floats:
    wanted, given = step.rewards.shape, shape_reward(step)
    try:
        rewards = np.asarray(given).astype(np.float64, order="C", casting="same_kind")
    except (TypeError, ValueError, RuntimeError):
        raise BadTypeError(
            f"shape_reward must return an array of numbers, not {reprlib.repr(given)}"
        ) from None
    if rewards.shape != wanted:
        raise BadValueError(
            f"shape_reward must return the shape of step.rewards, which is [tables, seats]: "
            f"{list(wanted)}, not {list(rewards.shape)}. To pay the seats that moved, add to "
            "step.rewards[range(len(step.seat)), step.seat]."
        )
    if not np.abs(rewards).max() <= _LARGEST_REWARD:
        table, seat = np.argwhere(~(np.abs(rewards) <= _LARGEST_REWARD))[0]
        raise BadValueError(
            f"shape_reward returned {rewards[table, seat]} for seat {seat} of table {table}: a "
            f"reward must be finite and not NaN, and within {_LARGEST_REWARD:g} of zero"
        )
    return rewards
