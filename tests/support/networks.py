"""Networks such as users write, sound and faulty."""

import torch
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn


class Plain(nn.Module):
    def __init__(self):
        super().__init__()
        self.by_rank, self.by_table = nn.Linear(32, 8), nn.Linear(96, 3)

    def forward(self, ranks, table):
        whole = self.by_table(table)
        return torch.cat([whole[:, :2], self.by_rank(ranks).flatten(1)], dim=1), whole[:, 2]


SCALE = 1


class Scaled(Plain):
    """It depends on its module's state, which a script may change."""

    def forward(self, ranks, table):
        return super().forward(SCALE * ranks, table)


class Raw(nn.Module):
    inputs = "observation"

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(1068, 16), nn.ReLU(), nn.Linear(16, 305))

    def forward(self, observation):
        assert observation.dtype == torch.float32
        outputs = self.layers(observation / 4)
        return outputs[:, 1:], outputs[:, 0]


class Awkward(Plain):
    """Buffers, dropout, a convolution, and weights that are lazy, tied, frozen or unused."""

    def __init__(self):
        super().__init__()
        self.prepare = nn.Sequential(nn.BatchNorm1d(96), nn.Dropout(0.2), nn.LazyLinear(96))
        self.convolution, self.unused, self.tied = (
            nn.Conv1d(14, 14, 1),
            nn.Linear(2, 2),
            self.by_rank,
        )
        self.frozen = nn.Parameter(torch.ones(()), requires_grad=False)

    def forward(self, ranks, table):
        return super().forward(self.convolution(ranks) * self.frozen, self.prepare(table))


class Informed(Plain):
    def forward(self, ranks, table, hidden):
        logits, values = super().forward(ranks, table)
        return logits, values + hidden.sum(1) / 100


def changed(change, **attributes):
    """A `Plain` whose outputs pass through a function."""

    class Changed(Plain):
        def forward(self, ranks, table, hidden):
            return change(*super().forward(ranks, table), hidden)

    return type("Changed", (Changed,), attributes)


class Unsaved(Plain):
    def __init__(self):
        super().__init__()
        self.register_buffer("projection", torch.randn(96, 96), persistent=False)

    def forward(self, ranks, table):
        return super().forward(ranks, table @ self.projection)


class Hooks(BaseCallback):
    """Calls a function with the model at each of the named moments."""

    def __init__(self, **deeds):
        super().__init__()
        self.deeds = deeds
        for moment in deeds.keys() - {"step"}:
            setattr(self, f"_on_{moment}", lambda moment=moment: deeds[moment](self.model))

    def _on_step(self):
        return "step" not in self.deeds or self.deeds["step"](self.model) is not False
