"""SOAP (arXiv 2409.11321): Adam in the eigenbasis of each weight matrix's gradient covariances."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from tenpennies_env.exceptions import BadValueError
from tenpennies_env.training.compute.threads import ONE_THREAD

_SIDES = ("rows", "columns")
# Covariances change slowly, so after the first steps only every few gradients are added to them.
_COVARIANCE_EVERY = 4
_COVARIANCE_DECAY = 0.96
_REFRESH_EVERY = 32
# A longer side costs more to rotate than it gains, and is left as Adam would have it.
_LONGEST_ROTATED = 512
# In learning rates, along one direction. Adam's own steps are shorter than this.
_LONGEST_STEP = 4
# What a step spends on a tensor whatever its size, as a number of weights.
_COST_OF_A_TENSOR = 3000


class Soap(torch.optim.Optimizer):
    """A second-order optimiser that is cheap for small networks. Use it as you would Adam.

    Args:
        params: Parameters, or groups of them.
        lr: The learning rate. Adam's is a good start, and twice that often better.
        betas: The decay of the gradients' mean, and of their mean square.
        eps: Keeps a step finite.
        weight_decay: As in AdamW.
    """

    # The trainer's, among which the layers are divided.
    _threads = ONE_THREAD

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 3e-3,
        betas: tuple[float, float] = (0.9, 0.99),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        if not (lr >= 0 and weight_decay >= 0 and eps > 0 and all(0 <= beta < 1 for beta in betas)):
            raise BadValueError(
                "lr and weight_decay must be from 0, eps above 0, and betas below 1"
            )
        super().__init__(
            params, {"lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay}
        )

    def step(self, closure: Callable[[], float] | None = None) -> float | None:  # type: ignore[override]
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            if weights := [each for each in group["params"] if each.grad is not None]:
                shares = _divided(weights, self._threads.in_an_update)
                self._threads.each(partial(self._step_share, shares, group), len(shares))
        return loss

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """torch would give the state its weight's type, which may be too coarse or complex."""
        super().load_state_dict(state_dict)
        for saved, group in zip(state_dict["param_groups"], self.param_groups, strict=True):
            for index, weight in zip(saved["params"], group["params"], strict=True):
                for name, value in state_dict["state"].get(index, {}).items():
                    if name != "step":
                        self.state[weight][name] = value.to(
                            weight.device, _as_real(weight).dtype, copy=True
                        )

    def _step_share(self, shares: list[list[Tensor]], group: dict[str, Any], thread: int) -> None:
        lr, weights = float(group["lr"]), shares[thread]
        # A new thread would use all cores, and round differently, until it has asked this.
        torch.get_num_threads()
        if weights:
            with torch.no_grad(), _in_full_precision(weights[0].device):
                if group["weight_decay"]:
                    torch._foreach_mul_(weights, 1 - lr * group["weight_decay"])
                self._step_layers(weights, lr, group["betas"], group["eps"])

    def _step_layers(
        self, weights: list[Tensor], lr: float, betas: tuple[float, float], eps: float
    ) -> None:
        beta1, beta2 = map(float, betas)
        states = [self.state[each] for each in weights]
        rotated = [_take_gradient(each, self.state[each]) for each in weights]
        means, squares = ([state[name] for state in states] for name in ("mean", "square"))
        # One call for all layers: they are small, so a call costs as much as its arithmetic.
        torch._foreach_lerp_(means, rotated, 1 - beta1)
        torch._foreach_lerp_(squares, torch._foreach_mul(rotated, rotated), 1 - beta2)
        scales = torch._foreach_sqrt(squares)
        torch._foreach_add_(scales, eps)
        moves = torch._foreach_div(means, scales)
        for weight, state, move in zip(weights, states, moves, strict=True):
            step = state["step"]
            if "rows_basis" in state:
                move = state["rows_basis"] @ move
            if "columns_basis" in state:
                move = nn.functional.linear(move, state["columns_basis"])
            unbiased = (1 - beta2**step) ** 0.5 / (1 - beta1**step)
            real = torch.view_as_real(weight) if weight.is_complex() else weight
            real.sub_(
                move if move.shape == real.shape else move.reshape(real.shape), alpha=lr * unbiased
            )
            if step % _REFRESH_EVERY == 0 or step.bit_count() == 1:
                _refresh_bases(state)


def _divided(weights: list[Tensor], count: int) -> list[list[Tensor]]:
    """Into shares that take about the same time."""
    shares: list[list[Tensor]] = [[] for _ in range(count)]
    sizes = [0] * count
    for weight in sorted(weights, key=Tensor.numel, reverse=True):
        smallest = sizes.index(min(sizes))
        shares[smallest].append(weight)
        sizes[smallest] += weight.numel() + _COST_OF_A_TENSOR
    return shares


def _in_full_precision(device: torch.device) -> AbstractContextManager[object]:
    return (
        torch.autocast(device.type, enabled=False)
        if device.type in ("cpu", "cuda")
        else nullcontext()
    )


def _as_real(tensor: Tensor) -> Tensor:
    """In 32 bits or more, as a matrix cannot be decomposed in fewer."""
    real = torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor
    return real if real.element_size() >= 4 else real.float()


def _take_gradient(weight: Tensor, state: dict[str, Any]) -> Tensor:
    """Count the gradient into the covariances, and return it in their eigenbases."""
    assert weight.grad is not None
    if weight.grad.is_sparse:
        raise BadValueError("Soap, like Adam, takes no sparse gradients")
    gradient = _as_real(weight.grad)
    gradient = gradient.flatten(1) if gradient.ndim > 2 else gradient
    if not state:
        state |= {
            "step": 0,
            "mean": torch.zeros_like(gradient),
            "square": torch.zeros_like(gradient),
        }
        for side, along in zip(
            _SIDES, (gradient, gradient.mT) if gradient.ndim == 2 else (), strict=False
        ):
            if 1 < len(along) <= _LONGEST_ROTATED:
                state[f"{side}_covariance"] = covariance = along @ along.T
                state[f"{side}_basis"] = _eigenbasis(covariance)
    state["step"] = step = int(state["step"]) + 1
    counts = step < _REFRESH_EVERY or step % _COVARIANCE_EVERY == 0
    rotated = gradient
    if "rows_basis" in state:
        if counts:
            state["rows_covariance"].addmm_(gradient, gradient.T, beta=_COVARIANCE_DECAY)
        rotated = state["rows_basis"].T @ rotated
    if "columns_basis" in state:
        if counts:
            state["columns_covariance"].addmm_(gradient.T, gradient, beta=_COVARIANCE_DECAY)
        rotated = rotated @ state["columns_basis"]
    return rotated


def _eigenbasis(covariance: Tensor) -> Tensor:
    """Largest first. Not every device can decompose a matrix, so the CPU does."""
    vectors: Tensor = torch.linalg.eigh(covariance.cpu().double().nan_to_num())[1]
    return vectors.flip(1).to(covariance.dtype).to(covariance.device).contiguous()


def _refresh_bases(state: dict[str, Any]) -> None:
    """One round of orthogonal iteration. Each direction keeps its mean square as it turns."""
    for axis, side in enumerate(_SIDES):
        if (old := state.get(f"{side}_basis")) is not None:
            stretched = state[f"{side}_covariance"] @ old
            order = (stretched * old).sum(0).argsort(descending=True)
            new = torch.linalg.qr(stretched[:, order].cpu())[0].to(old.device).contiguous()
            state[f"{side}_basis"], turn = new, new.T @ old
            state["mean"] = state["mean"] @ turn.T if axis else turn @ state["mean"]
            state["square"] = state["square"].index_select(axis, order)
    # A direction with a mean square of nearly 0 may now have a mean, and would take a huge step.
    state["square"] = torch.maximum(state["square"], (state["mean"] / _LONGEST_STEP) ** 2)
