"""A run's loop, and what happens between updates: the schedule, the league and checkpoints."""

import contextlib
import itertools
import math
import time
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback
from stable_baselines3.common.utils import ConstantSchedule

from tenpennies_env.agents.network.storage import StoredModel
from tenpennies_env.agents.seating import Entrant
from tenpennies_env.core.rules.options import Options
from tenpennies_env.evaluation.matches import evaluate
from tenpennies_env.progress import printable, progress_bar
from tenpennies_env.stop_signals import stops_held_back
from tenpennies_env.training.compute.process_group import ProcessGroup
from tenpennies_env.training.league.opponents import League
from tenpennies_env.training.networks.architecture import Architecture
from tenpennies_env.training.networks.saving import DivergedError, layers_of
from tenpennies_env.training.ppo.learner import Learner
from tenpennies_env.training.ppo.optimizers import optimizer_arrays
from tenpennies_env.training.run_folders.checkpoint import Checkpoint, Progress
from tenpennies_env.training.run_folders.curve import add_point
from tenpennies_env.training.run_folders.folder import RunFolder
from tenpennies_env.training.run_folders.logs import record_at, write_reports
from tenpennies_env.training.settings import SHAPE_SETTINGS, Settings

_GAMES_PER_POINT = 400
# For the total that callbacks are told in a run of so many minutes, until its pace is known.
_USUAL_STEPS_A_MINUTE = 3_000_000
# Later in a run, the learning rate is too low to make anything of a new unit.
_REVIVE_UNTIL = 0.9


@dataclass
class Run:
    """The parts of a run that last from its first step to its last."""

    settings: Settings
    folder: RunFolder
    group: ProcessGroup
    architecture: Architecture
    league: League
    yardsticks: Sequence[Entrant]
    progress: Progress

    def stated_settings(self) -> dict[str, Any]:
        """For the run's files. A network of the user's has none of our widths."""
        return asdict(self.settings) | dict.fromkeys(
            () if self.architecture.shape else SHAPE_SETTINGS
        )


class Supervisor:
    def __init__(self, run: Run, learner: Learner, show_bar: bool) -> None:
        self._run, self._settings, self._progress = run, run.settings, run.progress
        self._learner, self._schedule = learner, learner.lr_schedule
        self._saved_steps, self._saved_at = run.progress.steps, time.monotonic()
        self._stopping = False
        self._bar = progress_bar(
            1.0,
            show_bar and run.group.is_leader,
            initial=run.progress.share_of(run.settings),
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

    def _stop(self) -> None:
        self._stopping = True

    def _loop(self, callbacks: list[BaseCallback]) -> None:
        learner, progress = self._learner, self._progress
        callback = learner.begin(self._total_steps(), callbacks)
        self._between_updates(progress.steps)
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
            # The first rollout may have compiled for longer than a short run lasts, so it is free.
            # The clock is the leader's, so that every process follows one schedule.
            if iteration > 1:
                progress.seconds += self._run.group.from_leader(time.monotonic() - began)
            before, progress.steps = progress.steps, learner.num_timesteps
            self._between_updates(before)
        if self._run.league.games_unreported and not progress.curve:
            self._record_results()
        self._save()
        callback.on_training_end()

    def _total_steps(self) -> int:
        settings, progress = self._settings, self._progress
        if settings.steps is not None:
            return settings.steps
        if progress.seconds:
            return round(progress.steps / progress.share_of(settings))
        return progress.steps + math.ceil(_USUAL_STEPS_A_MINUTE * (settings.minutes or 0))

    def _share_left(self, steps: int) -> float:
        return 1 - replace(self._progress, steps=steps).share_of(self._settings)

    def _between_updates(self, steps_before: int) -> None:
        run, settings, progress = self._run, self._settings, self._progress

        def has_passed(interval: int | None) -> bool:
            return interval is not None and progress.steps // interval > steps_before // interval

        done = progress.share_of(settings)
        self._follow_schedule(done)
        if has_passed(settings.past_every):
            run.league.remember(self._weights(), progress.steps + run.group.rank)
        if has_passed(settings.revive_every) and done < _REVIVE_UNTIL:
            self._learner.revive_units()
        if run.league.games_unreported >= _GAMES_PER_POINT:
            self._record_results()
        self._bar.update(done - self._bar.n)
        if run.group.is_leader and has_passed(settings.snapshot_every):
            run.folder.save_snapshot(self._weights(), self._notes())
        if run.yardsticks and (has_passed(settings.eval_every) or done == 1):
            progress.evaluation_due = True
        is_milestone = progress.evaluation_due or has_passed(settings.snapshot_every)
        if progress.evaluation_due:
            self._evaluate()
        if done < 1 and (is_milestone or time.monotonic() - self._saved_at >= settings.save_every):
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
        progress, results = self._progress, self._run.league.take_results()
        add_point(progress.curve, {"steps": progress.steps, "seconds": progress.seconds, **results})
        self._learner.logger.record("games/mean_score", results["mean_score"])
        notes = [f"{progress.steps / 1e6:.1f}M steps"]
        for name, share in results["ahead_of"].items():
            self._learner.logger.record(f"games/ahead_of/{printable(name)}", share)
            notes.append(f"{share:.0%} vs {name!r}")
        self._bar.set_postfix_str(", ".join(notes), refresh=False)

    def _evaluate(self) -> None:
        """Play each match that these weights have not had yet."""
        run, progress = self._run, self._progress
        for options in self._settings._table_sizes() if run.group.is_leader else ():
            for opponent in run.yardsticks:
                if self._stopping:
                    return
                self._evaluate_against(opponent, options)
        progress.evaluation_due = False

    def _evaluate_against(self, opponent: Entrant, options: Options) -> None:
        settings, progress = self._settings, self._progress
        match = {
            "steps": progress.steps,
            "against": opponent.name,
            "players": options.players,
            "games": settings.eval_games + -settings.eval_games % options.players,
            "seed": settings.eval_seed,
        }
        if any(match.items() <= row.items() for row in progress.evaluations):
            return
        result = evaluate(
            self._run.architecture.agent(self._weights()),
            opponent,
            games=settings.eval_games,
            seed=settings.eval_seed,
            workers=1,
            **asdict(options),
        )
        figures = {
            "seconds": round(progress.seconds, 3),
            "win_rate": result.win_rate,
            "win_rate_ci_low": result.win_rate_ci[0],
            "win_rate_ci_high": result.win_rate_ci[1],
            "mean_score": result.mean_score,
            "score_margin": result.score_margin,
        }
        progress.evaluations.append(match | figures)
        for name in ("win_rate", "score_margin"):
            tag = f"evaluation/{printable(opponent.name)}/{options.players}_seats/{name}"
            record_at(self._learner.logger, progress.steps, tag, figures[name])

    def _weights(self) -> StoredModel:
        return self._run.architecture.stored(self._learner.policy.network)

    def _notes(self) -> dict[str, object]:
        return {"steps": self._progress.steps, "settings": self._run.stated_settings()}

    def _save(self) -> None:
        run, self._saved_at = self._run, time.monotonic()
        if run.group.is_leader:
            optimizer, league = optimizer_arrays(self._learner.policy.optimizer), run.league
            layers = layers_of(self._learner.policy.network)
            state = Checkpoint(
                self._weights(), optimizer, league.past, league.past_beaten, run.progress, layers
            )
            run.folder.save(state, self._notes())
            self._saved_steps = run.progress.steps
            write_reports(run.folder, run.progress)
