"""Fitting a run to the machine: device, precision, threads and memory."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

import loky
import torch
from threadpoolctl import threadpool_limits

from tenpennies_env.exceptions import BadValueError

_SEEDED_DEVICES = ("cuda", "mps", "xpu")
# A quarter of a step is work that threads cannot share. More would only wait for it.
_MOST_THREADS_UNASKED = 8
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def pick_device(name: str) -> torch.device:
    """The named device, once it has shown that it works. Under `torchrun`, this process's GPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda":
        name = f"cuda:{os.environ.get('LOCAL_RANK', '0')}"
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (AssertionError, ImportError, RuntimeError) as error:
        raise BadValueError(
            f"device {name!r} cannot be used: {str(error).splitlines()[0]}"
        ) from None
    return device


def count_threads(workers: int | str) -> int:
    """`"auto"` is this process's share of the cores, if `torchrun` has started several."""
    if workers != "auto":
        return int(workers)
    cores = loky.cpu_count() // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    return int(max(1, min(cores, _MOST_THREADS_UNASKED)))


def uses_bf16(precision: str, device: torch.device, is_stock: bool = False) -> bool:
    """On a CPU, the stock network's compiled layers are quicker than torch's in bf16."""
    if precision != "auto":
        return precision == "bf16"
    if device.type == "cuda":
        # Before Ampere, bf16 is only emulated.
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # Without these instructions bf16 is emulated, and slower than fp32.
    has_bf16 = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return device.type == "cpu" and has_bf16 and not is_stock


def autocast(device: torch.device, bf16: bool) -> AbstractContextManager[object]:
    # Even switched off, autocast refuses some devices.
    return torch.autocast(device.type, torch.bfloat16) if bf16 else nullcontext()


def seed_torch(device: torch.device, seed: int) -> None:
    """Seed the generators that a run uses. `torch.manual_seed` would seed every GPU's."""
    torch.default_generator.manual_seed(seed)
    if device.type in _SEEDED_DEVICES:
        getattr(torch, device.type).manual_seed(seed)


@contextmanager
def set_up_for_training(device: torch.device, threads: int) -> Iterator[None]:
    """The caller gets back its threads, its current GPU and its random generators."""
    _keep_freed_memory()
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads)
        # Opponents' matrices are small, and BLAS's idle threads would spin against torch's.
        stack.enter_context(threadpool_limits(1, user_api="blas"))
        stack.callback(torch.set_rng_state, torch.get_rng_state())
        if device.type == "cuda":
            stack.enter_context(torch.cuda.device(device))
        if device.type in _SEEDED_DEVICES:
            backend = getattr(torch, device.type)
            stack.callback(backend.set_rng_state, backend.get_rng_state())
        yield


def _keep_freed_memory() -> None:
    """Stop glibc from returning each activation's pages, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)
