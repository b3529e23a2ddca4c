"""The package's network as data: its shape, its layers and its weights."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from tenpennies_env.agents.network.choices import OFFER_CHOICES, RANK_CHOICES
from tenpennies_env.agents.network.features import RANK_FEATURES, TABLE_FEATURES
from tenpennies_env.agents.network.inputs import HIDDEN_FEATURES

Weights = dict[str, NDArray[Any]]
# The "logits" and "values" that a network gave on the fixed decisions, if they were kept.
Outputs = dict[str, list[float]]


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

    def critic_layers(self) -> dict[str, tuple[int, int]]:
        table = self.table_width
        return {
            "critic_in": (table, table + HIDDEN_FEATURES),
            "critic_hidden": (table, table),
            "critic_out": (1, table),
        }


@dataclass(frozen=True)
class Model:
    """Weights, and notes on how they were trained."""

    shape: Shape
    weights: Weights
    notes: dict[str, Any] = field(default_factory=dict)
    outputs: Outputs | None = None


# Ranks are pooled by their sum, scaled to stay near one.
POOL_SCALE = 0.25


def has_bias(layer: str) -> bool:
    """A rank layer takes its bias from the table's share, which saves a pass over all ranks."""
    return layer == "rank_logits" or not layer.startswith("rank_")
