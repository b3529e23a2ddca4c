"""The package's network in torch: the twin of `agents.network.forward` and `backward`."""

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
        self.shape = shape
        with torch.no_grad():
            # Start from an almost uniform policy.
            for name in ("offer_logits", "rank_logits"):
                for parameter in self[name].parameters():
                    parameter.mul_(0.01)

    def forward(
        self, ranks: Tensor, table: Tensor, hidden: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Logits `[n, 114]` and values `[n]` from `tp.features`. Only the values use `hidden`."""
        if hidden is None:
            hidden = table.new_zeros(ranks.shape[0], self._HIDDEN_FEATURES)
        table = self["table_in"](table).relu_()
        spread = self["spread_in"](table)[:, None]
        ranks = (self["rank_in"](ranks) + spread).relu_()
        # TorchScript cannot look a layer up by a name that it works out, so this walks the blocks.
        update, has_update = ranks, False
        for name, layer in self.items():
            if name.startswith("gather_") and name[7:].isdigit():
                if has_update:
                    ranks = ranks + update
                pooled = ranks.sum(1) * self._POOL_SCALE
                table = table + layer(torch.cat([table, pooled], dim=1)).relu_()
            elif name.startswith("spread_") and name[7:].isdigit():
                spread = layer(table)[:, None]
            elif name.startswith("rank_") and name[5:].isdigit():
                update, has_update = (layer(ranks) + spread).relu_(), True
        by_rank = self["rank_logits"](update)
        offer = self["offer_logits"](self["table_out"](table).relu_())
        logits = torch.cat([offer, by_rank.flatten(1)], dim=1)

        critic = self["critic_in"](torch.cat([table, hidden.to(table.dtype)], dim=1)).relu_()
        values = self["critic_out"](self["critic_hidden"](critic).relu_())
        return logits.float(), values.float().squeeze(1)
