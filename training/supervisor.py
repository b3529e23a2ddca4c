"""What happens between updates: the schedule, the league, evaluations and checkpoints."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import ConstantSchedule

from tenpennies_env.agents.network.storage import StoredModel
from tenpennies_env.agents.seating import Entrant
from tenpennies_env.core.rules.options import Options
from tenpennies_env.evaluation.matches import evaluate
from tenpennies_env.evaluation.text_report import printable
from tenpennies_env.progress import progress_bar
from tenpennies_env.training.architecture import Architecture
from tenpennies_env.training.checkpoint import Checkpoint, Progress
from tenpennies_env.training.curve import add_point
from tenpennies_env.training.distributed import ProcessGroup
from tenpennies_env.training.league import League
from tenpennies_env.training.learner import Learner
from tenpennies_env.training.optimizers import optimizer_arrays
from tenpennies_env.training.run_folder import RunFolder
from tenpennies_env.training.run_logs import write_reports
from tenpennies_env.training.settings import Settings

_GAMES_PER_POINT = 400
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


class Supervisor(BaseCallback):
    """Acts before each rollout, when the weights and the optimiser are between updates."""

    model: Learner

    def __init__(self, run: Run, show_bar: bool) -> None:
        super().__init__()
        self._run, self._settings, self._progress = run, run.settings, run.progress
        self._show_bar = show_bar and run.group.is_leader
        self._rollouts = 0
        self._saved_steps = run.progress.steps
        self._stopping = False

    def stop(self) -> None:
        """End at the next step."""
        self._stopping = True

    def _on_training_start(self) -> None:
        self._clock = self._saved_at = time.monotonic()
        self._bar = progress_bar(
            1.0,
            self._show_bar,
            initial=self._progress.share_of(self._settings),
            smoothing=0,
            bar_format="Training {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
        )

    def _on_rollout_start(self) -> None:
        run, settings, progress = self._run, self._settings, self._progress
        # The first rollout may have compiled for longer than a short run lasts, so it is free.
        if self._rollouts > 1:
            # The leader's clock, so that every process follows one schedule.
            progress.seconds += run.group.from_leader(time.monotonic() - self._clock)
        self._rollouts += 1
        before, progress.steps = progress.steps, self.model.num_timesteps

        def has_passed(interval: int | None) -> bool:
            return interval is not None and progress.steps // interval > before // interval

        done = progress.share_of(settings)
        self._follow_schedule(done)
        if has_passed(settings.past_every):
            run.league.remember(self._weights(), progress.steps + run.group.rank)
        if has_passed(settings.revive_every) and done < _REVIVE_UNTIL:
            self.model.revive_units()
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
        # Evaluating is not training, so it uses none of the run's minutes.
        self._clock = time.monotonic()
        if done < 1 and (is_milestone or self._clock - self._saved_at >= settings.save_every):
            try:
                self.save()
            except PermissionError as error:
                warnings.warn(
                    f"this save failed, and the next will try again: {error}", stacklevel=1
                )

    def _follow_schedule(self, done: float) -> None:
        settings, model = self._settings, self.model
        model.lr_schedule = ConstantSchedule(settings.learning_rate * (1 - done))
        if settings.final_entropy is not None:
            model.ent_coef = settings.entropy * (1 - done) + settings.final_entropy * done
        if settings.final_reward is not None and model.collector:
            model.collector.win_weight = done
        if settings.teacher is not None and model.collector:
            fading = max(0.0, 1 - self._progress.steps / settings.teacher_steps) ** 2
            model.imitation = settings.teacher_weight * fading
            if not model.imitation:
                model.collector.teacher = None

    def _on_step(self) -> bool:
        return self._progress.share_of(self._settings) < 1 and not self._stopping

    def _on_training_end(self) -> None:
        if self._run.league.games_unreported and not self._progress.curve:
            self._record_results()
        self._bar.close()
        self.save()

    def save_after_failure(self) -> None:
        """Keep what has been learned since the last save. With nothing, the folder stays free."""
        if self._rollouts:
            self._bar.close()
        is_finite = all(weight.isfinite().all() for weight in self.model.policy.parameters())
        if is_finite and self._progress.steps > self._saved_steps:
            self.save()

    def _record_results(self) -> None:
        progress, results = self._progress, self._run.league.take_results()
        add_point(progress.curve, {"steps": progress.steps, "seconds": progress.seconds, **results})
        self.logger.record("games/mean_score", results["mean_score"])
        notes = [f"{progress.steps / 1e6:.1f}M steps"]
        for name, share in results["ahead_of"].items():
            self.logger.record(f"games/ahead_of/{printable(name)}", share)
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
            self.logger.record(tag, figures[name])
        self.logger.dump(progress.steps)

    def _weights(self) -> StoredModel:
        return self._run.architecture.stored(self.model.policy.network)

    def _notes(self) -> dict[str, object]:
        return {"steps": self._progress.steps, "settings": asdict(self._settings)}

    def save(self) -> None:
        run, self._saved_at = self._run, time.monotonic()
        if run.group.is_leader:
            optimizer, league = optimizer_arrays(self.model.policy.optimizer), run.league
            state = Checkpoint(
                self._weights(), optimizer, league.past, league.past_beaten, run.progress
            )
            run.folder.save(state, self._notes())
            self._saved_steps = run.progress.steps
            write_reports(run.folder, run.progress)
