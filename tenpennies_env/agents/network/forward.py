"""The policy network's layers, compiled. `RankNetwork` is their trainable twin.

They work out only what a decision needs, so a rank that offers no choice gets no last layer. A
row's result does not depend on the other rows.
"""

import numpy as np

from tenpennies_env.agents.network.choices import (
    OFFER_CHOICES,
    RANK_CHOICES,
    RANK_ROWS,
    UNAVAILABLE,
    Choices,
    Logits,
)
from tenpennies_env.agents.network.features import RANK_FEATURES, TABLE_FEATURES
from tenpennies_env.agents.network.inputs import HIDDEN_FEATURES
from tenpennies_env.agents.network.model import POOL_SCALE
from tenpennies_env.agents.network.packing import (
    CRITIC_HIDDEN,
    CRITIC_IN,
    CRITIC_OUT,
    FIRST,
    FIRST_BLOCK,
    GATHER,
    INPUTS,
    OFFER_LOGITS,
    OUTPUTS,
    RANK,
    RANK_IN,
    RANK_LOGITS,
    SPREAD,
    SPREAD_IN,
    TABLE_IN,
    TABLE_OUT,
    Packed,
)
from tenpennies_env.agents.network.tiles import (
    INPUTS_AT_ONCE,
    LINEAR,
    PANEL,
    RELU,
    multiply_narrow,
    multiply_wide,
)
from tenpennies_env.core.rules.state import Bytes, Integers
from tenpennies_env.core.runtime.compiling import compiled, inlined, pasted
from tenpennies_env.core.runtime.intrinsics import bits_of

# So many decisions go through a layer together, while its weights are in the processor's cache.
BLOCK_ROWS = RANK_ROWS
# A number has bits for the choices of half of the ranks at a time.
_RANKS_AT_ONCE = RANK_ROWS // 2
_HALF_OF_RANKS = _RANKS_AT_ONCE * RANK_CHOICES
_POOL = np.full((1, INPUTS_AT_ONCE), POOL_SCALE, np.float32)
_NOTHING = np.zeros(PANEL, np.float32)

# Working memory: three blocks of rows for the tables, and two for one row's ranks.
_TABLE, _STEP, _SPARE, _RANKS_IN, _RANKS_OUT, _RANKS = range(6)


def working_memory(packed: Packed, rows: int) -> Logits:
    return np.empty((_RANKS + min(rows, BLOCK_ROWS), BLOCK_ROWS, packed.widest), np.float32)


@pasted
def run_block(
    panels: Logits,
    places: Integers,
    ranks: Bytes,
    table: Bytes,
    choices: Choices,
    hidden: Bytes,
    rows: Integers,
    memory: Logits,
    logits: Logits,
    values: Logits,
) -> None:
    """The logits of some rows' available choices, and with the critic's inputs their values."""
    _mix(panels, places, ranks, table, rows, memory)
    _rank_logits(panels, places, choices, rows, memory, logits)
    _offer_logits(panels, places, choices, rows, memory, logits)
    if len(hidden) > 0:
        _values(panels, places, hidden, rows, memory, values)


@pasted
def _ranks_with_a_choice(choices: Choices) -> int:
    ranks = 0
    for first in range(0, RANK_ROWS, _RANKS_AT_ONCE):
        available = bits_of(
            choices[OFFER_CHOICES + RANK_CHOICES * first :], UNAVAILABLE, _HALF_OF_RANKS
        )
        for rank in range(_RANKS_AT_ONCE):
            ranks |= (available >> RANK_CHOICES * rank & 255 != 0) << first + rank
    return ranks


@pasted
def _mix(
    panels: Logits, places: Integers, ranks: Bytes, table: Bytes, rows: Integers, memory: Logits
) -> None:
    """Everything up to the last block's rank layer."""
    state, step, count = memory[_TABLE], memory[_STEP], len(rows)
    every = int(np.int64(RANK_ROWS))  # a literal would get its own copy of `_rank_layer`
    table_width, rank_width = places[TABLE_IN, OUTPUTS], places[RANK_IN, OUTPUTS]
    for index in range(count):
        for figure in range(TABLE_FEATURES):
            step[index, figure] = table[rows[index], figure]
    _layer(panels, places[TABLE_IN], step, count, state, RELU)
    _layer(panels, places[SPREAD_IN], state, count, step, LINEAR)
    for index in range(count):
        given, figures = memory[_RANKS_IN], ranks[rows[index]]
        for rank in range(RANK_ROWS):
            for figure in range(RANK_FEATURES):
                given[rank, figure] = figures[rank, figure]
        _rank_layer(panels, places[RANK_IN], given, every, step[index], memory[_RANKS + index])
    for block in range(FIRST_BLOCK, len(places), 3):
        for index in range(count):
            if block > FIRST_BLOCK:
                own, update = memory[_RANKS + index], memory[_RANKS_OUT]
                _rank_layer(panels, places[block - 3 + RANK], own, every, step[index], update)
                for rank in range(RANK_ROWS):
                    _add(own[rank], update[rank], rank_width)
            _pool(state[index, table_width:], memory[_RANKS + index], rank_width)
        _layer(panels, places[block + GATHER], state, count, step, RELU)
        for index in range(count):
            _add(state[index], step[index], table_width)
        if block + 3 < len(places):
            _layer(panels, places[block + SPREAD], state, count, step, LINEAR)


@pasted
def _rank_logits(
    panels: Logits,
    places: Integers,
    choices: Choices,
    rows: Integers,
    memory: Logits,
    logits: Logits,
) -> None:
    last, has_spread = len(places) - 3, False
    given, hidden, found = memory[_RANKS_IN], memory[_RANKS_OUT], memory[_SPARE]
    for index in range(len(rows)):
        needed, count = _ranks_with_a_choice(choices[rows[index]]), 0
        if not needed:
            continue
        if not has_spread:
            _layer(panels, places[last + SPREAD], memory[_TABLE], len(rows), memory[_STEP], LINEAR)
            has_spread = True
        for rank in range(RANK_ROWS):
            for unit in range(places[RANK_IN, OUTPUTS]):
                given[count, unit] = memory[_RANKS + index, rank, unit]
            count += needed >> rank & 1
            if needed >> rank <= 1:
                break
        _rank_layer(panels, places[last + RANK], given, count, memory[_STEP, index], hidden)
        _head(panels, places[RANK_LOGITS], hidden, count, found)
        count = 0
        for rank in range(RANK_ROWS):
            if needed >> rank & 1:
                for choice in range(RANK_CHOICES):
                    logits[rows[index], OFFER_CHOICES + RANK_CHOICES * rank + choice] = found[
                        count, choice
                    ]
                count += 1


@pasted
def _offer_logits(
    panels: Logits,
    places: Integers,
    choices: Choices,
    rows: Integers,
    memory: Logits,
    logits: Logits,
) -> None:
    is_needed = False
    for row in rows:
        is_needed |= max(choices[row, 0], choices[row, 1]) != UNAVAILABLE
    if is_needed:
        _layer(panels, places[TABLE_OUT], memory[_TABLE], len(rows), memory[_STEP], RELU)
        _head(panels, places[OFFER_LOGITS], memory[_STEP], len(rows), memory[_SPARE])
        for index in range(len(rows)):
            for choice in range(OFFER_CHOICES):
                logits[rows[index], choice] = memory[_SPARE, index, choice]


@pasted
def _values(
    panels: Logits, places: Integers, hidden: Bytes, rows: Integers, memory: Logits, values: Logits
) -> None:
    state, step, spare, count = memory[_TABLE], memory[_STEP], memory[_SPARE], len(rows)
    for index in range(count):
        told = state[index, places[TABLE_IN, OUTPUTS] :]
        for figure in range(HIDDEN_FEATURES):
            told[figure] = hidden[rows[index], figure]
    _layer(panels, places[CRITIC_IN], state, count, step, RELU)
    _layer(panels, places[CRITIC_HIDDEN], step, count, spare, RELU)
    _head(panels, places[CRITIC_OUT], spare, count, step)
    for index in range(count):
        values[rows[index]] = step[index, 0]


@compiled
def _layer(
    panels: Logits, place: Integers, inputs: Logits, count: int, outputs: Logits, floor: float
) -> None:
    """A linear layer on the first `count` rows."""
    for column in range(0, place[OUTPUTS], PANEL):
        bias, panel = _panel(panels, place, column)
        multiply_wide(outputs[:, column:], inputs, panel, bias, floor, count)


@compiled
def _rank_layer(
    panels: Logits, place: Integers, inputs: Logits, count: int, spread: Logits, outputs: Logits
) -> None:
    """The same for one decision's ranks, whose bias is the table's share."""
    for column in range(0, place[OUTPUTS], PANEL):
        _, panel = _panel(panels, place, column)
        multiply_wide(outputs[:, column:], inputs, panel, spread[column:], RELU, count)


@compiled
def _head(panels: Logits, place: Integers, inputs: Logits, count: int, outputs: Logits) -> None:
    """A last layer, of up to eight outputs. It may go on through the rest of the block."""
    bias, panel = _panel(panels, place, int(np.int64(0)))
    multiply_narrow(outputs, inputs, panel, bias, LINEAR, count)


@inlined
def _panel(panels: Logits, place: Integers, column: int) -> tuple[Logits, Logits]:
    first = place[FIRST] + column // PANEL * (1 + place[INPUTS])
    return panels[first], panels[first + 1 : first + 1 + place[INPUTS]]


@inlined
def _add(total: Logits, more: Logits, width: int) -> None:
    for unit in range(width):
        total[unit] += more[unit]


@pasted
def _pool(pooled: Logits, ranks: Logits, width: int) -> None:
    for column in range(0, width, PANEL):
        multiply_wide(pooled[column:], _POOL, ranks[:, column:], _NOTHING, LINEAR, 1)
