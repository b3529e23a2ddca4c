"""The named blocks of an observation and of `state()`.

Both are flat int8 vectors. Compiled code sees an observation's bytes as an `Obs`, which has a field
for each block. Version 1 is fixed: a new layout must come as a new version beside it.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tenpennies_env.core.rules.cards import ALL_SUITS, CARDS, JOKER, RANKS, SUITS
from tenpennies_env.core.rules.contracts import ROUNDS
from tenpennies_env.core.rules.options import MAX_DECKS, MAX_PLAYERS, MAX_RESHUFFLES
from tenpennies_env.core.rules.state import MAX_CARDS, OVER, Bytes
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.core.runtime.compiling import inlined
from tenpennies_env.exceptions import BadValueError

OBSERVATION_VERSION = 1

Obs: TypeAlias = Any
ObsRows: TypeAlias = NDArray[Any]
Observation: TypeAlias = dict[str, NDArray[Any]]


class Block(NamedTuple):
    """A run of bytes. With `is_number`, its last axis holds base-16 digits, lowest first."""

    name: str
    shape: tuple[int, ...]
    high: int
    meaning: str
    is_number: bool = False


def _number(name: str, shape: tuple[int, ...], meaning: str) -> Block:
    # Small digits, not whole bytes, keep every input in a range that a plain MLP can learn from.
    return Block(name, shape, 15, meaning, is_number=True)


_COPIES = 2 * MAX_DECKS
_SETS = SUITS * MAX_DECKS
_SEATS = MAX_PLAYERS

OBSERVATION_BLOCKS = (
    Block("hand", (CARDS,), _COPIES, "Own copies of each card."),
    Block("top_discard", (CARDS,), 1, "The discard pile's top card, one-hot: the card on offer."),
    Block("second_discard", (2,), RANKS + 1, "Rank + 1 and suit of the card under it, or zeros."),
    Block("discards", (CARDS,), _COPIES, "Copies of each card in the discard pile."),
    Block(
        "recycled",
        (CARDS,),
        _COPIES,
        "Copies shuffled into the stock at the last reshuffle, less own draws since.",
    ),
    Block("laid", (CARDS,), _COPIES, "Copies of each card in the sets."),
    Block("open_places", (JOKER,), _SETS, "Sets that lack each natural card."),
    Block("sets_of_rank", (RANKS,), _SETS, "Sets of each rank."),
    Block("wilds_on_rank", (RANKS,), 3 * _SETS, "Wilds in the sets of each rank."),
    _number("wild_places", (3,), "Free places for wilds in all sets."),
    _number("stock_size", (3,), "Cards in the stock."),
    Block("reshuffles_used", (), MAX_RESHUFFLES, "Reshuffles so far in this round."),
    Block("round", (ROUNDS,), 1, "The round, one-hot."),
    Block("phase", (3,), 1, "Offer, play or over, one-hot."),
    Block("dealer", (), _SEATS - 1, "The dealer's seat."),
    Block("turn", (), _SEATS - 1, "The turn player's seat."),
    Block("actor", (), _SEATS - 1, "The seat that is to act."),
    Block("players", (), _SEATS, "Option: the number of players."),
    Block("decks", (), MAX_DECKS, "Option: the number of decks."),
    Block("plays_round", (ROUNDS,), 1, "Option: the rounds in this game."),
    Block("unlimited_pennies", (), 1, "Option: `pennies=None`. Penny counts are then 0."),
    _number("penny_limit", (3,), "Option: each player's pennies at the start."),
    Block("reshuffle_limit", (), MAX_RESHUFFLES, "Option: reshuffles allowed in a round."),
    Block("buy_own_discard", (), 1, "Option: the offer reaches the discarder."),
    Block("down", (_SEATS,), 1, "Each seat: has laid the contract."),
    Block("contract_ranks", (_SEATS, 2), RANKS - 1, "Each seat: ranks of its contract sets."),
    _number("sets_owned", (_SEATS, 2), "Each seat: sets laid."),
    _number("hand_size", (_SEATS, 3), "Each seat: cards held."),
    _number("pennies", (_SEATS, 3), "Each seat: pennies left for buying."),
    _number("paid", (_SEATS, 4), "Each seat: pennies put in the pot."),
    _number("scores", (_SEATS, 4), "Each seat: points from finished rounds."),
    Block(
        "discarded",
        (_SEATS, RANKS + 1),
        ALL_SUITS,
        "Each seat: for each rank, a bit mask of the suits that it discarded in this round.",
    ),
    Block("known", (_SEATS, CARDS), _COPIES, "Each seat: copies seen bought and not shown since."),
)

HIDDEN_BLOCKS = (
    Block("hands", (_SEATS, CARDS), _COPIES, "Each seat: copies of each card held."),
    Block("stock", (MAX_CARDS,), CARDS, "The stock from the top down, as card + 1, then zeros."),
)
STATE_BLOCKS = OBSERVATION_BLOCKS + HIDDEN_BLOCKS


def _record_type(blocks: Sequence[Block]) -> np.dtype[np.void]:
    return np.dtype([(block.name, np.int8, block.shape) for block in blocks])


OBS = _record_type(OBSERVATION_BLOCKS)
HIDDEN = _record_type(HIDDEN_BLOCKS)
OBSERVATION_SIZE = OBS.itemsize
GAME_OVER_AT = OBS.fields["phase"][1] + OVER  # type: ignore[index]


def upper_bounds(blocks: Sequence[Block]) -> Bytes:
    return np.concatenate([np.full(math.prod(b.shape), b.high, np.int8) for b in blocks])


def check_observation_version(version: int) -> None:
    if whole_number("observation_version", version, 1) != OBSERVATION_VERSION:
        raise BadValueError(
            f"observation version {version} is unknown: this release has version "
            f"{OBSERVATION_VERSION}. Upgrade tenpennies-env."
        )


def observation_blocks(vector: ArrayLike) -> dict[str, NDArray[np.int64]]:
    """Split an observation or a `state()`, or a batch of either, into its named blocks.

    Numbers that are stored as digits come back whole.
    """
    values = np.asarray(vector)
    by_size = {OBS.itemsize: OBSERVATION_BLOCKS, OBS.itemsize + HIDDEN.itemsize: STATE_BLOCKS}
    if values.ndim == 0 or values.shape[-1] not in by_size:
        sizes = " or ".join(map(str, by_size))
        raise BadValueError(
            f"expected vectors of {sizes} values, not an array of shape {values.shape}"
        )
    found, start = {}, 0
    for block in by_size[values.shape[-1]]:
        stop = start + math.prod(block.shape)
        part = values[..., start:stop].astype(np.int64).reshape(values.shape[:-1] + block.shape)
        found[block.name] = part @ 16 ** np.arange(block.shape[-1]) if block.is_number else part
        start = stop
    return found


@inlined
def write_number(digits: Bytes, value: int) -> None:
    for place in range(len(digits)):
        digits[place] = value >> 4 * place & 15


@inlined
def number(digits: Bytes) -> int:
    value = 0
    for place in range(len(digits)):
        value += digits[place] << 4 * place
    return value
