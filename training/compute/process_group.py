"""The processes of one run: a single one, or several under `torchrun`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
import torch.distributed as distributed
from sb3_contrib import MaskablePPO
from torch import Tensor

from tenpennies_env.exceptions import BadValueError

Value = TypeVar("Value")


class ProcessGroup:
    """Every process must make the same calls in the same order. Only the leader writes files.

    Attributes:
        replicas: How many times the settings' tables the processes have between them.
    """

    def __init__(self, device: torch.device | None = None) -> None:
        """Without a device, this process is alone whatever group it has joined."""
        joined = device is not None and distributed.is_available() and distributed.is_initialized()
        self.rank = distributed.get_rank() if joined else 0
        self.size = distributed.get_world_size() if joined else 1
        self.is_leader, self.replicas = self.rank == 0, self.size
        # A user may have begun the group, and NCCL alone takes no tensors on the CPU.
        needs_gpu = (
            joined and "nccl" in (backend := distributed.get_backend()) and "cpu:" not in backend
        )
        self._place = device if needs_gpu else torch.device("cpu")
        if needs_gpu and getattr(device, "type", "") != "cuda":
            raise BadValueError("this process is in an NCCL group, which needs device='cuda'")

    def from_leader(self, value: Value) -> Value:
        """The leader's value, in every process."""
        box: list[Any] = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box, src=0, device=self._place)
        shared: Value = box[0]
        return shared

    def anyone(self, holds: bool) -> bool:
        """Whether something holds in any process."""
        if self.size == 1:
            return holds
        votes = torch.tensor([int(holds)], device=self._place)
        distributed.all_reduce(votes)
        return bool(votes)

    def own_share(self, tables: list[Value]) -> list[Value]:
        return tables

    def share_memory(self, parameters: Sequence[Tensor]) -> None:
        """Here every process has weights of its own."""

    def follow_leader(self, learner: MaskablePPO) -> None:
        """Here every process has callbacks of its own."""

    def step(
        self, optimizer: torch.optim.Optimizer, parameters: Sequence[Tensor], max_norm: float
    ) -> None:
        """One step of the optimiser, on the mean of the processes' gradients."""
        if self.size > 1:
            self.average(filled_gradients(parameters))
        torch.nn.utils.clip_grad_norm_(parameters, max_norm)
        optimizer.step()

    def gather_state(self, optimizer: torch.optim.Optimizer) -> None:
        """Here the leader's is whole already."""

    def leave(self, policy: torch.nn.Module) -> None:
        """Here nothing is shared."""

    def average(self, tensors: Sequence[Tensor]) -> None:
        """Replace each by its mean over the processes."""
        if self.size == 1 or not tensors:
            return
        # One message for all layers: the network is small, so latency is the whole cost.
        flat = torch.cat([tensor.reshape(-1) for tensor in tensors])
        distributed.all_reduce(flat)
        means = (flat / self.size).split([tensor.numel() for tensor in tensors])  # type: ignore[no-untyped-call]
        for tensor, mean in zip(tensors, means, strict=True):
            tensor.copy_(mean.view_as(tensor))


def filled_gradients(parameters: Sequence[Tensor]) -> list[Tensor]:
    """Of those that learn. One may be used in one process's batch and not in another's."""
    learning = [each for each in parameters if each.requires_grad]
    for each in learning:
        each.grad = torch.zeros_like(each) if each.grad is None else each.grad
    return [each.grad for each in learning if each.grad is not None]


@contextmanager
def join_group(device: torch.device) -> Iterator[ProcessGroup]:
    """Join the process group that `torchrun` describes in the environment, if there is one."""
    starts_group = int(os.environ.get("WORLD_SIZE", "1")) > 1 and not distributed.is_initialized()
    if starts_group:
        store, rank, size = next(distributed.rendezvous("env://"))  # type: ignore[attr-defined]
        # torchrun's store outlives a restart, and still holds the dead processes' addresses.
        restarts = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
        attempt = distributed.PrefixStore(restarts, store)  # type: ignore[attr-defined]
        backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, store=attempt, rank=rank, world_size=size)
    try:
        yield ProcessGroup(device)
    finally:
        if starts_group:
            distributed.destroy_process_group()
