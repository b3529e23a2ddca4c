"""The policy network in NumPy. `training.network` is its trainable twin."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.agents.network.choices import (
    OFFER_CHOICES,
    RANK_CHOICES,
    RANK_ROWS,
    Logits,
)
from tenpennies_env.agents.network.features import ONE, RANK_FEATURES, TABLE_FEATURES, Encoded

Weights = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Shape:
    """The size of a network: units for each rank, units for the table, and mixing blocks."""

    rank_width: int
    table_width: int
    blocks: int

    def layers(self) -> dict[str, tuple[int, int]]:
        """The policy's linear layers by name, as (outputs, inputs)."""
        rank, table = self.rank_width, self.table_width
        layers = {
            "table_in": (table, TABLE_FEATURES),
            "rank_in": (rank, RANK_FEATURES),
            "spread_in": (rank, table),
        }
        for block in range(self.blocks):
            layers[f"gather_{block}"] = (table, table + rank)
            layers[f"spread_{block}"] = (rank, table)
            layers[f"rank_{block}"] = (rank, rank)
        return layers | {
            "table_out": (table, table),
            "offer_logits": (OFFER_CHOICES, table),
            "rank_logits": (RANK_CHOICES, rank),
        }


@dataclass(frozen=True)
class Model:
    """Weights, and notes on how they were trained. The critic's weights ride along unused."""

    shape: Shape
    weights: Weights
    notes: dict[str, Any] = field(default_factory=dict)

    def logits(self, encoded: Encoded) -> Logits:
        """A logit for each choice. All ranks pass through the same layers."""
        scale = np.float32(1 / ONE)
        table = _relu(self._linear("table_in", encoded.table * scale))
        ranks = self._rank_layer("rank_in", encoded.ranks * scale, "spread_in", table)
        for block in range(self.shape.blocks):
            gathered = np.concatenate([table, _POOL @ ranks], axis=1)
            table = table + _relu(self._linear(f"gather_{block}", gathered))
            update = self._rank_layer(f"rank_{block}", ranks, f"spread_{block}", table)
            ranks = update if block == self.shape.blocks - 1 else ranks + update
        offer = self._linear("offer_logits", _relu(self._linear("table_out", table)))
        by_rank = self._linear("rank_logits", ranks).reshape(len(table), RANK_ROWS * RANK_CHOICES)
        return np.concatenate([offer, by_rank], axis=1)

    def _linear(self, name: str, inputs: Logits) -> Logits:
        weight = self.weights[f"{name}.weight"]
        outputs: Logits = inputs.reshape(-1, inputs.shape[-1]) @ weight.T
        if has_bias(name):
            outputs += self.weights[f"{name}.bias"]
        return outputs.reshape(*inputs.shape[:-1], len(weight))

    def _rank_layer(self, name: str, ranks: Logits, spread: str, table: Logits) -> Logits:
        outputs = self._linear(name, ranks)
        outputs += self._linear(spread, table)[:, None]
        return _relu(outputs)


# Ranks are pooled by their sum, scaled to stay near one.
POOL_SCALE = 0.25
_POOL = np.full(RANK_ROWS, POOL_SCALE, np.float32)


def has_bias(layer: str) -> bool:
    """A rank layer takes its bias from the table's share, which saves a pass over all ranks."""
    return layer == "rank_logits" or not layer.startswith("rank_")


def _relu(values: Logits) -> Logits:
    return np.maximum(values, 0, out=values)
