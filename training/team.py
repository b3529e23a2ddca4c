"""The processes of one run: a single one, or several under `torchrun`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
import torch.distributed as distributed
from torch import Tensor

Value = TypeVar("Value")


class Team:
    """Every process must make the same calls in the same order. Only the leader writes files."""

    def __init__(self) -> None:
        joined = distributed.is_available() and distributed.is_initialized()
        self.rank = distributed.get_rank() if joined else 0
        self.size = distributed.get_world_size() if joined else 1
        self.is_leader = self.rank == 0

    def from_leader(self, value: Value) -> Value:
        """The leader's value, in every process."""
        box: list[Any] = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box, src=0, device=torch.device("cpu"))
        shared: Value = box[0]
        return shared

    def anyone(self, holds: bool) -> bool:
        """Whether something holds in any process."""
        if self.size == 1:
            return holds
        votes = torch.tensor([int(holds)])
        distributed.all_reduce(votes)
        return bool(votes)

    def average_gradients(self, parameters: Sequence[Tensor]) -> None:
        if self.size == 1:
            return
        gradients = [each.grad for each in parameters if each.grad is not None]
        # One message for all layers: the network is small, so latency is the whole cost.
        flat = torch.cat([gradient.reshape(-1) for gradient in gradients])
        distributed.all_reduce(flat)
        means = (flat / self.size).split([gradient.numel() for gradient in gradients])  # type: ignore[no-untyped-call]
        for gradient, mean in zip(gradients, means, strict=True):
            gradient.copy_(mean.view_as(gradient))


@contextmanager
def join_team(device: torch.device) -> Iterator[Team]:
    """Join the process group that `torchrun` describes in the environment, if there is one."""
    starts_group = int(os.environ.get("WORLD_SIZE", "1")) > 1 and not distributed.is_initialized()
    if starts_group:
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield Team()
    finally:
        if starts_group:
            distributed.destroy_process_group()
