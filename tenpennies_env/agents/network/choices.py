"""A network's moves. The 304 actions fold into 114 choices, since suits are interchangeable.

There are two for the offer and eight for each rank. Each choice stands for one legal action.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.observation.layout import Obs, ObsRows
from tenpennies_env.core.observation.reading import by_block, unseen
from tenpennies_env.core.rules.actions import (
    ACTIONS,
    BUY,
    DISCARD,
    DRAW,
    LAY_OFF,
    MELD,
    PASS,
    meld_action,
    meld_parts,
)
from tenpennies_env.core.rules.cards import ALL_SUITS, CARDS, JOKER, RANKS, SUIT_COUNT, SUITS
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.compiling import compiled, inlined, kernel, pasted
from tenpennies_env.core.runtime.intrinsics import bits_of, lowest_bit

Choices = NDArray[np.int16]
Logits = NDArray[np.float32]

RANK_ROWS = RANKS + 1
OFFER_CHOICES = 2
# Choices 0 to 3 of a rank meld it with one to four naturals.
LAY_IT_OFF, DISCARD_PLAIN, DISCARD_DUPLICATE, DISCARD_LAYABLE = range(4, 8)
RANK_CHOICES = 8
CHOICES = OFFER_CHOICES + RANK_ROWS * RANK_CHOICES
UNAVAILABLE = -1
# In place of a random number, to take the likeliest choice.
LIKELIEST = -1.0
# For a plain 0, numba would compile a second copy of the function that takes it.
_FIRST: Any = np.int64(0)
_CHOICES_AT_ONCE = 57
_MELDS_AT_ONCE = 39  # five times this covers them all


@inlined
def _slot(rank: int, choice: int) -> int:
    return OFFER_CHOICES + RANK_CHOICES * rank + choice


@compiled
def list_choices(obs: Obs, mask: Bytes, choices: Choices) -> None:
    """Write the action behind each choice, or UNAVAILABLE."""
    for slot in range(CHOICES):
        choices[slot] = UNAVAILABLE
    if mask[DRAW] or mask[PASS]:
        choices[0] = DRAW if mask[DRAW] else PASS
    if mask[BUY]:
        choices[1] = BUY
    ranks = 0
    for first in range(MELD, LAY_OFF, _MELDS_AT_ONCE):
        melds = bits_of(mask[first:], 0, _MELDS_AT_ONCE)
        while melds:
            ranks |= 1 << meld_parts(first + lowest_bit(melds))[0]
            melds &= melds - 1
    while ranks:
        _list_melds(obs, mask, lowest_bit(ranks), choices)
        ranks &= ranks - 1
    cards = bits_of(mask[LAY_OFF:], 0, CARDS)
    while cards:
        card = lowest_bit(cards)
        choices[_slot(card // SUITS, LAY_IT_OFF)] = LAY_OFF + card
        cards &= cards - 1
    cards = bits_of(mask[DISCARD:], 0, CARDS)
    while cards:
        card = lowest_bit(cards)
        slot = _slot(card // SUITS, _discard_kind(obs, card))
        rival = choices[slot] - DISCARD
        if rival < 0 or _replaceability(obs, card) > _replaceability(obs, rival):
            choices[slot] = DISCARD + card
        cards &= cards - 1


@pasted
def _list_melds(obs: Obs, mask: Bytes, rank: int, choices: Choices) -> None:
    """Of melds of one length, take the one that spends most duplicates."""
    doubled = 0
    for suit in range(SUITS):
        doubled |= (obs.hand[SUITS * rank + suit] > 1) << suit
    for suits in range(1, ALL_SUITS + 1):
        if mask[meld_action(rank, suits)]:
            slot = _slot(rank, SUIT_COUNT[suits] - 1)
            spent_by_rival = SUIT_COUNT[meld_parts(choices[slot])[1] & doubled]
            if choices[slot] == UNAVAILABLE or SUIT_COUNT[suits & doubled] > spent_by_rival:
                choices[slot] = meld_action(rank, suits)


@inlined
def _discard_kind(obs: Obs, card: int) -> int:
    if card != JOKER and obs.open_places[card] > 0:
        return DISCARD_LAYABLE
    return DISCARD_DUPLICATE if obs.hand[card] > 1 else DISCARD_PLAIN


@pasted
def _replaceability(obs: Obs, card: int) -> int:
    return int(100 * obs.hand[card] + unseen(obs, card))


def choices_of_actions(observations: Bytes, masks: Bytes) -> Choices:
    """`[rows, 304]`: the choice that stands for each legal action, or UNAVAILABLE."""
    choices = np.empty(masks.shape, np.int16)
    _fold_actions(by_block(observations), masks, choices)
    return choices


@kernel
def find_choices(observed: ObsRows, rows: Integers, actions: Integers, choices: Integers) -> None:
    """Write the choice that stands for one legal action in each of the given rows."""
    for index, row in enumerate(rows):
        choices[index] = _choice_of(observed[row], actions[index])


@kernel
def find_forced_moves(
    observed: ObsRows, masks: Bytes, rows: Integers, choices: Choices, actions: Integers
) -> None:
    """Write the action of each row that has only one choice, and UNAVAILABLE for the others."""
    for index, row in enumerate(rows):
        actions[index] = UNAVAILABLE
        if not masks[row, BUY]:  # which can always be declined
            list_choices(observed[row], masks[row], choices)
            if not has_a_choice(choices):
                actions[index] = choices[_next_available(choices, _FIRST)]


def spread_over_actions(chances: Floats, choices: NDArray[np.integer[Any]]) -> Floats:
    """Share each choice's chance equally among the actions that it stands for."""
    rows, actions = (choices != UNAVAILABLE).nonzero()
    slots = rows * chances.shape[1] + choices[rows, actions]
    spread = np.zeros(choices.shape)
    spread[rows, actions] = chances.ravel()[slots] / np.bincount(slots)[slots]
    return spread


@kernel
def _fold_actions(observed: ObsRows, masks: Bytes, choices: Choices) -> None:
    for row in range(len(observed)):
        for action in range(ACTIONS):
            is_legal = masks[row, action]
            choices[row, action] = _choice_of(observed[row], action) if is_legal else UNAVAILABLE


@pasted
def _choice_of(obs: Obs, action: int) -> int:
    if action < MELD:
        return int(action == BUY)
    if action < LAY_OFF:
        rank, suits = meld_parts(action)
        return _slot(rank, SUIT_COUNT[suits] - 1)
    if action < DISCARD:
        return _slot((action - LAY_OFF) // SUITS, LAY_IT_OFF)
    return _slot((action - DISCARD) // SUITS, _discard_kind(obs, action - DISCARD))


@kernel
def sample_choices(
    logits: Logits, choices: Choices, uniforms: Floats, picks: Integers, log_chances: Logits
) -> None:
    """Draw one available choice a row from the softmax of its logits."""
    for row in range(len(logits)):
        picks[row], log_chances[row] = sample(logits[row], choices[row], uniforms[row])


@compiled
def sample(logits: Logits, choices: Choices, uniform: float) -> tuple[int, float]:
    """An available choice and its log-probability, for a number from 0 to 1, or LIKELIEST."""
    peak, total = _softmax_terms(logits, choices)
    pick = slot = _next_available(choices, _FIRST)
    remaining = uniform * total
    while slot < len(choices):
        pick = slot
        remaining -= math.exp(logits[slot] - peak)
        if logits[slot] == peak if uniform == LIKELIEST else remaining < 0:
            break
        slot = _next_available(choices, slot + 1)
    pick = min(pick, len(choices) - 1)
    return pick, logits[pick] - peak - math.log(total)


@inlined
def has_a_choice(choices: Choices) -> bool:
    """Whether more than one is available."""
    return _next_available(choices, _next_available(choices, _FIRST) + 1) < len(choices)


@kernel
def chances_of_actions(logits: Logits, choices: Choices, chances: Floats) -> None:
    """Write each available choice's chance at its action. `chances` comes zeroed."""
    for row in range(len(logits)):
        peak, total = _softmax_terms(logits[row], choices[row])
        slot = _next_available(choices[row], _FIRST)
        while slot < choices.shape[1]:
            chances[row, choices[row, slot]] = math.exp(logits[row, slot] - peak) / total
            slot = _next_available(choices[row], slot + 1)


@compiled
def _softmax_terms(logits: Logits, choices: Choices) -> tuple[float, float]:
    """The largest available logit, and the sum of the exponentials below it."""
    peak, total = -math.inf, 0.0
    slot = _next_available(choices, _FIRST)
    while slot < len(choices):
        peak = max(peak, logits[slot])
        slot = _next_available(choices, slot + 1)
    slot = _next_available(choices, _FIRST)
    while slot < len(choices):
        total += math.exp(logits[slot] - peak)
        slot = _next_available(choices, slot + 1)
    return peak, total


@inlined
def _next_available(choices: Choices, slot: int) -> int:
    """The first available choice from this one on, or the end."""
    while slot < len(choices):
        first = min(slot, len(choices) - _CHOICES_AT_ONCE)
        available = bits_of(choices[first:], UNAVAILABLE, _CHOICES_AT_ONCE) >> slot - first
        if available:
            return slot + lowest_bit(available)
        slot = first + _CHOICES_AT_ONCE
    return slot
