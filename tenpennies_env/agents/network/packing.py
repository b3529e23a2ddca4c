"""A model's weights, laid out for the compiled forward pass."""

from typing import NamedTuple

import numpy as np

from tenpennies_env.agents.network.choices import Logits
from tenpennies_env.agents.network.features import TABLE_FEATURES
from tenpennies_env.agents.network.fixed_point import ONE
from tenpennies_env.agents.network.inputs import HIDDEN_FEATURES
from tenpennies_env.agents.network.model import Model, has_bias
from tenpennies_env.agents.network.tiles import PANEL
from tenpennies_env.core.rules.state import Integers

# The layers, in the order in which they are packed. Each block then has three.
_FIRST_LAYERS = (
    *("table_in", "spread_in", "rank_in", "table_out", "offer_logits", "rank_logits"),
    *("critic_in", "critic_hidden", "critic_out"),
)
TABLE_IN, SPREAD_IN, RANK_IN, TABLE_OUT, OFFER_LOGITS, RANK_LOGITS = range(6)
CRITIC_IN, CRITIC_HIDDEN, CRITIC_OUT, FIRST_BLOCK = range(6, 10)
_BLOCK_LAYERS = ("gather", "spread", "rank")
GATHER, SPREAD, RANK = range(3)
# A layer's place: its first row of panels, its inputs and its outputs.
FIRST, INPUTS, OUTPUTS = range(3)


class Packed(NamedTuple):
    """Each layer is in panels that are led by their biases. Outputs are padded to whole panels.

    Attributes:
        widest: The most numbers that any layer reads or writes for a row.
    """

    panels: Logits
    places: Integers
    widest: int


def pack(model: Model) -> Packed:
    shape = model.shape
    blocks = [f"{layer}_{block}" for block in range(shape.blocks) for layer in _BLOCK_LAYERS]
    layers: list[Logits] = []
    places = []
    for name in (*_FIRST_LAYERS, *blocks):
        weight = _weight_as_read(model, name)
        bias = model.weights.get(f"{name}.bias") if has_bias(name) else None
        whole = np.zeros((_padded(len(weight)), 1 + weight.shape[1]), np.float32)
        whole[: len(weight), 0], whole[: len(weight), 1:] = 0 if bias is None else bias, weight
        places.append((sum(map(len, layers)), weight.shape[1], len(whole)))
        by_panel = whole.reshape(-1, PANEL, whole.shape[1])
        layers.append(by_panel.transpose(0, 2, 1).reshape(-1, PANEL))
    beside_table = _padded(max(shape.rank_width, HIDDEN_FEATURES))
    widest = max(TABLE_FEATURES, _padded(shape.table_width) + beside_table)
    return Packed(aligned(np.concatenate(layers)), np.array(places), widest)


def _weight_as_read(model: Model, name: str) -> Logits:
    """For inputs as the forward pass holds them: unscaled, and with the table's units padded."""
    weight, table = model.weights[f"{name}.weight"], model.shape.table_width
    if name in ("table_in", "rank_in"):
        return (weight / ONE).astype(np.float32)
    if name == "critic_in" or name.startswith("gather"):
        others = weight[:, table:] / np.float32(ONE if name == "critic_in" else 1)
        padding = np.zeros((len(weight), _padded(table) - table), np.float32)
        return np.hstack([weight[:, :table], padding, others])
    return weight


def _padded(width: int) -> int:
    return width + -width % PANEL


def aligned(values: Logits) -> Logits:
    """A copy that starts on a cache line."""
    room = np.empty(values.size + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    room[start : start + values.size] = values.ravel()
    return room[start : start + values.size].reshape(values.shape)
