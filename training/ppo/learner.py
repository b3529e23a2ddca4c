"""MaskablePPO, with a faster rollout and update for a league's tables of several learning seats."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import FloatSchedule, explained_variance
from stable_baselines3.common.vec_env.base_vec_env import VecEnv

from tenpennies_env.agents.torch_networks.building import load_weights, weights_of
from tenpennies_env.agents.torch_networks.runner import NetworkRunner, unwrapped
from tenpennies_env.core.rules.state import Integers
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.training.compute.process_group import ProcessGroup
from tenpennies_env.training.compute.threads import ONE_THREAD
from tenpennies_env.training.networks.plasticity import revive
from tenpennies_env.training.networks.rank_network import RankNetwork
from tenpennies_env.training.networks.saving import DivergedError

# Stored archives name the buffers as this module's.
from tenpennies_env.training.ppo.callback_view import LazyBuffer as LazyBuffer
from tenpennies_env.training.ppo.callback_view import LazyDictBuffer as LazyDictBuffer
from tenpennies_env.training.ppo.gradients import CompiledGradients, Gradients
from tenpennies_env.training.ppo.loss import Terms
from tenpennies_env.training.ppo.policy import RankPolicy
from tenpennies_env.training.ppo.rollout_buffer import Trajectories
from tenpennies_env.training.ppo.rollouts import SIZE_STEP, Collector
from tenpennies_env.training.ppo.soap import Soap
from tenpennies_env.training.vec_env import ArenaVecEnv

# While the critic warms up, the weight of keeping the policy where it was.
_HOLD = 10.0
_ROWS_TO_JUDGE_UNITS = 8192


class Learner(MaskablePPO):
    """On any environment but its run's own, and once it has been loaded, it is the stock algorithm.

    On its own, a timestep is one decision of the learner with more than one choice, in any process.

    Attributes:
        imitation: The weight of imitating the teacher, beside PPO's own loss.
        learn_from: The share of each rollout that is learned from.
        balances_sizes: Whether each table size has the same weight for each of its decisions.
        reference_policy: While the critic warms up, the network whose policy this one keeps.
        value_lambda: What the critic's targets have in place of `gae_lambda`.
    """

    policy: RankPolicy
    batch_size: int
    imitation = 0.0
    learn_from = 1.0
    balances_sizes = False
    value_lambda: float | None = None
    reference_policy: NetworkRunner | None = None
    collector: Collector | None = None
    _own_env: object = None
    _trajectories: Trajectories | None = None

    def take_seat(self, collector: Collector, group: ProcessGroup) -> None:
        self.collector, self._group, self._own_env = collector, group, self.env
        # With this set, `learn` leaves the tables as they are.
        self._last_obs = cast(ArenaVecEnv, self.env)._observed()

    def begin(self, total_timesteps: int, callbacks: list[BaseCallback]) -> BaseCallback:
        """What `learn` does before its loop, for a run that has a loop of its own."""
        left = total_timesteps - self.num_timesteps
        _, callback = self._setup_learn(left, callbacks, reset_num_timesteps=False)
        named = {"self": self, "total_timesteps": total_timesteps, "callback": callback}
        callback.on_training_start(named | {"reset_num_timesteps": False, "log_interval": 1}, {})
        return callback

    def leave_run(self) -> None:
        """Whoever calls `learn` on the finished model does so alone, with logs of their own."""
        self._setup_lr_schedule()
        self._group, self._custom_logger = ProcessGroup(), False
        self.imitation, self.reference_policy = 0.0, None
        tables = cast(VecEnv, self.env).num_envs
        self.n_steps, self.n_envs = self.n_steps * self.n_envs // tables, tables
        if self.collector:
            self.collector.dismiss_teacher()

    def _excluded_save_params(self) -> list[str]:
        ours = ["collector", "reference_policy", "_own_env", "_group"]
        return [*super()._excluded_save_params(), *ours, "_trajectories", "_usable"]

    def collect_rollouts(self, env: Any, callback: BaseCallback, *more: Any, **named: Any) -> bool:
        """Play until the buffer is full. False if a callback has asked to stop."""
        if self.collector is None or env is not self._own_env:
            self._trajectories = None
            return super().collect_rollouts(env, callback, *more, **named)
        if not named.get("use_masking", more[2] if len(more) > 2 else True):
            raise BadValueError("use_masking=False would play illegal moves at these tables")
        arena, first_step = self.collector.arena, self.num_timesteps
        callback.on_rollout_start()
        self.policy.set_training_mode(False)
        # Under `torchrun`, a process has only its share of the `n_envs` tables.
        size, buffer = self.n_steps * len(arena.games), self._trajectories
        if buffer is None or buffer.size != size:
            runner, keeps_hands = self.collector.runner, self.collector.keeps_hands
            buffer = self._trajectories = Trajectories(
                size, arena.seating.shape, runner.inputs, keeps_hands, runner.history
            )
        buffer.reset()
        self.collector.take_weights()
        go_on = True
        # As in the stock algorithm, callbacks hear of a step for each `n_envs` timesteps.
        for step in range(1, self.n_steps + 1):
            while buffer.count < step * len(arena.games):
                self.collector.step(buffer, 1 - self._current_progress_remaining)
            self.num_timesteps = first_step + step * self.n_envs
            self._update_info_buffer(self.collector.locals.ended_games())
            clock = {"n_steps": step - 1, "n_rollout_steps": self.n_steps}
            if not (go_on := self.collector.locals.tell(callback, **clock)):
                break
        if self._group.anyone(not go_on):
            self.num_timesteps = first_step  # nothing is learned from half a rollout
            return False
        self._usable = buffer.finish(self.gamma, self.gae_lambda, self.value_lambda)
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        """PPO's update. Every process takes the same number of steps, on averaged gradients."""
        buffer, collector = self._trajectories, self.collector
        if buffer is None or collector is None:
            return super().train()
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        if self.balances_sizes:
            buffer.balance_sizes(self._usable)
        terms = self._terms()
        gradients: Gradients
        if CompiledGradients.suit(collector, terms):
            gradients, threads = CompiledGradients(collector, buffer, terms), collector.threads
        else:
            gradients = Gradients(collector, buffer, terms, self.reference_policy)
            # A user's network may keep state or draw numbers, so only torch's own threads share it.
            threads = ONE_THREAD
        if isinstance(self.policy.optimizer, Soap):
            self.policy.optimizer._threads = threads
        with threads.dividing_torchs_threads():
            means = self._descend(gradients)
            weights = torch.cat([each.detach().flatten() for each in gradients.parameters])
            if not (np.isfinite([*means.values()]).all() and weights.isfinite().all()):
                raise DivergedError("the loss or a weight is NaN or infinite")
        for name, mean in means.items():
            self.logger.record(f"train/{name}", mean)
        values = buffer.decisions.values[self._usable]
        explained = explained_variance(values, values + buffer.value_errors[self._usable])
        self.logger.record("train/explained_variance", explained)
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")

    def _descend(self, gradients: Gradients) -> dict[str, float]:
        """A step of the optimiser for each minibatch. Returns the means of what is logged."""
        optimizer, buffer = self.policy.optimizer, gradients.buffer
        measures: defaultdict[str, list[float]] = defaultdict(list)
        rows = buffer.largest_advantages(self._usable, self.learn_from)
        for batch in self._minibatches(rows, gradients.collector.random):
            advantages = buffer.scaled_advantages(batch, self.normalize_advantage)
            measured = gradients.backpropagate(batch, advantages)
            for name, measure in measured.items():
                measures[name].append(measure)
            if self.target_kl is not None and self._group.anyone(
                measured["approx_kl"] > 1.5 * self.target_kl
            ):
                break
            self._group.average_gradients(gradients.parameters)
            gradients.clip(self.max_grad_norm)
            optimizer.step()
        self._group.average([each for each in self.policy.buffers() if each.is_floating_point()])
        return {name: sum(each) / len(each) for name, each in measures.items()}

    def revive_units(self) -> None:
        """Revive those that the last rollout shows to be dead. The leader decides for all."""
        buffer, network = self._trajectories, cast(RankNetwork, unwrapped(self.policy.network))
        if buffer is None or self.collector is None:
            return
        random = self.collector.random
        rows = random.permutation(buffer.count)[:_ROWS_TO_JUDGE_UNITS]
        parts, hidden = [part[rows] for part in buffer.inputs], buffer.decisions.hidden[rows]
        if self._group.is_leader:
            self.logger.record("train/dead_units", revive(network, parts, hidden, random))
        load_weights(network, self._group.from_leader(weights_of(network)))

    def _minibatches(self, rows: Integers, random: np.random.Generator) -> Iterator[Integers]:
        """Shuffled rows, with a few left out or repeated to give a size that recurs."""
        batches = max(1, int(self.n_steps * self.n_envs * self.learn_from) // self.batch_size)
        size = max(1, round(len(rows) / batches / SIZE_STEP)) * SIZE_STEP
        for _ in range(self.n_epochs):
            self._n_updates += 1
            yield from np.resize(random.permutation(rows), (batches, size))

    def _terms(self) -> Terms:
        """While the critic warms up, the policy follows only the teacher or the reference."""
        progress, is_held = self._current_progress_remaining, self.reference_policy is not None
        value_clip = np.inf if self.clip_range_vf is None else self.clip_range_vf
        weights = (
            not is_held,
            self.vf_coef,
            0 if is_held else self.ent_coef,
            self.imitation,
            _HOLD if is_held and not self.imitation else 0,
        )
        clips = (FloatSchedule(each)(progress) for each in (self.clip_range, value_clip))
        return Terms(*map(float, (*weights, *clips)))
