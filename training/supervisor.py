"""A run's loop, and what happens between updates: the schedule, the league and checkpoints."""

import contextlib
import itertools
import tempfile
import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback
from stable_baselines3.common.utils import ConstantSchedule

from tenpennies_env.agents.network.storage import StoredModel, write_model
from tenpennies_env.exceptions import BadValueError, RefusalError
from tenpennies_env.progress import printable
from tenpennies_env.stop_signals import stops_held_back
from tenpennies_env.training.compute.process_group import ProcessGroup
from tenpennies_env.training.display import Display
from tenpennies_env.training.evaluating import play_due_matches
from tenpennies_env.training.league.opponents import League, LeagueVecEnv
from tenpennies_env.training.networks.saving import DivergedError, UnloadableError, attach_notes
from tenpennies_env.training.plan import Plan
from tenpennies_env.training.ppo.learner import Learner
from tenpennies_env.training.ppo.optimizers import optimizer_arrays
from tenpennies_env.training.run_folders.checkpoint import Checkpoint
from tenpennies_env.training.run_folders.folder import RunFolder
from tenpennies_env.training.run_folders.logs import forget_published, publish, write_reports
from tenpennies_env.training.settings import is_evaluated, planned_steps

_GAMES_PER_POINT = 400
# Later in a run, the learning rate is too low to make anything of a new unit.
_REVIVE_UNTIL = 0.9
# A virus scanner or a network disk may be in the way of one or two in a row.
_MOST_FAILED_SAVES = 3


class Supervisor:
    """Every process has one. Only the leader's evaluates, saves and shows anything."""

    def __init__(
        self, plan: Plan, learner: Learner, league: League, group: ProcessGroup, display: Display
    ) -> None:
        self._plan, self._settings, self._progress = plan, plan.settings, plan.start.progress
        self._learner, self._league, self._group, self._display = learner, league, group, display
        self._tables = cast(LeagueVecEnv, learner.env)
        self._schedule, self._is_signalled = learner.lr_schedule, False
        self._saved_steps, self._saved_at = self._progress.steps, time.monotonic()
        self._failed_saves, self._note = 0, ""

    def train(self, callbacks: Sequence[BaseCallback]) -> None:
        """Until the budget is spent, a callback says so, or a signal comes."""
        with stops_held_back(self._hear_signal):
            try:
                self._loop([ConvertCallback(lambda *_: not self._is_stopping()), *callbacks])
            except DivergedError as error:
                raise DivergedError(
                    f"training has diverged: {error}. Lower learning_rate, or raise batch. The "
                    "last checkpoint is from before that."
                ) from None
            except UnloadableError as error:
                raise self._kept_apart(error) from None
            except Exception:
                # Don't save before the first update, so that the folder can be used again.
                if self._progress.steps > self._saved_steps:
                    with contextlib.suppress(RefusalError):
                        self._save()
                raise
            finally:
                self._learner.leave_run()

    def _hear_signal(self) -> None:
        self._is_signalled = True

    def _is_stopping(self) -> bool:
        return self._is_signalled or self._display.asks_to_stop()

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
            with_rollout = replace(progress, steps=learner.num_timesteps)
            learner._current_progress_remaining = 1 - with_rollout.share_of(self._settings)
            forget_published(learner.logger)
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
        forget_published(learner.logger)
        learner.logger.dump(learner.num_timesteps)  # the last update's losses

    def _total_steps(self) -> int:
        settings, progress = self._settings, self._progress
        if settings.steps is not None:
            return settings.steps
        if progress.seconds:
            return round(progress.steps / progress.share_of(settings))
        return progress.steps + planned_steps(vars(settings))

    def _between_updates(self, steps_before: int, is_save_due: bool) -> None:
        settings, progress, league = self._settings, self._progress, self._league

        def has_passed(interval: int | None) -> bool:
            return interval is not None and progress.steps // interval > steps_before // interval

        done = progress.share_of(settings)
        self._follow_schedule(done)
        if has_passed(settings.past_every) and league.meets_its_past:
            league.remember(self._weights(), progress.steps + self._group.rank)
        league.dismiss(self._tables.seating)
        if has_passed(settings.revive_every) and done < _REVIVE_UNTIL:
            self._learner.revive_units()
        if league.games_unreported >= _GAMES_PER_POINT:
            self._record_results()
        if self._group.is_leader:
            self._display.show(done, self._note)
        if is_evaluated(settings) and (has_passed(settings.eval_every) or done == 1):
            progress.evaluation_due = True
        if progress.evaluation_due:
            is_save_due = True
            self._evaluate()
        if has_passed(settings.snapshot_every):
            self._save(with_snapshot=True)
        # Until a continued run has learned something, its folder stays free.
        elif done < 1 and is_save_due and (progress.steps or not settings.init):
            self._save(may_fail=True)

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
                model.collector.dismiss_teacher()

    def _record_results(self) -> None:
        progress, results = self._progress, self._league.take_results()
        progress.add_point({"steps": progress.steps, "seconds": progress.seconds, **results})
        figures = {"games/mean_score": results["mean_score"]}
        notes = [f"{progress.steps / 1e6:.1f}M steps"]
        for name, share in results["ahead_of"].items():
            figures[f"games/ahead_of/{printable(name)}"] = share
            notes.append(f"{share:.0%} vs {name!r}")
        publish(self._learner.logger, progress.steps, figures)
        self._note = ", ".join(notes)

    def _evaluate(self) -> None:
        progress, figures = self._progress, {}
        for row in play_due_matches(self._plan, self._weights()) if self._group.is_leader else ():
            progress.evaluations.append(row)
            table = f"{row['players']}_seats {row.get('options', '')}".strip()
            for name in ("win_rate", "score_margin"):
                figures[f"evaluation/{printable(row['against'])}/{table}/{name}"] = row[name]
            if self._is_stopping():
                break
        if figures:
            publish(self._learner.logger, progress.steps, figures)
        # The leader's, as the others must agree on when to save.
        progress.evaluation_due = self._group.from_leader(self._is_stopping())

    def _weights(self) -> StoredModel:
        return self._plan.architecture.stored(self._learner.policy.network)

    def _save(self, may_fail: bool = False, with_snapshot: bool = False) -> None:
        self._saved_at = time.monotonic()
        if not self._group.is_leader:
            return
        plan, checkpoint = self._plan, self._checkpoint()
        try:
            plan.folder.require_own(plan.run)
            plan.folder.note(plan.run, plan.copies)
            plan.folder.save(checkpoint, with_snapshot)
        except (OSError, RefusalError) as error:
            self._failed_saves += 1
            if may_fail and isinstance(error, OSError) and self._failed_saves < _MOST_FAILED_SAVES:
                warnings.warn(f"a save failed, and will be tried again: {error}", stacklevel=1)
                return
            self._saved_steps = self._progress.steps  # so that it is not tried once more
            rescue = _saved_elsewhere(plan, checkpoint)
            raise OSError(
                f"the run can no longer save in {plan.folder}: {error}. {rescue}"
            ) from None
        self._failed_saves, self._saved_steps = 0, self._progress.steps
        write_reports(plan.folder, self._progress)

    def _checkpoint(self) -> Checkpoint:
        progress, policy = self._progress, self._learner.policy
        is_finished = progress.share_of(self._settings) == 1
        notes = self._plan.run.notes_for_a_model(progress.steps, is_finished)
        attach_notes(policy.network, notes)
        return Checkpoint(
            replace(self._weights(), notes=notes),
            optimizer_arrays(policy.optimizer),
            self._league.past,
            self._league.past_beaten,
            progress,
            self._plan.architecture.layers,
        )

    def _kept_apart(self, error: UnloadableError) -> BadValueError:
        """Such weights must not replace a checkpoint that loads, and must not be lost either."""
        if not self._group.is_leader:
            return error
        path = self._plan.folder.path / "last_weights.safetensors"
        notes = self._plan.run.notes_for_a_model(self._progress.steps, is_finished=False)
        write_model(path, replace(error.model, notes=notes))
        return BadValueError(
            f"the run has stopped, as {error} Its weights are in {str(path)!r}, which loads with a "
            "network= that makes it as it is now."
        )


def _saved_elsewhere(plan: Plan, checkpoint: Checkpoint) -> str:
    """Returns what to tell the user."""
    try:
        spare = RunFolder(tempfile.mkdtemp(prefix="tenpennies-run-"))
        spare.save(checkpoint)
        spare.note(plan.run, plan.copies)
    except OSError:
        return "Nor can it in the temporary folder. Any earlier save can still be resumed."
    return f"Its weights are in {str(spare.model)!r}. Move that folder, and resume it."
