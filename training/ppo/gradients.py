"""The gradient of a minibatch: through any network, and on several threads through our own."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tenpennies_env.agents.network.backward import Backpropagation
from tenpennies_env.agents.network.choices import OFFER_CHOICES
from tenpennies_env.agents.network.model import Weights
from tenpennies_env.agents.torch_networks.runner import NetworkRunner, unwrapped
from tenpennies_env.core.rules.state import Integers
from tenpennies_env.training.compute.hardware import autocast
from tenpennies_env.training.networks.rank_network import RankNetwork
from tenpennies_env.training.ppo.extra_loss import Minibatch, extra_losses
from tenpennies_env.training.ppo.loss import Terms, loss_gradients
from tenpennies_env.training.ppo.rollout_buffer import Singles, Trajectories
from tenpennies_env.training.ppo.rollouts import Collector


class Gradients:
    """By torch's autograd, for one update.

    Args:
        reference: The policy that `terms.holding` keeps this one near.
    """

    def __init__(
        self,
        collector: Collector,
        buffer: Trajectories,
        terms: Terms,
        reference: NetworkRunner | None = None,
    ) -> None:
        self.collector, self.buffer = collector, buffer
        self._terms, self._reference = terms, reference
        self.parameters = list(collector.runner.network.parameters())

    def backpropagate(self, rows: Integers, advantages: Singles) -> dict[str, float]:
        """Give the parameters their gradients on these decisions, and return what is logged."""
        collector, runner, kept = self.collector, self.collector.runner, self.buffer.decisions
        played, device = self.buffer.played(rows, advantages), runner.device
        parts = [part.take(rows, 0) for part in self.buffer.inputs]
        for parameter in self.parameters:
            parameter.grad = None
        with autocast(device, collector.bf16):
            found = runner.run(parts, kept.hidden.take(rows, 0))
            reference, extra = found.logits, {}
            if self._reference and self._terms.holding:
                with torch.no_grad():
                    reference = self._reference(parts)[0]
            if collector.keeps_hands:
                hands = kept.hands.take(rows, 0).astype(np.float32)
                shown = played.mask, played.picks, played.advantages, played.returns, hands
                tensors = (torch.tensor(each, device=device) for each in shown)
                batch = Minibatch(found.inputs, found.logits, found.values, *tensors)
                extra = dict(extra_losses(runner.network, found.third, batch))
        logits, values, held = map(_array, (found.logits, found.values, reference))
        *gradients, measures = loss_gradients(logits, values, held, played, self._terms, len(rows))
        for_logits, for_values = (torch.from_numpy(each).to(device) for each in gradients)
        pairs = [(found.logits, for_logits), (found.values, for_values)]
        pairs += [(loss, torch.ones_like(loss)) for loss in extra.values()]
        outputs, pulls = zip(*(pair for pair in pairs if pair[0].requires_grad), strict=True)
        torch.autograd.backward(outputs, pulls)
        return measures | {name: loss.item() for name, loss in extra.items()}

    def clip(self, longest: float) -> None:
        torch.nn.utils.clip_grad_norm_(self.parameters, longest)


class CompiledGradients(Gradients):
    """For the stock network. Each of the collector's threads takes a part of the batch."""

    def __init__(self, collector: Collector, buffer: Trajectories, terms: Terms) -> None:
        super().__init__(collector, buffer, terms)
        network = cast(RankNetwork, unwrapped(collector.runner.network))
        self._blocks, self._named = network.shape.blocks, dict(network.named_parameters())
        size = sum(each.numel() for each in self.parameters)
        self._flat = np.empty((collector.threads.in_an_update, size), np.float32)
        self._gradients = [_cut_like(self._named, flat) for flat in self._flat]

    @staticmethod
    def suit(collector: Collector, terms: Terms) -> bool:
        """Whether nothing is asked for that only autograd does."""
        network = collector.runner.network
        if collector.bf16 or collector.keeps_hands or terms.holding:
            return False
        layers, parameters = list(network.modules()), list(network.parameters())
        return (
            collector.has_stock_network()
            and not any(each._backward_hooks or each._backward_pre_hooks for each in layers)
            and all(map(_is_plain, parameters))
            and len(parameters) == len(network.state_dict())  # or else two layers share one
        )

    def backpropagate(self, rows: Integers, advantages: Singles) -> dict[str, float]:
        buffer, parts = self.buffer, len(self._flat)
        weights = {name: _array(each) for name, each in self._named.items()}

        def part(thread: int) -> dict[str, float]:
            own = slice(thread, None, parts)
            self._flat[thread] = 0
            played = buffer.played(rows[own], advantages[own].copy())
            # A rank's eight choices are the eight bytes of one number.
            wanted = np.flatnonzero(played.mask[:, OFFER_CHOICES:].copy().view(np.uint64))
            way = Backpropagation(weights, self._gradients[thread], self._blocks, wanted)
            logits, values = way.forward([*buffer.inputs, buffer.decisions.hidden], rows[own])
            *found, measures = loss_gradients(
                logits, values, logits, played, self._terms, len(rows)
            )
            way.backward(*found)
            return measures

        measures = self.collector.threads.each(part, parts)
        # They are added in a fixed order, so that a run repeats.
        for other in self._flat[1:]:
            self._flat[0] += other
        for name, parameter in self._named.items():
            parameter.grad = torch.from_numpy(self._gradients[0][name])
        return {name: sum(each[name] for each in measures) for name in measures[0]}

    def clip(self, longest: float) -> None:
        """As torch would, but all the gradients are parts of one array."""
        whole = self._flat[0]
        whole *= min(1.0, longest / (float(np.linalg.norm(whole)) + 1e-6))


def _is_plain(parameter: Tensor) -> bool:
    has_hooks = parameter._backward_hooks or parameter._post_accumulate_grad_hooks
    return parameter.requires_grad and not has_hooks


def _cut_like(weights: Mapping[str, Tensor], flat: Singles) -> Weights:
    parts = np.split(flat, np.cumsum([each.numel() for each in weights.values()]))
    pairs = zip(weights.items(), parts, strict=False)
    return {name: part.reshape(each.shape) for (name, each), part in pairs}


def _array(tensor: Tensor) -> NDArray[Any]:
    return np.ascontiguousarray(tensor.numpy(force=True))
