"""MaskablePPO with its rollout and update rewritten for a table of several learning seats."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from torch import Tensor

from tenpennies_env.agents.faults import ask
from tenpennies_env.agents.network.choices import UNAVAILABLE, choices_of, sample_choices
from tenpennies_env.agents.network.features import Encoded, encode
from tenpennies_env.agents.protocol import Agent
from tenpennies_env.core.state import Bytes, Integers
from tenpennies_env.core.views import as_views
from tenpennies_env.envs.arena import LEARNER, Arena
from tenpennies_env.training.critic import HAND_FEATURES, critic_features
from tenpennies_env.training.policy import IMPOSSIBLE, RankPolicy
from tenpennies_env.training.team import Team
from tenpennies_env.training.trajectories import Decisions, Singles, Trajectories

# On a CPU, torch builds and keeps a bf16 kernel for each new batch size. Sizes come in steps.
_SIZE_STEP = 16


def _padded(rows: Bytes) -> Bytes:
    return np.concatenate([rows, np.zeros((-len(rows) % _SIZE_STEP, *rows.shape[1:]), rows.dtype)])


class Learner(MaskablePPO):
    """Steps its arena directly, so that no table waits while opponents move at another.

    A timestep is one decision of the learner with more than one choice, in any process.
    Call `take_seat` before `learn`.
    """

    policy: RankPolicy
    batch_size: int
    teacher: Agent
    # The weight of imitating the teacher, beside PPO's own loss.
    imitation = 0.0

    def take_seat(
        self, arena: Arena, team: Team, seed: int, *, critic_sees_hands: bool, bf16: bool
    ) -> None:
        self._arena, self._team = arena, team
        # With this set, `learn` leaves the tables as they are.
        self._last_obs = arena.now.observation.copy()
        self._random = np.random.default_rng(seed)
        self._critic_sees_hands, self._bf16 = critic_sees_hands, bf16
        self._trajectories = Trajectories(self._rollout_size, *arena.seating.shape)
        # The stock buffer would hold whole observations and masks, and is never filled.
        self.rollout_buffer = self._trajectories  # type: ignore[assignment]

    @property
    def _rollout_size(self) -> int:
        return self.n_steps * self.n_envs

    def _excluded_save_params(self) -> list[str]:
        return [
            *super()._excluded_save_params(),
            "_arena",
            "_team",
            "_trajectories",
            "_usable",
            "teacher",
        ]

    def _tensors(self, *arrays: NDArray[Any]) -> list[Tensor]:
        return [torch.from_numpy(array).to(self.device) for array in arrays]

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._bf16)

    def collect_rollouts(self, env: Any, callback: BaseCallback, *_: Any, **__: Any) -> bool:
        """Play until the buffer is full. False if a callback has asked to stop."""
        arena, buffer, first_step = self._arena, self._trajectories, self.num_timesteps
        buffer.reset()
        callback.on_rollout_start()
        go_on = True
        while go_on and buffer.count < self._rollout_size:
            actions = self._decide(np.flatnonzero(arena.to_act() == LEARNER))
            arena.step(actions)
            buffer.pay(arena.now.rewards, arena.now.done)
            collected = min(buffer.count, self._rollout_size)
            self.num_timesteps = first_step + collected * self._team.size
            step = {"actions": actions, "rewards": arena.now.rewards, "dones": arena.now.done}
            callback.update_locals(step | {"infos": []})
            go_on = callback.on_step()
        if self._team.anyone(not go_on):
            self.num_timesteps = first_step  # nothing is learned from half a rollout
            return False
        self._usable = buffer.finish(self.gamma, self.gae_lambda)
        callback.on_rollout_end()
        return True

    def _decide(self, tables: Integers) -> Integers:
        """Choose and record the learner's action at each of the given tables."""
        now = self._arena.now
        encoded = encode(now.observation, now.action_mask, tables)
        actions: Integers = encoded.choices.max(axis=1).astype(np.int64)
        # A forced move teaches nothing, so the network never sees it.
        free = np.count_nonzero(encoded.choices != UNAVAILABLE, axis=1) > 1
        if not free.any():
            return actions
        tables, encoded = tables[free], Encoded(*(part[free] for part in encoded))
        count = len(tables)
        hidden = critic_features(self._arena.games, self._arena.seating, tables)
        if not self._critic_sees_hands:
            hidden[:, :HAND_FEATURES] = 0
        logits, values = self._infer(encoded.ranks, encoded.table, hidden)
        picks, log_chances = np.empty(count, np.int64), np.empty(count, np.float32)
        sample_choices(logits, encoded.choices, self._random.random(count), picks, log_chances)
        taught = self._ask_teacher(tables) if self.imitation else picks
        decisions = Decisions(*encoded, hidden, picks, taught, log_chances, values)
        self._trajectories.add(tables, now.seat[tables], decisions)
        actions[free] = encoded.choices[np.arange(count), picks]
        return actions

    def _ask_teacher(self, tables: Integers) -> Integers:
        """The teacher's choices in the learner's own positions."""
        now, taught = self._arena.now, np.empty(len(tables), np.int64)
        actions = ask(self.teacher, "teacher", self._arena.games, now, tables)
        choices_of(as_views(now.observation[tables]), actions, taught)
        return taught

    def _infer(self, *features: Bytes) -> list[Singles]:
        count = len(features[0])
        with torch.no_grad(), self._autocast():
            outputs = self.policy.network(*self._tensors(*map(_padded, features)))
        return [output[:count].cpu().numpy() for output in outputs]

    def train(self) -> None:
        """PPO's update. Every process takes the same number of steps, on averaged gradients."""
        buffer, optimizer = self._trajectories, self.policy.optimizer
        parameters = list(self.policy.parameters())
        self._update_learning_rate(optimizer)
        measures = []
        for _ in range(self.n_epochs):
            for rows in self._minibatches():
                optimizer.zero_grad()
                loss, measured = self._loss(rows)
                loss.backward()  # type: ignore[no-untyped-call]
                self._team.average_gradients(parameters)
                torch.nn.utils.clip_grad_norm_(parameters, self.max_grad_norm, foreach=True)
                optimizer.step()
                measures.append(measured)
        means = torch.stack(measures).mean(0)
        if not all(values.isfinite().all() for values in (means, *parameters)):
            raise ValueError("training has diverged: lower learning_rate, or raise batch")
        self._n_updates += self.n_epochs
        names = ("policy_gradient_loss", "value_loss", "entropy", "approx_kl")
        for name, mean in zip(names, means.tolist(), strict=True):
            self.logger.record(f"train/{name}", mean)
        values = buffer.decisions.values[self._usable]
        explained = explained_variance(values, values + buffer.advantages[self._usable])
        self.logger.record("train/explained_variance", explained)

    def _minibatches(self) -> Integers:
        """Shuffled rows, with a few left out or repeated to give a size that recurs."""
        batches = max(1, self._rollout_size // self.batch_size)
        size = max(1, round(len(self._usable) / batches / _SIZE_STEP)) * _SIZE_STEP
        return np.resize(self._random.permutation(self._usable), (batches, size))

    def _loss(self, rows: Integers) -> tuple[Tensor, Tensor]:
        buffer = self._trajectories
        ranks, table, choices, hidden, picks, taught, old_log_chances, old_values, advantages = (
            self._tensors(*(kept.take(rows, 0) for kept in (*buffer.decisions, buffer.advantages)))
        )
        with self._autocast():
            logits, values = self.policy.network(ranks, table, hidden)
        # Adding the mask is several times as fast as masked_fill; unavailable choices are -1.
        log_chances = (logits - choices.clamp(max=0).float() * IMPOSSIBLE).log_softmax(1)
        entropy = -(log_chances.softmax(1) * log_chances).sum(1).mean()
        log_ratio = log_chances.gather(1, picks[:, None])[:, 0] - old_log_chances
        ratio = log_ratio.exp()

        value_loss = torch.nn.functional.mse_loss(values, old_values + advantages)
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        clip = self.clip_range(self._current_progress_remaining)  # type: ignore[operator]
        clipped = ratio.clamp(1 - clip, 1 + clip)
        policy_loss = -torch.min(advantages * ratio, advantages * clipped).mean()
        loss = policy_loss + self.vf_coef * value_loss - self.ent_coef * entropy
        if self.imitation:
            loss = loss + self.imitation * torch.nn.functional.nll_loss(log_chances, taught)
        divergence = (ratio - 1 - log_ratio).mean()
        return loss, torch.stack([policy_loss, value_loss, entropy, divergence]).detach()
