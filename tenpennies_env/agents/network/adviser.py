"""The `adviser`: one network for short games, and another for the rest."""

import copy
from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from tenpennies_env.agents.by_name.names import MOST_ROUNDS_OF_A_SHORT_GAME, Shipped
from tenpennies_env.agents.network.agent import NetworkAgent, PolicyAgent
from tenpennies_env.agents.network.choices import CHOICES, Choices, Logits
from tenpennies_env.agents.network.model import Model
from tenpennies_env.agents.network.storage import read_model
from tenpennies_env.core.observation.layout import OBS, Observation
from tenpennies_env.core.observation.logs import Histories
from tenpennies_env.core.rules.contracts import ROUNDS
from tenpennies_env.core.rules.state import Bytes, Integers

_FILES = ("adviser", "adviser-long")
_ROUNDS_AT = OBS.fields["plays_round"][1]  # type: ignore[index]
_ROUNDS = slice(_ROUNDS_AT, _ROUNDS_AT + ROUNDS)


class Adviser(PolicyAgent):
    """The game's options decide which network plays, so one of them plays all of a game."""

    name = "adviser"
    play_may_change = True
    _no_win_chances = None

    def __init__(self, deterministic: bool) -> None:
        models = (cast(Model, read_model(Shipped(name).path)) for name in _FILES)
        self._networks = [NetworkAgent(model, None, deterministic) for model in models]
        super().__init__(None, deterministic)

    def reset(self, seed: int | None = None) -> None:
        """Seed the agent's own random choices."""
        for network in self._networks:
            network.reset(seed)

    def __copy__(self) -> "Adviser":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _networks=[copy.copy(each) for each in self._networks])
        return twin

    def _what_decides(self) -> list[Any]:
        weights = [part for network in self._networks for part in network._what_decides()]
        return [MOST_ROUNDS_OF_A_SHORT_GAME, *weights]

    def _network_for(self, observation: Any) -> NetworkAgent:
        is_long = np.count_nonzero(observation[_ROUNDS]) > MOST_ROUNDS_OF_A_SHORT_GAME
        return self._networks[int(is_long)]

    def _act(self, obs: Observation) -> int:
        try:
            network = self._network_for(obs["observation"])
        except (LookupError, TypeError):
            return super()._act(obs)  # which explains what is wrong
        return network._act(obs)

    def _shares(self, observations: Bytes) -> Iterator[tuple[NetworkAgent, Any]]:
        """Each network that is needed, with an index of its rows."""
        rounds = observations[:, _ROUNDS].sum(axis=1)
        is_short = rounds <= MOST_ROUNDS_OF_A_SHORT_GAME
        for network, rows in zip(self._networks, (is_short, ~is_short), strict=True):
            if count := np.count_nonzero(rows):
                yield network, slice(None) if count == len(rows) else rows

    def _run(
        self, observations: Bytes, masks: Bytes, *histories: Histories, hidden: Bytes | None = None
    ) -> tuple[Logits, Choices, Logits]:
        shares = [*self._shares(observations)]
        if len(shares) == 1:
            return shares[0][0]._run(observations, masks, hidden=hidden)
        shape = len(masks), CHOICES
        logits, choices = np.empty(shape, np.float32), np.empty(shape, np.int16)
        values = np.empty(len(masks), np.float32)
        for network, rows in shares:
            logits[rows], choices[rows], values[rows] = network._run(
                observations[rows], masks[rows], hidden=None if hidden is None else hidden[rows]
            )
        return logits, choices, values

    def _choose(self, observations: Bytes, masks: Bytes, *histories: Histories) -> Integers:
        if len(masks) == 1:  # as most calls are, for which NumPy's masks would double the time
            return self._network_for(observations[0])._choose(observations, masks)
        actions = np.empty(len(masks), np.int64)
        for network, rows in self._shares(observations):
            actions[rows] = network._choose(observations[rows], masks[rows])
        return actions
