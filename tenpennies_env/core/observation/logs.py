"""Where events are kept: a log for each seat, in rows as that seat saw them.

A row is the four int16 of `view.array`, kind, seat, card and number, as one int64. A log is a ring
of a power of two rows, followed by the count of all that were written. A log after the last seat's
is an onlooker's, who sees every card and counts the seats from `player_0`.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.rules.cards import CARDS
from tenpennies_env.core.rules.options import MAX_PLAYERS
from tenpennies_env.core.rules.state import Integers
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.core.runtime.compiling import inlined, kernel, pasted, python_or_compiled

Logs: TypeAlias = Integers
Histories: TypeAlias = NDArray[np.int16]

# A row holds a kind as its place here, from 1. So new kinds go at the end.
KINDS = (
    *("round", "deal", "pass", "buy", "draw", "meld", "lay off", "discard"),
    *("reshuffle", "out", "blocked", "score", "forfeit"),
)
MAX_HISTORY = 65_536
COLUMN_LIMITS = (len(KINDS), MAX_PLAYERS, CARDS, np.iinfo(np.int16).max)
NOBODY = -1
# Two marks beside the kind, which arrays leave out.
BEGINS_EVENT, FACE_DOWN = 1 << 8, 1 << 9
_UNMARKED = ~(BEGINS_EVENT | FACE_DOWN)


def checked_history(history: Any) -> int:
    """An environment's `history`, with 0 for none."""
    return 0 if history is None else whole_number("history", history, 0, MAX_HISTORY)


def new_logs(shape: tuple[int, ...], rows: int) -> Logs:
    return np.zeros((*shape, (1 << (rows - 1).bit_length()) + 1), np.int64)


def widened(logs: Logs, rows: int) -> Logs:
    """With room for so many. A ring that is repeated still has each row in its place."""
    while logs.shape[-1] - 1 < rows:
        logs = np.concatenate([logs[..., :-1], logs], axis=-1)
    return logs


@python_or_compiled
def row_of(kind: int, seat: int, card: int, number: int, observer: int, players: int) -> int:
    place = 0 if seat == NOBODY else 1 + seat - observer + players * (seat < observer)
    return kind | place << 16 | (card + 1) << 32 | number << 48


@pasted
def append(logs: Logs, observer: int, row: int) -> None:
    ring = logs.shape[1] - 1
    logs[observer, logs[observer, ring] & ring - 1] = row
    logs[observer, ring] += 1


def as_array(rows: Integers, length: int) -> Histories:
    """The last so many of some rows, and then zeros."""
    array, latest = np.zeros(length, np.int64), rows[max(0, len(rows) - length) :]
    np.bitwise_and(latest, _UNMARKED, out=array[: len(latest)])
    return array.view(np.int16).reshape(-1, 4)


def shortened(histories: Histories, length: int) -> Histories:
    """What they would be with a smaller `history`."""
    first = (np.count_nonzero(histories[..., 0], axis=1) - length).clip(0)
    places = first[:, None] + np.arange(length)
    return np.take_along_axis(histories, places[..., None], axis=1)


def histories_of(logs: Logs, tables: Integers, seats: Integers, length: int) -> Histories:
    """Of one seat at each of some tables. Their logs must have room for that length."""
    arrays = np.empty((len(tables), length), np.int64)
    _read(logs, tables, seats, arrays)
    return arrays.view(np.int16).reshape(-1, length, 4)


@kernel
def _read(logs: Logs, tables: Integers, seats: Integers, arrays: Integers) -> None:
    ring = logs.shape[2] - 1
    for row in range(len(tables)):
        log, array = logs[tables[row], seats[row]], arrays[row]
        count = min(log[ring], len(array))
        first = (log[ring] - count) & ring - 1
        before_the_end = min(count, ring - first)
        _copy_unmarked(array, log[first:], before_the_end)
        _copy_unmarked(array[before_the_end:], log, count - before_the_end)
        array[count:] = 0


@inlined
def _copy_unmarked(target: Integers, rows: Integers, count: int) -> None:
    for at in range(count):
        target[at] = rows[at] & _UNMARKED
