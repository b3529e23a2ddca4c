"""The gradient of a minibatch: through any network, and on several threads through our own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tenpennies_env.agents.network.choices import OFFER_CHOICES
from tenpennies_env.agents.torch_networks.runner import NetworkRunner, unwrapped
from tenpennies_env.core.rules.state import Integers
from tenpennies_env.training.compute.hardware import Threads, autocast
from tenpennies_env.training.networks.rank_network import RankNetwork
from tenpennies_env.training.ppo.extra_loss import Minibatch, extra_losses
from tenpennies_env.training.ppo.loss import Terms, loss_gradients
from tenpennies_env.training.ppo.rollout_buffer import Singles, Trajectories
from tenpennies_env.training.ppo.rollouts import SIZE_STEP, Collector


@dataclass(frozen=True)
class Gradients:
    """What stays the same through an update.

    Attributes:
        reference: The policy that `terms.holding` keeps this one near.
        is_stock: The network is the package's, so ranks without a choice can skip the last layer.
        threads: Each takes a part of the batch, so a network of the user's must have only one.
    """

    collector: Collector
    buffer: Trajectories
    parameters: Sequence[Tensor]
    terms: Terms
    reference: NetworkRunner | None
    normalizes_advantages: bool
    is_stock: bool
    threads: Threads

    def backpropagate(self, rows: Integers) -> dict[str, float]:
        """Give the parameters their gradients on these decisions, and return what is logged."""
        advantages = self.buffer.scaled_advantages(rows, self.normalizes_advantages)
        learning = [each for each in self.parameters if each.requires_grad]

        def part(thread: int) -> tuple[dict[str, float], Sequence[Tensor]]:
            own = slice(thread, None, self.threads.count)
            pairs, measures = self._outputs(rows[own], advantages[own].copy(), len(rows))
            outputs, gradients = zip(
                *(pair for pair in pairs if pair[0].requires_grad), strict=True
            )
            if thread > 0:
                return measures, torch.autograd.grad(outputs, learning, gradients)
            torch.autograd.backward(outputs, gradients)
            return measures, ()

        (measures, _), *others = self.threads.each(part)
        # They are added in a fixed order, so that a run repeats.
        for more, gradients in others:
            measures = {name: measures[name] + more[name] for name in measures}
            torch._foreach_add_([cast(Tensor, each.grad) for each in learning], list(gradients))
        return measures

    def _outputs(
        self, rows: Integers, advantages: Singles, batch_size: int
    ) -> tuple[list[tuple[Tensor, Tensor]], dict[str, float]]:
        """The network's outputs and any extra losses, each with the loss's gradient for it."""
        collector, runner, kept = self.collector, self.collector.runner, self.buffer.decisions
        played, device = self.buffer.played(rows, advantages), runner.device
        parts, shortcut = [part.take(rows, 0) for part in self.buffer.inputs], None
        if self.is_stock:
            network = cast(RankNetwork, unwrapped(runner.network))
            shortcut = partial(network._outputs, _ranks_with_a_choice(played.mask))
        with autocast(device, collector.bf16):
            found = runner.run(parts, kept.hidden.take(rows, 0), shortcut)
            reference, extra = found.logits, {}
            if self.reference and self.terms.holding:
                with torch.no_grad():
                    reference = self.reference(parts)[0]
            if collector.keeps_hands:
                hands = kept.hands.take(rows, 0).astype(np.float32)
                shown = played.mask, played.picks, played.advantages, played.returns, hands
                tensors = (torch.tensor(each, device=device) for each in shown)
                batch = Minibatch(found.inputs, found.logits, found.values, *tensors)
                extra = dict(extra_losses(runner.network, found.third, batch))
        logits, values, held = map(_array, (found.logits, found.values, reference))
        *gradients, measures = loss_gradients(logits, values, held, played, self.terms, batch_size)
        for_logits, for_values = (torch.from_numpy(each).to(device) for each in gradients)
        pairs = [(found.logits, for_logits), (found.values, for_values)]
        pairs += [(loss, torch.ones_like(loss)) for loss in extra.values()]
        return pairs, measures | {name: loss.item() for name, loss in extra.items()}


def _array(tensor: Tensor) -> NDArray[Any]:
    return np.ascontiguousarray(tensor.numpy(force=True))


def _ranks_with_a_choice(mask: NDArray[np.bool_]) -> Tensor:
    """Their places among all the batch's ranks, and some others to give a size that recurs."""
    # A rank's eight choices are the eight bytes of one number.
    is_idle = np.ascontiguousarray(mask[:, OFFER_CHOICES:]).view(np.uint64).ravel() == 0
    count = len(is_idle) - np.count_nonzero(is_idle)
    return torch.from_numpy(is_idle.argsort(kind="stable")[: count + -count % (4 * SIZE_STEP)])
