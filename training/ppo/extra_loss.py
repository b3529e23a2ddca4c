"""A loss of the user's own: what a network's `extra_loss` is given, and what it must return."""

import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor, nn

from tenpennies_env.agents.torch_networks.runner import declared
from tenpennies_env.core.rules.options import MAX_PLAYERS
from tenpennies_env.core.rules.state import Bytes, Integers, States
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.training.ppo.loss import MEASURES

# What the trainer itself logs under `train/`.
_TAKEN = (*MEASURES, "explained_variance", "learning_rate", "n_updates", "dead_units")


class Minibatch(NamedTuple):
    """Each tensor is on the network's device, and has a row for each decision.

    Attributes:
        inputs: The tuple that `forward` was given, for asking a second network.
        logits, values: The network's outputs, with their gradients.
        mask, choices: Which choices were available, and the one that was played.
        advantages, returns: As PPO uses them.
        hands: float32 `[n, 8, 53]`, each seat's true count of each card: the mover's first, then
            leftwards, then zeros.
    """

    inputs: tuple[Tensor, ...]
    logits: Tensor
    values: Tensor
    mask: Tensor
    choices: Tensor
    advantages: Tensor
    returns: Tensor
    hands: Tensor


def has_extra_loss(network: nn.Module) -> bool:
    return declared(network, "extra_loss", None) is not None


def true_hands(games: States, tables: Integers) -> Bytes:
    players, places = games["players"][tables, None], np.arange(MAX_PLAYERS)
    seats = np.where(places < players, (games["actor"][tables, None] + places) % players, places)
    hands: Bytes = games["hands"][tables[:, None], seats]
    return hands


def extra_losses(network: nn.Module, third: Any, batch: Minibatch) -> Mapping[str, Tensor]:
    losses = declared(network, "extra_loss", None)(third, batch)
    if not isinstance(losses, Mapping):
        raise BadTypeError(
            f"extra_loss must return a dict of named scalars, not {reprlib.repr(losses)}"
        )
    for name, loss in losses.items():
        if not isinstance(name, str) or name in _TAKEN:
            raise BadValueError(
                f"extra_loss needs another name than {name!r} for one of its losses"
            )
        if not isinstance(loss, Tensor) or loss.numel() != 1:
            raise BadValueError(
                f"extra_loss must give {name!r} as a tensor of one number: take its mean"
            )
    return {name: loss.float().reshape(()) for name, loss in losses.items()}
