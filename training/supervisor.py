"""A run's loop, and what happens between updates: the schedule, the league and checkpoints."""

import contextlib
import itertools
import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback
from stable_baselines3.common.utils import ConstantSchedule

from tenpennies_env.agents.network.storage import StoredModel
from tenpennies_env.progress import printable, progress_bar
from tenpennies_env.stop_signals import stops_held_back
from tenpennies_env.training.compute.process_group import ProcessGroup
from tenpennies_env.training.league.opponents import League
from tenpennies_env.training.league.yardsticks import PeriodicEvaluation, tell_verdicts
from tenpennies_env.training.networks.saving import DivergedError, layers_of
from tenpennies_env.training.plan import Plan
from tenpennies_env.training.ppo.learner import Learner
from tenpennies_env.training.ppo.optimizers import optimizer_arrays
from tenpennies_env.training.run_folders.checkpoint import Checkpoint
from tenpennies_env.training.run_folders.curve import add_point
from tenpennies_env.training.run_folders.folder import RunFolder
from tenpennies_env.training.run_folders.logs import record_at, write_reports

_GAMES_PER_POINT = 400
# Later in a run, the learning rate is too low to make anything of a new unit.
_REVIVE_UNTIL = 0.9


class Home(NamedTuple):
    """What only the leader has."""

    folder: RunFolder
    yardsticks: PeriodicEvaluation
    show_bar: bool


class Supervisor:
    def __init__(
        self, plan: Plan, learner: Learner, league: League, group: ProcessGroup, home: Home | None
    ) -> None:
        self._plan, self._settings, self._progress = plan, plan.settings, plan.start.progress
        self._learner, self._league, self._group, self._home = learner, league, group, home
        self._schedule, self._stopping = learner.lr_schedule, False
        self._saved_steps, self._saved_at = self._progress.steps, time.monotonic()
        self._bar = progress_bar(
            1.0,
            home is not None and home.show_bar,
            initial=self._progress.share_of(plan.settings),
            smoothing=0,
            bar_format="Training {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
        )

    def train(self, callbacks: Sequence[BaseCallback]) -> None:
        """Until the budget is spent, a callback says so, or a signal comes."""
        with stops_held_back(self._stop), self._bar:
            try:
                self._loop([ConvertCallback(lambda *_: not self._stopping), *callbacks])
            except DivergedError as error:
                raise DivergedError(
                    f"training has diverged: {error}. Lower learning_rate, or raise batch. The "
                    "last checkpoint is from before that."
                ) from None
            except Exception:
                # With nothing learned, the folder stays free.
                if self._progress.steps > self._saved_steps:
                    with contextlib.suppress(DivergedError):
                        self._save()
                raise
            finally:
                self._learner.leave_run()
        if self._home:
            tell_verdicts(self._progress)

    def _stop(self) -> None:
        self._stopping = True

    def _loop(self, callbacks: list[BaseCallback]) -> None:
        learner, progress = self._learner, self._progress
        callback = learner.begin(self._total_steps(), callbacks)
        self._between_updates(progress.steps, is_save_due=self._settings.save_every == 0)
        for iteration in itertools.count(1):
            if progress.share_of(self._settings) == 1:
                break
            began, total = time.monotonic(), self._total_steps()
            learner._total_timesteps = total
            callback.update_locals({"total_timesteps": total, "iteration": iteration - 1})
            if not learner.collect_rollouts(learner.env, callback):
                break
            learner._current_progress_remaining = self._share_left(learner.num_timesteps)
            learner.dump_logs(iteration)
            learner.train()
            # The clock is the leader's, so that every process follows one schedule.
            now = time.monotonic()
            seconds, unsaved = self._group.from_leader((now - began, now - self._saved_at))
            # The first rollout may have compiled for longer than a short run lasts, so it is free.
            progress.seconds += seconds * (iteration > 1)
            before, progress.steps = progress.steps, learner.num_timesteps
            self._between_updates(before, is_save_due=unsaved >= self._settings.save_every)
        if self._league.games_unreported and not progress.curve:
            self._record_results()
        self._save()
        callback.on_training_end()
        learner.logger.dump(learner.num_timesteps)  # the last update's losses

    def _total_steps(self) -> int:
        settings, progress = self._settings, self._progress
        if settings.steps is not None:
            return settings.steps
        if progress.seconds:
            return round(progress.steps / progress.share_of(settings))
        return progress.steps + settings._planned_steps()

    def _share_left(self, steps: int) -> float:
        return 1 - replace(self._progress, steps=steps).share_of(self._settings)

    def _between_updates(self, steps_before: int, is_save_due: bool) -> None:
        home, settings, progress = self._home, self._settings, self._progress

        def has_passed(interval: int | None) -> bool:
            return interval is not None and progress.steps // interval > steps_before // interval

        done = progress.share_of(settings)
        self._follow_schedule(done)
        if has_passed(settings.past_every):
            self._league.remember(self._weights(), progress.steps + self._group.rank)
        if has_passed(settings.revive_every) and done < _REVIVE_UNTIL:
            self._learner.revive_units()
        if self._league.games_unreported >= _GAMES_PER_POINT:
            self._record_results()
        self._bar.update(done - self._bar.n)
        if home and has_passed(settings.snapshot_every):
            home.folder.save_snapshot(self._weights(), self._notes())
        if settings._is_evaluated() and (has_passed(settings.eval_every) or done == 1):
            progress.evaluation_due = True
        is_save_due |= progress.evaluation_due or has_passed(settings.snapshot_every)
        if progress.evaluation_due:
            self._evaluate()
        # Until a continued run has learned something, its folder stays free.
        if done < 1 and is_save_due and (progress.steps or not settings.init):
            try:
                self._save()
            except PermissionError as error:
                warnings.warn(
                    f"this save failed, and the next will try again: {error}", stacklevel=1
                )

    def _follow_schedule(self, done: float) -> None:
        settings, model = self._settings, self._learner
        model._current_progress_remaining = 1 - done
        if model.lr_schedule is self._schedule:  # or else a callback has set its own
            model.lr_schedule = self._schedule = ConstantSchedule(
                settings.learning_rate * (1 - done)
            )
        if self._progress.steps >= (settings.critic_warmup or 0):
            model.reference_policy = None
        if settings.final_entropy is not None:
            model.ent_coef = settings.entropy * (1 - done) + settings.final_entropy * done
        if settings.final_reward is not None and model.collector:
            model.collector.win_weight = done
        if settings.teacher is not None and model.collector:
            fading = max(0.0, 1 - self._progress.steps / settings.teacher_steps) ** 2
            model.imitation = settings.teacher_weight * fading
            if not model.imitation:
                model.collector.teacher = None

    def _record_results(self) -> None:
        progress, results = self._progress, self._league.take_results()
        add_point(progress.curve, {"steps": progress.steps, "seconds": progress.seconds, **results})
        self._learner.logger.record("games/mean_score", results["mean_score"])
        notes = [f"{progress.steps / 1e6:.1f}M steps"]
        for name, share in results["ahead_of"].items():
            self._learner.logger.record(f"games/ahead_of/{printable(name)}", share)
            notes.append(f"{share:.0%} vs {name!r}")
        self._bar.set_postfix_str(", ".join(notes), refresh=False)

    def _evaluate(self) -> None:
        progress = self._progress
        for row in self._home.yardsticks.play(self._weights(), progress) if self._home else ():
            progress.evaluations.append(row)
            table = f"{row['players']}_seats {row.get('options', '')}".strip()
            for name in ("win_rate", "score_margin"):
                tag = f"evaluation/{printable(row['against'])}/{table}/{name}"
                record_at(self._learner.logger, progress.steps, tag, row[name])
            if self._stopping:
                break
        # The leader's, as the others must agree on when to save.
        progress.evaluation_due = self._group.from_leader(self._stopping)

    def _weights(self) -> StoredModel:
        return self._plan.architecture.stored(self._learner.policy.network)

    def _notes(self) -> dict[str, object]:
        return {"steps": self._progress.steps, "settings": self._plan.stated_settings()}

    def _save(self) -> None:
        self._saved_at, policy, league = time.monotonic(), self._learner.policy, self._league
        if self._home:
            learned = (
                self._weights(),
                optimizer_arrays(policy.optimizer),
                league.past,
                league.past_beaten,
            )
            state = Checkpoint(*learned, self._progress, layers_of(policy.network))
            self._home.folder.save(state, self._notes())
            self._saved_steps = self._progress.steps
            write_reports(self._home.folder, self._progress)
