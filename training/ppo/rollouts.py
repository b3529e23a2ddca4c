"""Playing the learner's seats at an arena's tables, and recording its decisions."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch

from tenpennies_env.agents.network.choices import UNAVAILABLE, Choices, sample_choices
from tenpennies_env.agents.network.features import Encoded
from tenpennies_env.agents.network.forward import forward
from tenpennies_env.agents.network.model import Model
from tenpennies_env.agents.network.packing import Packed, pack
from tenpennies_env.agents.seats.driver import Driver
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.agents.torch_networks.building import weights_of
from tenpennies_env.agents.torch_networks.runner import NetworkRunner, unwrapped
from tenpennies_env.core.rules.cards import CARDS
from tenpennies_env.core.rules.scoring import win_reward
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.envs.arena import EMPTY, LEARNER, Arena
from tenpennies_env.training.compute.hardware import autocast
from tenpennies_env.training.networks.rank_network import RankNetwork
from tenpennies_env.training.networks.saving import is_unmodified
from tenpennies_env.training.ppo.critic_inputs import HAND_FEATURES, critic_features
from tenpennies_env.training.ppo.extra_loss import has_extra_loss, true_hands
from tenpennies_env.training.ppo.rollout_buffer import Experience, Singles, Trajectories
from tenpennies_env.training.ppo.step_news import CallbackLocals

# On a CPU, torch builds and keeps a bf16 kernel for each new batch size. Sizes come in steps.
SIZE_STEP = 16


class Teacher:
    """An agent that is asked what it would do in the learner's place."""

    def __init__(self, entrant: Entrant, arena: Arena, seed: int) -> None:
        self._arena, self._random = arena, np.random.default_rng(seed)
        self._driver = Driver(arena.tables, {0: entrant})
        self._driver.reset_entrants({0: seed})
        self._sit_down(np.arange(len(arena.games)))

    def follow(self) -> None:
        """Hear of the arena's last step."""
        self._driver.note(self._arena.played)
        self._sit_down(self._arena.now.done.nonzero()[0])

    def _sit_down(self, tables: Integers) -> None:
        for table in tables.tolist() if self._driver.entrants[0].remembers else ():
            seating = np.where(self._arena.seating[table] == LEARNER, 0, EMPTY).tolist()
            self._driver.seat_entrants(table, seating, lambda: int(self._random.integers(2**31)))

    def actions(self, tables: Integers) -> Integers:
        asked = np.full(len(self._arena.games), EMPTY)
        asked[tables] = 0
        return self._driver.choose(self._arena.now, asked)[tables]


class Collector:
    """Steps an arena directly, so that no table waits while opponents move at another.

    Attributes:
        teacher: If there is one, its choices are recorded beside the learner's.
        win_weight: The share of the `win` reward in what is learned, beside the arena's own.
    """

    teacher: Teacher | None = None
    win_weight = 0.0
    _twin: Packed | None = None

    def __init__(
        self, arena: Arena, runner: NetworkRunner, seed: int, *, critic_sees_hands: bool, bf16: bool
    ) -> None:
        self.arena, self.runner, self.bf16 = arena, runner, bf16
        self.random, self.news = np.random.default_rng(seed), CallbackLocals(*arena.seating.shape)
        self._critic_sees_hands = critic_sees_hands
        self.keeps_hands = has_extra_loss(runner.network)

    def take_weights(self) -> None:
        """On a CPU, the package's network plays through its compiled twin, at twice the speed."""
        network, self._twin = cast(RankNetwork, unwrapped(self.runner.network)), None
        if is_unmodified(network) and self.runner.device.type == "cpu":
            self._twin = pack(Model(network.shape, weights_of(network)))

    def step(self, buffer: Trajectories) -> None:
        """Play one decision at every table, whoever's it is."""
        arena = self.arena
        seating = arena.step(self._decide((arena.to_act() == LEARNER).nonzero()[0], buffer))
        rewards = self._rewards()
        buffer.pay(rewards, arena.now.done)
        self.news.note_step(arena.now, rewards, seating)
        if self.teacher:
            self.teacher.follow()

    def _rewards(self) -> Floats:
        now = self.arena.now
        if not self.win_weight:
            return now.rewards
        rewards = (1 - self.win_weight) * now.rewards
        for table in now.done.nonzero()[0]:
            players = int(self.arena.games["players"][table])
            scores = now.final_scores[table, :players]
            shares = (scores == scores.min()) / (scores == scores.min()).sum()
            rewards[table, :players] += self.win_weight * win_reward(shares, players)
        return rewards

    def _decide(self, tables: Integers, buffer: Trajectories) -> Integers:
        now, inputs = self.arena.now, self.runner.inputs
        length = self.runner.history
        histories = [self.arena.tables.histories(length, tables)] if length else []
        parts, choices = self.runner.encode(now.observation, now.action_mask, tables, *histories)
        actions: Integers = choices.max(axis=1).astype(np.int64)
        # A forced move teaches nothing, so the network never sees it.
        free = (choices != UNAVAILABLE).sum(axis=1, dtype=np.int16) > 1
        if not free.any():
            return actions
        if not free.all():
            tables, choices, parts = (
                tables[free],
                choices[free],
                tuple(part[free] for part in parts),
            )
        count = len(tables)
        hidden = critic_features(self.arena.games, self.arena.seating, tables)
        if not self._critic_sees_hands:
            hidden[:, :HAND_FEATURES] = 0
        logits, values = self._infer(parts, choices, hidden)
        picks, log_chances = np.empty(count, np.int64), np.empty(count, np.float32)
        sample_choices(logits, choices, self.random.random(count), picks, log_chances)
        taught = picks
        if self.teacher:
            folded = inputs.choices_of(now.observation[tables], now.action_mask[tables])
            taught = folded[np.arange(count), self.teacher.actions(tables)].astype(np.int64)
        players = self.arena.games["players"][tables]
        hands = (
            true_hands(self.arena.games, tables)
            if self.keeps_hands
            else np.empty((0, CARDS), np.int8)
        )
        decisions = Experience(choices, hidden, picks, taught, log_chances, values, players, hands)
        buffer.add(tables, now.seat[tables], parts, decisions)
        actions[free] = choices[np.arange(count), picks]
        self.news.note_decisions(tables, now.seat[tables], actions[free])
        return actions

    def _infer(
        self, parts: tuple[Bytes, ...], choices: Choices, hidden: Bytes
    ) -> Sequence[Singles]:
        if self._twin:
            return forward(self._twin, Encoded(parts[0], parts[1], choices), hidden)
        count = len(hidden)
        with torch.no_grad(), autocast(self.runner.device, self.bf16):
            outputs = self.runner([_padded(part) for part in parts], _padded(hidden))
        return [np.ascontiguousarray(output[:count].cpu().numpy()) for output in outputs]


def _padded(rows: Bytes) -> Bytes:
    return np.concatenate([rows, rows[:1].repeat(-len(rows) % SIZE_STEP, axis=0)])
