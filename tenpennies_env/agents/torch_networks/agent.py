"""Any torch network with the trainer's interface, as an agent."""

from typing import Any

import numpy as np
from torch import nn

from tenpennies_env.agents.network.agent import PolicyAgent
from tenpennies_env.agents.network.choices import Choices, Logits
from tenpennies_env.agents.network.storage import StoredModel
from tenpennies_env.agents.network.training_notes import why_no_win_chances
from tenpennies_env.agents.torch_networks.building import NetworkSource, network_with, weights_of
from tenpennies_env.agents.torch_networks.probes import outputs_match
from tenpennies_env.agents.torch_networks.runner import NetworkRunner, evaluation_mode, unwrapped
from tenpennies_env.core.observation.logs import Histories
from tenpennies_env.core.rules.state import Bytes
from tenpennies_env.exceptions import BadValueError


class TorchAgent(PolicyAgent):
    """Plays with a torch network that has the trainer's interface, in evaluation mode.

    It follows the network as that goes on learning.

    Args:
        network: A module such as `RankNetwork()`, on any device.
        seed: Seeds its sampling, which leaves torch's global generator alone.
        deterministic: Play the likeliest move and do not sample.
    """

    def __init__(
        self, network: nn.Module, seed: int | None = None, *, deterministic: bool = False
    ) -> None:
        super().__init__(seed, deterministic)
        self._runner = NetworkRunner(network)
        self.history = self._runner.history
        self.name = type(unwrapped(network)).__name__

    def _runs_users_code(self) -> bool:
        return True

    def _what_decides(self) -> list[Any]:
        return [self._deterministic, *weights_of(self._runner.network).values()]

    def _run(
        self, observations: Bytes, masks: Bytes, *histories: Histories, hidden: Bytes | None = None
    ) -> tuple[Logits, Choices, Logits]:
        parts, actions = self._runner.encode(observations, masks, None, *histories)
        with evaluation_mode(self._runner.network):
            outputs = self._runner(parts, hidden)
        logits, values = (np.ascontiguousarray(output.cpu().numpy()) for output in outputs)
        if not np.isfinite(logits[actions >= 0]).all():
            raise BadValueError("the network's logits are not all finite")
        return logits, actions, values


def stored_network(source: NetworkSource, model: StoredModel, holder: str) -> nn.Module:
    network = network_with(source, model.weights)
    if model.outputs and not outputs_match(network, model.outputs):
        raise BadValueError(
            f"{holder} was saved from a network that played otherwise with these weights. Make the "
            "network as it was then: with the same layers and settings, and the same values in "
            "whatever it keeps outside its parameters and persistent buffers."
        )
    return network


def stored_agent(network: nn.Module, model: StoredModel, deterministic: bool) -> TorchAgent:
    agent = TorchAgent(network, deterministic=deterministic)
    settings = model.notes.get("settings")
    agent._no_win_chances = why_no_win_chances(settings, agent._runner.takes_hidden)
    return agent
