"""MaskablePPO, with a faster rollout and update for a league's tables of several learning seats."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer, MaskableRolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import FloatSchedule, explained_variance
from stable_baselines3.common.vec_env.base_vec_env import VecEnv
from torch import Tensor

from tenpennies_env.agents.network.choices import UNAVAILABLE
from tenpennies_env.agents.torch_networks.building import load_weights, weights_of
from tenpennies_env.agents.torch_networks.runner import NetworkRunner, unwrapped
from tenpennies_env.core.rules.state import Integers
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.training.compute.hardware import autocast
from tenpennies_env.training.compute.process_group import ProcessGroup
from tenpennies_env.training.networks.plasticity import revive
from tenpennies_env.training.networks.rank_network import RankNetwork
from tenpennies_env.training.networks.saving import DivergedError
from tenpennies_env.training.ppo.extra_loss import MEASURES, Minibatch, extra_losses
from tenpennies_env.training.ppo.policy import RankPolicy, entropy_of, masked_log_chances
from tenpennies_env.training.ppo.rollout_buffer import Trajectories
from tenpennies_env.training.ppo.rollouts import SIZE_STEP, Collector
from tenpennies_env.training.vec_env import ArenaVecEnv

# While the critic warms up, the weight of keeping the policy where it was.
_HOLD = 10.0
_ROWS_TO_JUDGE_UNITS = 8192


class LazyBuffer(MaskableRolloutBuffer):
    """The stock buffer, which takes no memory until a stock rollout begins by resetting it."""

    def reset(self) -> None:
        if hasattr(self, "_is_made"):
            super().reset()
        self._is_made = True


class LazyDictBuffer(LazyBuffer, MaskableDictRolloutBuffer):  # type: ignore[misc]
    """The same, for observations with a history."""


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
        self._group.leave(self.policy)
        self._group, self._custom_logger = ProcessGroup(), False
        self.imitation, self.reference_policy = 0.0, None
        tables = cast(VecEnv, self.env).num_envs
        self.n_steps, self.n_envs = self.n_steps * self.n_envs // tables, tables
        if self.collector:
            self.collector.teacher = None

    def _excluded_save_params(self) -> list[str]:
        ours = ["collector", "_own_env", "_group", "_trajectories", "_usable", "reference_policy"]
        return [*super()._excluded_save_params(), *ours]

    def collect_rollouts(self, env: Any, callback: BaseCallback, *more: Any, **named: Any) -> bool:
        """Play until the buffer is full. False if a callback has asked to stop."""
        if self.collector is None or env is not self._own_env:
            self._trajectories = None
            return super().collect_rollouts(env, callback, *more, **named)
        if not named.get("use_masking", more[2] if len(more) > 2 else True):
            raise BadValueError("use_masking=False would play illegal moves at these tables")
        arena, first_step = self.collector.arena, self.num_timesteps
        callback.on_rollout_start()
        self._group.follow_leader(self)
        self.policy.set_training_mode(False)
        # A worker has only its share of the `n_envs` tables.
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
                self.collector.step(buffer)
            self.num_timesteps = first_step + step * self.n_envs * self._group.replicas
            news = self.collector.news.take()
            ended = (news["infos"][table] for table in news["dones"].nonzero()[0])
            self._update_info_buffer(list(ended))
            callback.update_locals(news | {"n_steps": step - 1, "n_rollout_steps": self.n_steps})
            if not (go_on := callback.on_step()):
                break
        if self._group.anyone(not go_on):
            self.num_timesteps = first_step  # nothing is learned from half a rollout
            return False
        self._usable = buffer.finish(self.gamma, self.gae_lambda, self.value_lambda)
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        """PPO's update. Every process takes the same number of steps, on averaged gradients."""
        buffer, optimizer = self._trajectories, self.policy.optimizer
        if buffer is None or self.collector is None:
            return super().train()
        self._group.follow_leader(self)
        self.policy.set_training_mode(True)
        parameters = list(self.policy.parameters())
        self._update_learning_rate(optimizer)
        measures: defaultdict[str, list[Tensor]] = defaultdict(list)
        if self.balances_sizes:
            buffer.balance_sizes(self._usable)
        rows = buffer.largest_advantages(self._usable, self.learn_from)
        for batch in self._minibatches(rows, self.collector.random):
            optimizer.zero_grad()
            loss, measured = self._loss(self.collector, buffer, batch)
            for name, measure in measured.items():
                measures[name].append(measure.detach())
            if self.target_kl is not None and self._group.anyone(
                bool(measured["approx_kl"] > 1.5 * self.target_kl)
            ):
                break
            loss.backward()  # type: ignore[no-untyped-call]
            self._group.step(optimizer, parameters, self.max_grad_norm)
        self._group.average([each for each in self.policy.buffers() if each.is_floating_point()])
        means = {name: torch.stack(each).mean() for name, each in measures.items()}
        if not all(values.isfinite().all() for values in (*means.values(), *parameters)):
            raise DivergedError("the loss or a weight is NaN or infinite")
        for name, mean in means.items():
            self.logger.record(f"train/{name}", mean.item())
        values = buffer.decisions.values[self._usable]
        explained = explained_variance(values, values + buffer.value_errors[self._usable])
        self.logger.record("train/explained_variance", explained)
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")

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

    def _loss(
        self, collector: Collector, buffer: Trajectories, rows: Integers
    ) -> tuple[Tensor, dict[str, Tensor]]:
        def taken(*arrays: NDArray[Any]) -> list[Tensor]:
            return [torch.from_numpy(array.take(rows, 0)).to(self.device) for array in arrays]

        kept, progress = buffer.decisions, self._current_progress_remaining
        with autocast(self.device, collector.bf16):
            parts = [part.take(rows, 0) for part in buffer.inputs]
            found = collector.runner.run(parts, kept.hidden.take(rows, 0))
        logits, values = found[:2]
        choices, picks, old_log_chances = taken(kept.choices, kept.picks, kept.log_chances)
        advantages, old_values, scales = taken(buffer.advantages, kept.values, buffer.scales)
        log_chances = masked_log_chances(logits, choices)
        entropy = entropy_of(log_chances).mean()
        log_ratio = log_chances.gather(1, picks[:, None])[:, 0] - old_log_chances
        ratio = log_ratio.exp()

        if self.clip_range_vf is not None:
            limit = FloatSchedule(self.clip_range_vf)(progress)
            values = old_values + (values - old_values).clamp(-limit, limit)
        targets = old_values + taken(buffer.value_errors)[0]
        value_loss = torch.nn.functional.mse_loss(scales * values, scales * targets)
        advantages = scales * advantages
        if self.normalize_advantage:
            advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        clip = FloatSchedule(self.clip_range)(progress)
        clipped = ratio.clamp(1 - clip, 1 + clip)
        policy_loss = -torch.min(advantages * ratio, advantages * clipped).mean()
        loss = policy_loss + self.vf_coef * value_loss - self.ent_coef * entropy
        if self.reference_policy:
            loss = self.vf_coef * value_loss
        if self.imitation:
            taught = taken(kept.taught)[0]
            loss = loss + self.imitation * torch.nn.functional.nll_loss(log_chances, taught)
        elif self.reference_policy:
            with torch.no_grad(), autocast(self.device, collector.bf16):
                held = masked_log_chances(self.reference_policy(parts)[0], choices)
            loss = loss + _HOLD * (held.softmax(1) * (held - log_chances)).sum(1).mean()
        divergence = (ratio - 1 - log_ratio).mean()
        measures = dict(zip(MEASURES, (policy_loss, value_loss, entropy, divergence), strict=True))
        if not collector.keeps_hands:
            return loss, measures
        played = (choices != UNAVAILABLE, picks, advantages, targets, taken(kept.hands)[0].float())
        with autocast(self.device, collector.bf16):
            batch = Minibatch(found.inputs, found.logits, found.values, *played)
            extra = extra_losses(self.policy.network, found.third, batch)
        return sum(extra.values(), loss), measures | dict(extra)
