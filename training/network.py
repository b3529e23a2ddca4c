"""The trainable network: `agents.network.model` in torch, with a critic."""

import torch
from torch import Tensor, nn

from tenpennies_env.agents.network.features import ONE
from tenpennies_env.agents.network.model import POOL_SCALE, Model, Shape, Weights, has_bias
from tenpennies_env.training.critic import CRITIC_FEATURES


class RankNetwork(nn.ModuleDict):
    """Embeds each rank with shared layers, and mixes the ranks with the table's figures."""

    def __init__(self, shape: Shape) -> None:
        width = shape.table_width
        critic = {
            "critic_in": (width, width + CRITIC_FEATURES),
            "critic_hidden": (width, width),
            "critic_out": (1, width),
        }
        super().__init__(
            {
                name: nn.Linear(inputs, outputs, bias=has_bias(name))
                for name, (outputs, inputs) in (shape.layers() | critic).items()
            }
        )
        self.shape = shape
        with torch.no_grad():
            # Start from an almost uniform policy.
            for name in ("offer_logits", "rank_logits"):
                for parameter in self[name].parameters():
                    parameter.mul_(0.01)

    def forward(self, ranks: Tensor, table: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values from fixed-point features. Only the values depend on `hidden`."""
        device = ranks.device.type
        autocast = torch.is_autocast_enabled(device)
        dtype = torch.get_autocast_dtype(device) if autocast else torch.float32
        ranks, table, hidden = (part.to(dtype).mul_(1 / ONE) for part in (ranks, table, hidden))

        table = self["table_in"](table).relu_()
        ranks = self._rank_layer("rank_in", ranks, "spread_in", table)
        for block in range(self.shape.blocks):
            gathered = torch.cat([table, ranks.sum(1) * POOL_SCALE], dim=1)
            table = table + self[f"gather_{block}"](gathered).relu_()
            update = self._rank_layer(f"rank_{block}", ranks, f"spread_{block}", table)
            ranks = update if block == self.shape.blocks - 1 else ranks + update
        offer = self["offer_logits"](self["table_out"](table).relu_())
        logits = torch.cat([offer, self["rank_logits"](ranks).flatten(1)], dim=1)

        critic = self["critic_in"](torch.cat([table, hidden], dim=1)).relu_()
        values = self["critic_out"](self["critic_hidden"](critic).relu_())
        return logits.float(), values.float().squeeze(1)

    def _rank_layer(self, name: str, ranks: Tensor, spread: str, table: Tensor) -> Tensor:
        outputs: Tensor = (self[name](ranks) + self[spread](table)[:, None]).relu_()
        return outputs

    def to_model(self) -> Model:
        """A copy of the weights that plays without torch."""
        weights = {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}
        return Model(self.shape, weights)

    def load_weights(self, weights: Weights) -> None:
        try:
            self.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
        except RuntimeError as error:
            raise ValueError(f"the saved weights do not fit the network: {error}") from None
