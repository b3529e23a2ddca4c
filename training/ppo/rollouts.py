"""Playing the learner's seats at an arena's tables, and recording its decisions."""

from typing import cast

import numpy as np
import torch

from tenpennies_env.agents.network.choices import UNAVAILABLE, sample_choices
from tenpennies_env.agents.network.deciding import Decided, Deciding
from tenpennies_env.agents.network.model import Model
from tenpennies_env.agents.network.packing import Packed, pack
from tenpennies_env.agents.seats.driver import Driver
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.agents.torch_networks.building import weights_of
from tenpennies_env.agents.torch_networks.runner import NetworkRunner, unwrapped
from tenpennies_env.core.rules.cards import CARDS
from tenpennies_env.core.rules.scoring import win_reward
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.threads import Workers
from tenpennies_env.envs.arena import EMPTY, LEARNER, Arena
from tenpennies_env.training.compute.hardware import autocast
from tenpennies_env.training.league.opponents import League
from tenpennies_env.training.networks.rank_network import RankNetwork
from tenpennies_env.training.networks.saving import is_unmodified
from tenpennies_env.training.ppo.callback_view import CallbackLocals
from tenpennies_env.training.ppo.critic_inputs import critic_features
from tenpennies_env.training.ppo.extra_loss import has_extra_loss, true_hands
from tenpennies_env.training.ppo.reward_shaping import ShapeReward, Step, shaped_rewards
from tenpennies_env.training.ppo.rollout_buffer import Experience, Trajectories

# On a CPU, torch builds and keeps a bf16 kernel for each new batch size. Sizes come in steps.
SIZE_STEP = 16
_NO_HANDS = np.empty((0, CARDS), np.int8)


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

    def leave(self) -> None:
        self._driver.leave()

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
        self,
        arena: Arena,
        runner: NetworkRunner,
        seed: int,
        *,
        critic_sees_hands: bool,
        bf16: bool,
        workers: int,
        shape_reward: ShapeReward | None,
    ) -> None:
        self.arena, self.runner, self.bf16 = arena, runner, bf16
        self.random, self.locals = np.random.default_rng(seed), CallbackLocals(*arena.seating.shape)
        self.keeps_hands = has_extra_loss(runner.network)
        self._critic_sees_hands, self._shape_reward = critic_sees_hands, shape_reward
        self._threads, self._workers = workers, Workers(workers)

    @property
    def has_twin(self) -> bool:
        return self._twin is not None

    def dismiss_teacher(self) -> None:
        if self.teacher:
            self.teacher.leave()
        self.teacher = None

    def take_weights(self) -> None:
        """On a CPU, the package's network plays through its compiled twin, at twice the speed."""
        network, self._twin = cast(RankNetwork, unwrapped(self.runner.network)), None
        if is_unmodified(network) and self.runner.device.type == "cpu":
            self._twin = pack(Model(network.shape, weights_of(network)))

    def step(self, buffer: Trajectories, progress: float) -> None:
        """Play one decision at every table, whoever's it is."""
        arena = self.arena
        actions = self._decide(buffer)
        if self._shape_reward:
            played = arena.now.observation.copy(), arena.now.seat.copy(), actions.copy()
            rounds = arena.games["round"].copy()
        seating = arena.play(actions)
        paid = learned = self._rewards()
        if self._shape_reward:
            round_ended = (arena.games["round"] != rounds) | arena.now.done
            step = Step(*played, paid.copy(), round_ended, arena.now.done.copy(), progress)
            learned = shaped_rewards(self._shape_reward, step)
        buffer.pay(learned, arena.now.done)
        self.locals.note_step(arena.now, paid, learned, seating)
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

    def _decide(self, buffer: Trajectories) -> Integers:
        """An action for every table. The learner's decisions go into the buffer."""
        arena, now = self.arena, self.arena.now
        tables = (arena.to_act() == LEARNER).nonzero()[0]
        kinds = cast(League, arena.pool).kinds[arena.seating]
        hidden = critic_features(arena.games, kinds, tables, self._critic_sees_hands)
        uniforms = self.random.random(len(tables))
        if self._twin:
            twin = Deciding(self._twin, now.observation, now.action_mask, tables, uniforms, hidden)
            actions, taught = self._ask_agents_during(twin, tables)
            parts: tuple[Bytes, ...] = twin.ranks, twin.table
            decided = twin.decided
        else:
            actions, taught = self._ask_agents(tables)
            parts, decided = self._decide_in_torch(tables, uniforms, hidden)
        actions[tables] = decided.actions

        # A forced move teaches nothing, so it is not kept.
        free = decided.is_free.nonzero()[0]
        tables, picks = tables[free], decided.picks[free]
        decisions = Experience(
            choices=decided.choices.take(free, 0),
            hidden=hidden.take(free, 0),
            picks=picks,
            taught=picks if taught is None else taught[free],
            log_chances=decided.log_chances[free],
            values=decided.values[free],
            players=arena.games["players"][tables],
            hands=true_hands(arena.games, tables) if self.keeps_hands else _NO_HANDS,
        )
        seats = now.seat[tables]
        buffer.add(tables, seats, [part.take(free, 0) for part in parts], decisions)
        self.locals.note_decisions(tables, seats, actions[tables])
        return actions

    def _ask_agents(self, tables: Integers) -> tuple[Integers, Integers | None]:
        """The opponents' actions, and any teacher's choices at the learner's tables."""
        actions = self.arena.agents_actions()
        if self.teacher is None:
            return actions, None
        advice, observations = self.teacher.actions(tables), self.arena.now.observation
        return actions, self.runner.inputs.choices_behind(observations, tables, advice)

    def _ask_agents_during(
        self, twin: Deciding, tables: Integers
    ) -> tuple[Integers, Integers | None]:
        """The other threads begin on the learner's decisions. This one joins them afterwards."""
        answers = []

        def share(thread: int, _: int) -> None:
            if thread == 0:
                answers.append(self._ask_agents(tables))
            twin.work()

        self._workers.run(share, (), self._threads)
        return answers[0]

    def _decide_in_torch(
        self, tables: Integers, uniforms: Floats, hidden: Bytes
    ) -> tuple[tuple[Bytes, ...], Decided]:
        now, length, count = self.arena.now, self.runner.history, len(tables)
        histories = [self.arena.tables.histories(length, tables)] if length else []
        parts, choices = self.runner.encode(now.observation, now.action_mask, tables, *histories)
        is_free = (choices != UNAVAILABLE).sum(axis=1, dtype=np.int16) > 1
        logits, values = np.zeros(choices.shape, np.float32), np.empty(count, np.float32)
        if len(free := is_free.nonzero()[0]):
            rows = np.append(free, free[:1].repeat(-len(free) % SIZE_STEP))
            with torch.no_grad(), autocast(self.runner.device, self.bf16):
                outputs = self.runner([part.take(rows, 0) for part in parts], hidden.take(rows, 0))
            logits[free], values[free] = (each.cpu().numpy()[: len(free)] for each in outputs)
        picks, log_chances = np.empty(count, np.int64), np.empty(count, np.float32)
        sample_choices(logits, choices, uniforms, picks, log_chances)
        actions = choices[np.arange(count), picks].astype(np.int64)
        return parts, Decided(choices, logits, values, is_free, picks, log_chances, actions)
