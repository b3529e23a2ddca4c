"""What each round asks for. The tables are indexed by the round's number, 1 to 7."""

from collections.abc import Sequence

import numpy as np

from tenpennies_env.core.rules.cards import (
    ACE,
    ALL_SUITS,
    JOKER,
    JOKER_RANK,
    RANKS,
    SUITS,
    TWO,
    cards_of,
)

ROUNDS = 7
HAND_SIZE = 11
SMALLEST_SET = 3

CONTRACT_SETS = np.array([0, 2, 1, 2, 1, 2, 1, 1])
CONTRACT_SIZE = np.array([0, 3, 4, 4, 5, 5, 6, 7])
WILD_LIMIT = np.array([0, 1, 1, 1, 2, 2, 2, 3])

IS_WILD_RANK = np.zeros((ROUNDS + 1, RANKS + 1), dtype=np.bool_)
IS_WILD_RANK[:, JOKER_RANK] = True
IS_WILD_RANK[5:, [ACE, TWO]] = True

# The order in which wilds fill a new set, costliest first. A round uses the first few.
WILD_ORDER = np.array([JOKER, *cards_of(ACE, ALL_SUITS), *cards_of(TWO, ALL_SUITS)])
WILD_KINDS = np.array([0, 1, 1, 1, 1, 9, 9, 9])


def contract_name(round_number: int) -> str:
    """A round's contract in words, such as `"two sets of 3"`."""
    sets = "two sets" if CONTRACT_SETS[round_number] == 2 else "one set"
    return f"{sets} of {CONTRACT_SIZE[round_number]}"


def wilds_rule(round_number: int) -> str:
    wilds = "jokers, aces and twos" if IS_WILD_RANK[round_number, ACE] else "jokers"
    return f"{wilds} wild, at most {WILD_LIMIT[round_number]} a set"


def wild_kinds(round_number: int) -> list[int]:
    """A round's wild cards, in the order in which they fill a set."""
    kinds: list[int] = WILD_ORDER[: WILD_KINDS[round_number]].tolist()
    return kinds


def wilds_to_spend(hand: Sequence[int], round_number: int) -> list[int]:
    return [card for kind in wild_kinds(round_number) for card in hand if card == kind]


def is_wild_in(round_number: int, card: int) -> bool:
    return bool(IS_WILD_RANK[round_number, card // SUITS])
