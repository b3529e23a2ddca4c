"""From observations to moves in one compiled call, which any number of threads can share."""

from typing import Any, NamedTuple, Self

import numpy as np
from numba.core import types
from numba.extending import intrinsic

from tenpennies_env.agents.network.choices import (
    CHOICES,
    RANK_ROWS,
    UNAVAILABLE,
    Choices,
    Logits,
    has_a_choice,
    list_choices,
    sample,
)
from tenpennies_env.agents.network.features import (
    RANK_FEATURES,
    TABLE_FEATURES,
    TABLE_ROW,
    describe,
)
from tenpennies_env.agents.network.fixed_point import NamedFigures
from tenpennies_env.agents.network.forward import BLOCK_ROWS, run_block, working_memory
from tenpennies_env.agents.network.inputs import HIDDEN_FEATURES
from tenpennies_env.agents.network.packing import Packed
from tenpennies_env.agents.network.rank_features import COUNTS, RANK_ROW
from tenpennies_env.core.observation.layout import GAME_OVER_AT, OBSERVATION_SIZE, ObsRows
from tenpennies_env.core.observation.reading import by_block, first_fault
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.compiling import for_arguments_like, kernel

_NO_HIDDEN = np.empty((0, HIDDEN_FEATURES), np.int8)
_FORCED, _OFFER, _PLAY = range(3)


class Decided(NamedTuple):
    """A row for each decision: its features, its choices, and the one that was drawn."""

    ranks: Bytes
    table: Bytes
    choices: Choices
    values: Logits
    picks: Integers
    log_chances: Logits

    @staticmethod
    def empty(rows: int) -> "Decided":
        return Decided(
            ranks=np.empty((rows, RANK_ROWS, RANK_FEATURES), np.int8),
            table=np.empty((rows, TABLE_FEATURES), np.int8),
            choices=np.empty((rows, CHOICES), np.int16),
            values=np.empty(rows, np.float32),
            picks=np.empty(rows, np.int64),
            log_chances=np.empty(rows, np.float32),
        )


class Deciding:
    """A batch of decisions. They are made once every thread that calls `work` has returned.

    The results do not depend on how many threads there are, or on which rows each one takes.

    Args:
        observations, masks: Checked, or written by the engine.
        rows: Those that are to be decided.
        uniforms: For each of these, a number from 0 to 1, or LIKELIEST.
        hidden: For each of these, the critic's inputs. Without them there are no values, and a
            forced move is played without the network.
        into: Where to write, if not in new arrays.

    Attributes:
        logits, actions: Those of the available choices, and the action that was drawn.
    """

    def __init__(
        self,
        packed: Packed,
        observations: Bytes,
        masks: Bytes,
        rows: Integers,
        uniforms: Floats,
        hidden: Bytes | None = None,
        into: Decided | None = None,
    ) -> None:
        self._packed, self.decided = packed, into or Decided.empty(len(rows))
        self.logits = np.zeros((len(rows), CHOICES), np.float32)
        self.actions, self.next_row = np.empty(len(rows), np.int64), np.zeros(1, np.int64)
        ranks, table = self.decided[:2]
        self._shared = (
            *(packed.panels, packed.places, by_block(observations), masks, rows, uniforms),
            _NO_HIDDEN if hidden is None else hidden,
            *self.decided,
            *(np.frombuffer(ranks, RANK_ROW), np.frombuffer(table, TABLE_ROW)),
            *(self.logits, self.actions, self.next_row),
        )

    def arguments(self) -> tuple[Any, ...]:
        """The kernel's, with working memory for one thread."""
        blocks = np.empty((3, 1 + BLOCK_ROWS), np.int64)  # each one's rows, and then its size
        memory = working_memory(self._packed, len(self.actions))
        return *self._shared, blocks, np.empty(COUNTS, np.int8), memory

    def work(self) -> Self:
        """Decide rows until none is left."""
        _decide(*self.arguments())
        return self


class SingleDecider:
    """Decides one row at a time, for one thread.

    Making arrays and working out their types takes longer than the network does, so it does both
    once. A memoryview is quicker to write than an array is.
    """

    def __init__(self, packed: Packed) -> None:
        seen = np.empty((1, OBSERVATION_SIZE), np.int8), np.empty((1, ACTIONS), np.int8)
        uniforms = np.empty(1)
        one = Deciding(packed, *seen, np.arange(1), uniforms)
        self._seen, self._arguments = seen, one.arguments()
        self._kernel = for_arguments_like(_decide, *self._arguments)
        self._observation, self._mask = (part[0].data for part in seen)
        self._uniform: Any = uniforms.data
        self._next_row, self._action = one.next_row.data, one.actions.data

    def load(self, observation: Any, mask: Any) -> None:
        """It takes only vectors of int8 of the right length."""
        self._observation[:], self._mask[:] = observation, mask

    def has_a_decision(self) -> bool:
        """Whether what is loaded is sound, and of a game that goes on."""
        return not (first_fault(*self._seen) or self._observation[GAME_OVER_AT])

    def decide(self, uniform: float) -> int:
        self._uniform[0], self._next_row[0] = uniform, 0
        self._kernel(*self._arguments)
        return self._action[0]


@kernel
def _decide(
    panels: Logits,
    places: Integers,
    observed: ObsRows,
    masks: Bytes,
    rows: Integers,
    uniforms: Floats,
    hidden: Bytes,
    ranks: Bytes,
    table: Bytes,
    choices: Choices,
    values: Logits,
    picks: Integers,
    log_chances: Logits,
    named_ranks: NamedFigures,
    named_table: NamedFigures,
    logits: Logits,
    actions: Integers,
    next_row: Integers,
    blocks: Integers,
    counts: Bytes,
    memory: Logits,
) -> None:
    # Rows wait until they fill a block. Offers have their own, as they need other last layers.
    sizes = blocks[:, BLOCK_ROWS]
    sizes[_FORCED] = sizes[_OFFER] = sizes[_PLAY] = 0
    is_last = False
    while not is_last:
        row = _take_next(next_row)
        is_last = row >= len(rows)
        if not is_last:
            obs = observed[rows[row]]
            list_choices(obs, masks[rows[row]], choices[row])
            kind = _FORCED
            if len(hidden) > 0 or has_a_choice(choices[row]):
                describe(obs, counts, named_ranks[RANK_ROWS * row :], named_table[row])
                kind = _PLAY if choices[row, 1] == UNAVAILABLE else _OFFER
            blocks[kind, sizes[kind]] = row
            sizes[kind] += 1
        for kind in range(len(blocks)):
            if sizes[kind] == BLOCK_ROWS or (is_last and sizes[kind] > 0):
                block, sizes[kind] = blocks[kind][: sizes[kind]], 0
                if kind != _FORCED:
                    run_block(
                        panels, places, ranks, table, choices, hidden, block, memory, logits, values
                    )
                for each in block:
                    pick, log_chances[each] = sample(logits[each], choices[each], uniforms[each])
                    picks[each], actions[each] = pick, choices[each, pick]


@intrinsic  # type: ignore[untyped-decorator]
def _take_next(typing_context: Any, counter: Any) -> Any:
    """`counter[0]`, which goes up by one in a way that no two threads get the same number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", address, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), generate
