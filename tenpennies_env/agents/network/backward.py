"""The network's gradient on a CPU, by compiled layers. `RankNetwork` is the same network in torch.

The layers are so small that torch spends much of its time between them, and only one thread can do
that work at a time. These layers also skip zeros, as most of their inputs are.
"""

from collections.abc import Sequence

import numpy as np

from tenpennies_env.agents.network.choices import OFFER_CHOICES, RANK_CHOICES, RANK_ROWS, Logits
from tenpennies_env.agents.network.inputs import FEATURES
from tenpennies_env.agents.network.model import POOL_SCALE, Weights
from tenpennies_env.agents.network.packing import aligned
from tenpennies_env.agents.network.tiles import LINEAR, PANEL, RELU, multiply_wide
from tenpennies_env.core.rules.state import Bytes, Integers
from tenpennies_env.core.runtime.compiling import compiled, kernel
from tenpennies_env.core.runtime.intrinsics import clear, copy_to

# A panel of so many rows stays in the processor's nearest cache.
_DEPTH = 128
_NO_BIAS = np.empty(0, np.float32)


class Backpropagation:
    """A batch's way through the network and back, for one thread. All arrays are float32.

    Args:
        weights, gradients: By the names in torch. `backward` adds to the second.
        wanted: The places, among the batch's `n * 14` ranks, of those that offer a choice.
    """

    def __init__(self, weights: Weights, gradients: Weights, blocks: int, wanted: Integers) -> None:
        self._weights, self._gradients, self._last = weights, gradients, blocks - 1
        self._wanted, self._wanting = wanted, wanted // RANK_ROWS
        self._kept: dict[str, tuple[Logits, Logits, float]] = {}
        self._memory = aligned(np.zeros((_DEPTH + 3, PANEL), np.float32))

    def forward(self, stored: Sequence[Bytes], chosen: Integers) -> tuple[Logits, Logits]:
        """Logits and values for some rows of the ranks', the table's and the critic's features.

        A rank that is not wanted skips the last layers, and gets zeros.
        """
        rows = len(chosen)
        ranks, table, hidden = (FEATURES.as_floats(part.take(chosen, 0)) for part in stored)
        self._owners = owners = np.arange(rows).repeat(RANK_ROWS)
        table = self._layer("table_in", table, RELU)
        spread = self._layer("spread_in", table, LINEAR)
        ranks = self._layer("rank_in", ranks.reshape(len(owners), -1), RELU, spread, owners)
        for block in range(self._last + 1):
            pooled = _sums(ranks, owners, rows) * POOL_SCALE
            table = table + self._layer(f"gather_{block}", np.hstack([table, pooled]), RELU)
            spread = self._layer(f"spread_{block}", table, LINEAR)
            if block < self._last:
                ranks = ranks + self._layer(f"rank_{block}", ranks, RELU, spread, owners)
        ranks = ranks.take(self._wanted, 0)
        update = self._layer(f"rank_{self._last}", ranks, RELU, spread, self._wanting)
        by_rank = _sums(self._layer("rank_logits", update, LINEAR), self._wanted, len(owners))
        offer = self._layer("offer_logits", self._layer("table_out", table, RELU), LINEAR)
        critic = self._layer("critic_in", np.hstack([table, hidden]), RELU)
        values = self._layer("critic_out", self._layer("critic_hidden", critic, RELU), LINEAR)
        return np.hstack([offer, by_rank.reshape(rows, -1)]), values.ravel()

    def backward(self, logits: Logits, values: Logits) -> None:
        """The same steps in reverse. Here each name stands for the loss's gradient for it."""
        rows, owners = len(values), self._owners
        critic = self._back("critic_hidden", self._back("critic_out", values.reshape(rows, 1)))
        width = critic.shape[1]
        table = self._back("critic_in", critic, width)
        offer = logits[:, :OFFER_CHOICES].copy()
        table += self._back("table_out", self._back("offer_logits", offer))
        by_rank = logits[:, OFFER_CHOICES:].reshape(-1, RANK_CHOICES)
        update = self._back("rank_logits", by_rank.take(self._wanted, 0))
        ranks = _sums(self._back(f"rank_{self._last}", update), self._wanted, len(owners))
        spread = _sums(update, self._wanting, rows)
        for block in range(self._last, -1, -1):
            if block < self._last:
                update = ranks.copy()
                ranks += self._back(f"rank_{block}", update)
                spread = _sums(update, owners, rows)
            table += self._back(f"spread_{block}", spread)
            gathered = self._back(f"gather_{block}", table.copy())
            table += gathered[:, :width]
            _add_rows(ranks, np.arange(len(owners)), gathered[:, width:] * POOL_SCALE, owners)
        self._back("rank_in", ranks, 0)
        table += self._back("spread_in", _sums(ranks, owners, rows))
        self._back("table_in", table, 0)

    def _layer(
        self,
        name: str,
        inputs: Logits,
        floor: float,
        spread: Logits | None = None,
        owners: Integers | None = None,
    ) -> Logits:
        """A rank layer has no bias, and takes its owner's row of `spread` instead."""
        weight = self._weights[f"{name}.weight"]
        if spread is None or owners is None:
            spread, owners = self._weights[f"{name}.bias"][None], np.zeros(len(inputs), np.int64)
        outputs = np.empty((len(inputs), len(weight)), np.float32)
        _forward(inputs, weight, spread, owners, floor, outputs, self._memory)
        self._kept[name] = inputs, outputs, floor
        return outputs

    def _back(self, name: str, gradient: Logits, width: int | None = None) -> Logits:
        """The gradient for the layer's inputs, or for the first `width` of them.

        `gradient` is for its outputs, and becomes that from before their ReLU.
        """
        inputs, outputs, floor = self._kept[name]
        own = self._gradients[f"{name}.weight"], self._gradients.get(f"{name}.bias", _NO_BIAS)
        for_inputs = np.empty(inputs[:, :width].shape, np.float32)
        turned = np.empty((outputs.shape[1], _DEPTH), np.float32)
        weight = self._weights[f"{name}.weight"]
        _backward(inputs, weight, floor, outputs, gradient, *own, for_inputs, turned, self._memory)
        return for_inputs


def _sums(rows: Logits, places: Integers, count: int) -> Logits:
    """For each of `count` places, the sum of the rows that are at it."""
    sums = np.zeros((count, rows.shape[1]), np.float32)
    _add_rows(sums, places, rows, np.arange(len(rows)))
    return sums


@kernel
def _add_rows(totals: Logits, places: Integers, more: Logits, sources: Integers) -> None:
    for index in range(len(places)):
        total, row = totals[places[index]], more[sources[index]]
        for unit in range(len(total)):
            total[unit] += row[unit]


@kernel
def _forward(
    inputs: Logits,
    weight: Logits,
    biases: Logits,
    owners: Integers,
    floor: float,
    outputs: Logits,
    memory: Logits,
) -> None:
    for row in range(len(outputs)):
        copy_to(outputs[row], biases[owners[row]])
    _add_product(outputs, inputs, weight.T, floor, memory)


@kernel
def _backward(
    inputs: Logits,
    weight: Logits,
    floor: float,
    outputs: Logits,
    gradient: Logits,
    for_weight: Logits,
    for_bias: Logits,
    for_inputs: Logits,
    turned: Logits,
    memory: Logits,
) -> None:
    for first in range(0, len(inputs), _DEPTH):
        part, made = gradient[first : first + _DEPTH], outputs[first:]
        for row in range(len(part)):
            for unit in range(len(turned)):
                part[row, unit] *= made[row, unit] > floor
            for unit in range(len(for_bias)):
                for_bias[unit] += part[row, unit]
        for unit in range(len(turned)):
            for row in range(len(part)):
                turned[unit, row] = part[row, unit]
        _add_product(for_weight, turned, inputs[first : first + _DEPTH], LINEAR, memory)
    clear(for_inputs)
    _add_product(for_inputs, gradient, weight, LINEAR, memory)


@compiled
def _add_product(totals: Logits, left: Logits, right: Logits, floor: float, memory: Logits) -> None:
    """`totals = maximum(floor, totals + left @ right)`, for as many columns as `totals` has."""
    spare_total, spare_row = memory[_DEPTH], memory[_DEPTH + 1 :]
    # A tile reads beyond the end of a row, and writes a whole panel. At the edges it gets copies.
    safe_rows = len(left) - 1 - PANEL // left.shape[1]
    for column in range(0, totals.shape[1], PANEL):
        width = min(PANEL, totals.shape[1] - column)
        for first in range(0, len(right), _DEPTH):
            panel = memory[: min(_DEPTH, len(right) - first)]
            for place in range(len(panel)):
                source = right[first + place, column:]
                for unit in range(width):
                    panel[place, unit] = source[unit]
            least = floor if first + _DEPTH >= len(right) else LINEAR
            for row in range(len(totals)):
                given, total = left[row][first:], totals[row][column:]
                if row < safe_rows and width == PANEL:
                    multiply_wide(total, given, panel, total, least, 1)
                else:
                    copy_to(spare_row, given)
                    copy_to(spare_total, total)
                    multiply_wide(spare_total, spare_row, panel, spare_total, least, 1)
                    copy_to(total, spare_total)
