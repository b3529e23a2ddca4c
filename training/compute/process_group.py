"""The processes of one run: a single one, or several under `torchrun`."""

import functools
import itertools
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as distributed
from torch import Tensor

from tenpennies_env.exceptions import BadValueError

Value = TypeVar("Value")

_LEAST_SHARE_OF_A_BATCH = 32
# The others wait through the leader's evaluations, however long. A process that dies wakes them.
_PATIENCE = timedelta(days=7)
_GROUPS_BEGUN = itertools.count()


class ProcessGroup:
    """Every process must make the same calls in the same order. Only the leader writes files."""

    def __init__(self, device: torch.device | None = None) -> None:
        """Without a device, this process is alone whatever group it has joined."""
        joined = device is not None and distributed.is_available() and distributed.is_initialized()
        self.rank = distributed.get_rank() if joined else 0
        self.size = distributed.get_world_size() if joined else 1
        self.is_leader = self.rank == 0
        # A user may have begun the group, and NCCL alone takes no tensors on the CPU.
        needs_gpu = joined and "cpu:" not in distributed.get_backend_config()
        self._place = device if needs_gpu else torch.device("cpu")
        if needs_gpu and getattr(device, "type", "") == "cpu":
            raise BadValueError("this process's group works only on GPUs, so set device='cuda'")

    def require_shares(self, tables: int, batch: int) -> None:
        """Refuse totals that are too small to divide among the processes."""
        if self.size > 1 and min(tables, batch // _LEAST_SHARE_OF_A_BATCH) < self.size:
            raise BadValueError(
                f"{self.size} processes need at least {self.size} tables and a batch of "
                f"{self.size * _LEAST_SHARE_OF_A_BATCH}, not {tables} and {batch}. These are "
                "totals: multiply tables, rollout and batch by the number of processes, or start "
                "fewer."
            )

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
        first, end = (len(tables) * rank // self.size for rank in (self.rank, self.rank + 1))
        return tables[first:end]

    def average_gradients(self, parameters: Sequence[Tensor]) -> None:
        """A parameter may be used in one process's batch and not in another's."""
        if self.size > 1:
            learning = [each for each in parameters if each.requires_grad]
            for each in learning:
                each.grad = torch.zeros_like(each) if each.grad is None else each.grad
            self.average([each.grad for each in learning if each.grad is not None])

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


@contextmanager
def join_group(device: torch.device) -> Iterator[ProcessGroup]:
    """The user's own group, or else one for the time of this run if `torchrun` has started us."""
    begins_group = int(os.environ.get("WORLD_SIZE", "1")) > 1 and not distributed.is_initialized()
    if begins_group:
        store, rank, size = _rendezvous()
        # The store still holds the addresses of earlier runs, and of processes before a restart.
        name = f"tenpennies/{os.environ.get('TORCHELASTIC_RESTART_COUNT')}/{next(_GROUPS_BEGUN)}"
        distributed.init_process_group(
            "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo",
            store=distributed.PrefixStore(name, store),  # type: ignore[attr-defined]
            rank=rank,
            world_size=size,
            timeout=_PATIENCE,
        )
    try:
        yield (group := ProcessGroup(device))
        group.anyone(False)  # so that no process goes on before the leader has saved the run
    finally:
        if begins_group:
            distributed.destroy_process_group()


@functools.cache
def _rendezvous() -> Any:
    return next(distributed.rendezvous("env://"))  # type: ignore[attr-defined]
