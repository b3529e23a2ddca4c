"""What happens between updates: the schedule, the league, progress and checkpoints."""

import time
from dataclasses import asdict

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import ConstantSchedule
from tqdm import tqdm

from tenpennies_env.files import write_atomically
from tenpennies_env.training.checkpoint import Checkpoint, Progress
from tenpennies_env.training.curve import add_point, curve_png
from tenpennies_env.training.folder import RunFolder
from tenpennies_env.training.league import League
from tenpennies_env.training.learner import Learner
from tenpennies_env.training.settings import Settings
from tenpennies_env.training.team import Team

_GAMES_PER_POINT = 400


class Supervisor(BaseCallback):
    """Acts before each rollout, when the weights and the optimiser are between updates.

    Attributes:
        interrupted: Set it to stop at the next step.
    """

    model: Learner

    def __init__(
        self,
        settings: Settings,
        league: League,
        folder: RunFolder,
        team: Team,
        progress: Progress,
        show_bar: bool,
    ) -> None:
        super().__init__()
        self._settings, self._league, self._folder, self._team = settings, league, folder, team
        self._progress = progress
        self._show_bar = show_bar and team.is_leader
        self._rollouts = 0
        self.interrupted = False

    def _on_training_start(self) -> None:
        self._clock = self._saved_at = time.monotonic()
        self._bar = tqdm(
            total=1.0,
            initial=self._progress.share_of(self._settings),
            disable=not self._show_bar,
            mininterval=1,
            smoothing=0,
            bar_format="Training {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
        )

    def _on_rollout_start(self) -> None:
        settings, progress, steps = self._settings, self._progress, self.model.num_timesteps
        now = time.monotonic()
        # The first rollout may have compiled for longer than a short run lasts, so it is free.
        if self._rollouts > 1:
            # The leader's clock, so that every process follows one schedule.
            progress.seconds += self._team.from_leader(now - self._clock)
        self._rollouts += 1
        self._clock = now
        if steps // settings.past_every > progress.steps // settings.past_every:
            self._league.remember(self.model.policy.network.to_model(), steps + self._team.rank)
        progress.steps = steps

        done = progress.share_of(settings)
        self.model.lr_schedule = ConstantSchedule(settings.learning_rate * (1 - done))
        if settings.final_entropy is not None:
            self.model.ent_coef = settings.entropy * (1 - done) + settings.final_entropy * done
        if settings.teacher is not None:
            fading = max(0.0, 1 - steps / settings.teacher_steps) ** 2
            self.model.imitation = settings.teacher_weight * fading
        if self._league.games_unreported >= _GAMES_PER_POINT:
            self._record_results()
        self._bar.update(done - self._bar.n)
        if now - self._saved_at >= settings.save_every:
            self.save()

    def _on_step(self) -> bool:
        return self._progress.share_of(self._settings) < 1 and not self.interrupted

    def _on_training_end(self) -> None:
        if self._league.games_unreported and not self._progress.curve:
            self._record_results()
        self._bar.close()
        # Whoever calls `learn` on the finished model expects it to learn.
        self.model.lr_schedule = ConstantSchedule(self._settings.learning_rate)
        self.save()

    def _record_results(self) -> None:
        progress, results = self._progress, self._league.take_results()
        add_point(progress.curve, {"steps": progress.steps, "seconds": progress.seconds, **results})
        self.logger.record("games/mean_score", results["mean_score"])
        notes = [f"{progress.steps / 1e6:.1f}M steps"]
        for name, share in results["ahead_of"].items():
            self.logger.record(f"games/ahead_of/{name}", share)
            notes.append(f"{share:.0%} vs {name!r}")
        self._bar.set_postfix_str(", ".join(notes), refresh=False)

    def save(self) -> None:
        self._saved_at = time.monotonic()
        if not self._team.is_leader:
            return
        policy, league, progress = self.model.policy, self._league, self._progress
        checkpoint = Checkpoint(
            policy.network.to_model(),
            policy.optimizer_arrays(),
            league.past,
            league.past_beaten,
            progress,
        )
        self._folder.save(checkpoint, {"steps": progress.steps, "settings": asdict(self._settings)})
        write_atomically(self._folder.curve, curve_png(progress.curve))
