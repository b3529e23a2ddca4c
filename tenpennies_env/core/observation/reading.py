"""The figures that agents derive from an observation."""

import numpy as np

from tenpennies_env.core.observation.layout import (
    OBS,
    OBSERVATION_BLOCKS,
    OBSERVATION_SIZE,
    Obs,
    ObsRows,
    upper_bounds,
)
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.cards import CARDS, COPIES_IN_DECK, NO_CARD, SUITS
from tenpennies_env.core.rules.contracts import ROUNDS
from tenpennies_env.core.rules.state import OVER, Bytes, Integers
from tenpennies_env.core.runtime.compiling import inlined, kernel
from tenpennies_env.core.runtime.intrinsics import any_above, bits_of, lowest_bit

UPPER_BOUNDS = upper_bounds(OBSERVATION_BLOCKS)
_ZEROS, _ONES = np.zeros(ACTIONS, np.int8), np.ones(ACTIONS, np.int8)
NOT_A_MASK = "an action mask holds only ones, for legal actions, and zeros"
_FAULTS = (
    None,
    "this is not a Ten Pennies observation: a value is out of range",
    "the action mask is empty: this seat is not to act",
    NOT_A_MASK,
)


def by_block(observations: Bytes) -> ObsRows:
    """Contiguous observations, `[rows, n]`, as `Obs` over the same memory."""
    # `view` would check the record's fields each time, for longer than a script takes to choose.
    return np.frombuffer(observations, OBS)


def first_fault(observations: Bytes, masks: Bytes) -> str | None:
    """What makes rows of the right shape unfit for an agent, if anything does."""
    return _FAULTS[_find_fault(observations, by_block(observations), masks)]


@kernel
def _find_fault(observations: Bytes, observed: ObsRows, masks: Bytes) -> int:
    for row in range(len(observed)):
        outside = (
            observed[row].players < 2 or observed[row].decks < 1 or round_of(observed[row]) == 0
        )
        if outside or any_above(observations[row], UPPER_BOUNDS, OBSERVATION_SIZE):
            return 1
        if not (any_above(masks[row], _ZEROS, ACTIONS) or observed[row].phase[OVER]):
            return 2
        if any_above(masks[row], _ONES, ACTIONS):
            return 3
    return 0


@kernel
def keep_to_masks(masks: Bytes, actions: Integers) -> None:
    """Replace each action that its mask forbids by the first that it allows, if there is one."""
    for row in range(len(masks)):
        if not masks[row, actions[row]]:
            for action in range(ACTIONS - 1, -1, -1):
                actions[row] = action if masks[row, action] else actions[row]


@inlined
def round_of(obs: Obs) -> int:
    rounds = bits_of(obs.round, 0, ROUNDS)
    return lowest_bit(rounds) + 1 if rounds else 0


@inlined
def later_rounds(obs: Obs) -> int:
    """How many rounds follow this one."""
    count = 0
    for index in range(round_of(obs), ROUNDS):
        count += obs.plays_round[index]
    return count


@inlined
def top_discard(obs: Obs) -> int:
    cards = bits_of(obs.top_discard, 0, CARDS)
    return lowest_bit(cards) if cards else NO_CARD


@inlined
def suits_in(counts: Bytes, rank: int) -> int:
    """The bit mask of a natural rank's suits that have a count above zero."""
    suits = 0
    for suit in range(SUITS):
        suits |= (counts[SUITS * rank + suit] > 0) << suit
    return suits


@inlined
def unseen(obs: Obs, card: int) -> int:
    """Copies of a card that could be in the stock or hidden in another hand."""
    seen = obs.hand[card] + obs.discards[card] + obs.laid[card]
    for seat in range(1, obs.players):
        seen += obs.known[seat, card]
    return int(obs.decks * COPIES_IN_DECK[card] - seen)
