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
from tenpennies_env.core.rules.scoring import win_reward
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.envs.arena import EMPTY, LEARNER, Arena
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.training.compute.hardware import autocast
from tenpennies_env.training.compute.threads import Threads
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
        self.threads = Threads(workers)

    def has_stock_network(self) -> bool:
        """Whether it is the package's own as that is made, on a CPU."""
        return is_unmodified(self.runner.network) and self.runner.device.type == "cpu"

    def dismiss_teacher(self) -> None:
        if self.teacher:
            self.teacher.leave()
        self.teacher = None

    def take_weights(self) -> None:
        """The stock network plays through its compiled twin, at twice the speed."""
        if has_extra_loss(self.runner.network) != self.keeps_hands:
            raise BadValueError("a network must have its extra_loss from the start, and keep it")
        network, self._twin = cast(RankNetwork, unwrapped(self.runner.network)), None
        if self.has_stock_network():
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
        waiting = (arena.to_act() == LEARNER).nonzero()[0]
        # A forced move teaches nothing, so the network never sees it.
        forced = self.runner.inputs.forced_moves(now.observation, now.action_mask, waiting)
        tables = waiting[forced == UNAVAILABLE]
        seats, uniforms = now.seat[tables], self.random.random(len(tables))
        parts, kept = buffer.add(tables, seats)
        kinds = cast(League, arena.pool).kinds[arena.seating]
        kept.hidden[:] = critic_features(arena.games, kinds, tables, self._critic_sees_hands)
        if self._twin:
            into = Decided(
                parts[0], parts[1], kept.choices, kept.values, kept.picks, kept.log_chances
            )
            twin = Deciding(self._twin, *now[:2], tables, uniforms, kept.hidden, into)

            def share(thread: int) -> Integers | None:
                """The other threads begin with the network, and this one joins them later."""
                answers = self._ask_agents(tables, kept) if thread == 0 else None
                twin.work()
                return answers

            actions, chosen = cast(Integers, self.threads.each(share)[0]), twin.actions
        else:
            actions = self._ask_agents(tables, kept)
            chosen = self._decide_in_torch(tables, uniforms, parts, kept) if len(tables) else tables
        actions[waiting] = forced
        actions[tables] = chosen
        self.locals.note_decisions(tables, seats, chosen)
        return actions

    def _ask_agents(self, tables: Integers, kept: Experience) -> Integers:
        """The opponents' actions. It also fills in what is kept beside the learner's decisions."""
        arena, inputs = self.arena, self.runner.inputs
        kept.players[:] = arena.games["players"][tables]
        if self.keeps_hands:
            kept.hands[:] = true_hands(arena.games, tables)
        if self.teacher:
            advice = self.teacher.actions(tables)
            kept.taught[:] = inputs.choices_behind(arena.now.observation, tables, advice)
        return arena.agents_actions()

    def _decide_in_torch(
        self, tables: Integers, uniforms: Floats, parts: list[Bytes], kept: Experience
    ) -> Integers:
        now, length, count = self.arena.now, self.runner.history, len(tables)
        padded = np.resize(tables, count + -count % SIZE_STEP)
        histories = [self.arena.tables.histories(length, padded)] if length else []
        encoded, choices = self.runner.encode(now.observation, now.action_mask, padded, *histories)
        for part, new in zip(parts, encoded, strict=True):
            part[:] = new[:count]
        kept.choices[:] = choices[:count]
        hidden = np.resize(kept.hidden, (len(padded), kept.hidden.shape[1]))
        with torch.no_grad(), autocast(self.runner.device, self.bf16):
            outputs = self.runner(encoded, hidden)
        logits, kept.values[:] = (each[:count].cpu().contiguous().numpy() for each in outputs)
        sample_choices(logits, kept.choices, uniforms, kept.picks, kept.log_chances)
        return kept.choices[np.arange(count), kept.picks].astype(np.int64)
