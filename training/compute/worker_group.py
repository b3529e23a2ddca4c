"""The `workers` of one machine, which share a run's tables, batches and optimiser between them.

A step of a small network takes less time than a message with its gradients would. So gradients
and weights lie in shared memory, and `torch.distributed` only keeps the processes in step.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.distributed as distributed
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import ConstantSchedule, FloatSchedule
from torch import Tensor

from tenpennies_env.training.compute.process_group import ProcessGroup, Value

# What a callback may change on the model, besides its schedules.
_ATTRIBUTES = (
    *("ent_coef", "vf_coef", "max_grad_norm", "target_kl", "normalize_advantage"),
    *("gamma", "gae_lambda", "n_steps", "n_epochs", "batch_size"),
)
_SCHEDULES = ("lr_schedule", "clip_range", "clip_range_vf")
# What the optimiser spends on a tensor whatever its size, as a number of weights.
_COST_OF_A_TENSOR = 3000


class WorkerGroup(ProcessGroup):
    """Each parameter has one process that steps it, and so holds the optimiser's state for it."""

    def __init__(self, folder: Path, has_callbacks: bool) -> None:
        super().__init__(torch.device("cpu"))
        self.replicas, self._folder, self._has_callbacks = 1, folder, has_callbacks
        self._owners: list[int] = []

    def own_share(self, tables: list[Value]) -> list[Value]:
        return tables[
            len(tables) * self.rank // self.size : len(tables) * (self.rank + 1) // self.size
        ]

    def follow_leader(self, learner: MaskablePPO) -> None:
        """Only the leader has the user's callbacks, so the others take on what those have set."""
        if not self._has_callbacks:
            return
        modules, parameters = list(learner.policy.modules()), list(learner.policy.parameters())
        schedules = {name: getattr(learner, name) for name in _SCHEDULES}
        progress = learner._current_progress_remaining
        attributes, numbers, learning, groups = self.from_leader(
            (
                {name: getattr(learner, name) for name in _ATTRIBUTES}
                | {
                    name: s and ConstantSchedule(FloatSchedule(s)(progress))
                    for name, s in schedules.items()
                },
                [
                    {k: v for k, v in vars(m).items() if isinstance(v, int | float | str)}
                    for m in modules
                ],
                [each.requires_grad for each in parameters],
                [
                    {k: v for k, v in g.items() if k != "params"}
                    for g in learner.policy.optimizer.param_groups
                ],
            )
        )
        if not self.is_leader:
            vars(learner).update(attributes)
            for module, values in zip(modules, numbers, strict=True):
                vars(module).update(values)
            for parameter, learns in zip(parameters, learning, strict=True):
                parameter.requires_grad = learns
            for group, options in zip(learner.policy.optimizer.param_groups, groups, strict=True):
                group.update(options)

    def share_memory(self, parameters: Sequence[Tensor]) -> None:
        """Give all processes the leader's weights, in one place. A GPU's go by messages instead."""
        if any(each.device.type != "cpu" or each.dtype != torch.float32 for each in parameters):
            return
        sizes = [each.numel() for each in parameters]
        # A row for each process's gradients, and then the weights.
        file, count = str(self._folder / "weights"), (self.size + 1) * sum(sizes)
        rows = torch.from_file(file, shared=True, size=count, dtype=torch.float32).view(
            self.size + 1, -1
        )
        self._gradients, self._mean = rows[:-1], torch.zeros(sum(sizes))
        self._own, self._means, weights = (
            [part.view_as(each) for part, each in zip(row.split(sizes), parameters, strict=True)]  # type: ignore[no-untyped-call]
            for row in (rows[self.rank], self._mean, rows[-1])
        )
        for parameter, shared in zip(parameters, weights, strict=True):
            parameter.data = shared.copy_(parameter.data) if self.is_leader else shared
        self._owners = owners_of(sizes, self.size)
        distributed.barrier()

    def step(
        self, optimizer: torch.optim.Optimizer, parameters: Sequence[Tensor], max_norm: float
    ) -> None:
        if not self._owners:
            return super().step(optimizer, parameters, max_norm)
        for own, each in zip(self._own, parameters, strict=True):
            own.zero_() if each.grad is None else own.copy_(each.grad)
        distributed.barrier()
        torch.mean(self._gradients, 0, out=self._mean)
        self._mean *= (max_norm / (self._mean.norm() + 1e-6)).clamp(max=1)
        for each, mean, owner in zip(parameters, self._means, self._owners, strict=True):
            each.grad = mean if owner == self.rank and each.requires_grad else None
        optimizer.step()
        distributed.barrier()

    def gather_state(self, optimizer: torch.optim.Optimizer) -> None:
        parameters = [each for group in optimizer.param_groups for each in group["params"]]
        owned = (at for at, owner in enumerate(self._owners) if owner == self.rank)
        states: list[Any] = [{}] * self.size
        own = {
            at: optimizer.state[parameters[at]] for at in owned if parameters[at] in optimizer.state
        }
        distributed.gather_object(own, states if self.is_leader else None)
        optimizer.state.update(
            {parameters[at]: state for some in states for at, state in some.items()}
        )

    def leave(self, policy: torch.nn.Module) -> None:
        for parameter in policy.parameters():
            parameter.data, parameter.grad = parameter.data.clone(), None


def owners_of(sizes: Sequence[int], processes: int) -> list[int]:
    """Share tensors of these sizes out evenly, largest first."""
    loads, owners = np.zeros(processes), [0] * len(sizes)
    for at in np.argsort(sizes, kind="stable")[::-1]:
        owners[at] = int(loads.argmin())
        loads[owners[at]] += sizes[at] + _COST_OF_A_TENSOR
    return owners
