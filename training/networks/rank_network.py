"""The package's network in torch: the twin of `agents.network.forward`, with a critic."""

from typing import Final

import torch
from torch import Tensor, nn

from tenpennies_env.agents.network.inputs import HIDDEN_FEATURES
from tenpennies_env.agents.network.model import POOL_SCALE, Shape, has_bias
from tenpennies_env.training.settings import DEFAULTS, checked_values


class RankNetwork(nn.ModuleDict):
    """Embeds each rank with shared layers, and mixes the ranks with the table's figures.

    Args:
        rank_width: Units for each rank.
        table_width: Units for the table.
        blocks: How often ranks and table are mixed.
    """

    # TorchScript reads no global.
    _POOL_SCALE: Final[float] = POOL_SCALE
    _HIDDEN_FEATURES: Final[int] = HIDDEN_FEATURES

    def __init__(
        self,
        rank_width: int = DEFAULTS["rank_width"],
        table_width: int = DEFAULTS["table_width"],
        blocks: int = DEFAULTS["blocks"],
    ) -> None:
        checked_values({"rank_width": rank_width, "table_width": table_width, "blocks": blocks})
        shape = Shape(rank_width, table_width, blocks)
        super().__init__(
            {
                name: nn.Linear(inputs, outputs, bias=has_bias(name))
                for name, (outputs, inputs) in (shape.layers() | shape.critic_layers()).items()
            }
        )
        self.shape, self._last_rank_layer = shape, f"rank_{blocks - 1}"
        with torch.no_grad():
            # Start from an almost uniform policy.
            for name in ("offer_logits", "rank_logits"):
                for parameter in self[name].parameters():
                    parameter.mul_(0.01)

    def forward(
        self, ranks: Tensor, table: Tensor, hidden: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Logits `[n, 114]` and values `[n]` from `tp.features`. Only the values use `hidden`."""
        return self._outputs(None, ranks, table, hidden)

    def _outputs(
        self, wanted: Tensor | None, ranks: Tensor, table: Tensor, hidden: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """`wanted` saves time: it has the places, among all `n * 14` ranks, that need logits."""
        rows, ranks_in_row = ranks.shape[0], ranks.shape[1]
        if hidden is None:
            hidden = table.new_zeros(rows, self._HIDDEN_FEATURES)
        table = self["table_in"](table).relu_()
        ranks, spread = self["rank_in"](ranks), self["spread_in"](table)[:, None]
        ranks = (ranks + spread if wanted is None else ranks.add_(spread)).relu_()
        # TorchScript cannot look a layer up by a name that it works out, so this walks the blocks.
        update, has_update, flat = ranks, False, ranks
        for name, layer in self.items():
            if name.startswith("gather_") and name[7:].isdigit():
                if has_update:
                    ranks = ranks + update
                flat = ranks.flatten(0, 1)
                pooled = flat.view(ranks.shape).sum(1) * self._POOL_SCALE
                table = table + layer(torch.cat([table, pooled], dim=1)).relu_()
            elif name.startswith("spread_") and name[7:].isdigit():
                spread = layer(table)[:, None]
            elif name.startswith("rank_") and name[5:].isdigit():
                if wanted is not None and name == self._last_rank_layer:
                    ranks = nn.functional.embedding(wanted, flat, sparse=True)[:, None]
                    spread = spread.index_select(0, wanted // ranks_in_row)
                update, has_update = (layer(ranks) + spread).relu_(), True
        by_rank = self["rank_logits"](update)
        if wanted is not None:
            zeros = by_rank.new_zeros(rows * ranks_in_row, 1, by_rank.shape[2])
            by_rank = zeros.index_copy_(0, wanted, by_rank).view(rows, ranks_in_row, -1)
        offer = self["offer_logits"](self["table_out"](table).relu_())
        logits = torch.cat([offer, by_rank.flatten(1)], dim=1)

        critic = self["critic_in"](torch.cat([table, hidden.to(table.dtype)], dim=1)).relu_()
        values = self["critic_out"](self["critic_hidden"](critic).relu_())
        return logits.float(), values.float().squeeze(1)
