"""Evaluations and snapshots during a run."""

import csv
import re
import shutil
import signal
from pathlib import Path

import pytest
from matplotlib.image import imread
from networks import Hooks
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.training import Settings, train

SMALL = {"tables": 16, "rollout": 512, "batch": 128, "rounds": (2,), "reshuffles": 0}
WATCHED = {**SMALL, "eval_every": 1024, "eval_games": 10, "snapshot_every": 1024}


def rows_of(run):
    return list(csv.DictReader(Path(run, "evaluations.csv").read_text().splitlines()))


@pytest.mark.draws_curve
def test_a_run_evaluates_its_snapshots_without_changing_what_it_learns():
    watched = Settings(**WATCHED, steps=2560, players=(2, 3), eval_against=["random", "expert"])
    plain = train(
        Settings(**SMALL, steps=2560, players=(2, 3)), "plain"
    ).policy.parameters_to_vector()
    assert (train(watched, "run").policy.parameters_to_vector() == plain).all()
    rows = rows_of("run")
    assert [int(row["steps"]) for row in rows] == [1024] * 4 + [2048] * 4 + [2560] * 4
    first, _ = sorted(Path("run/snapshots").iterdir())
    again = tp.evaluate(first, "expert", players=3, games=10, seed=900, rounds=(2,), reshuffles=0)
    assert (rows[3]["against"], float(rows[3]["score_margin"])) == ("expert", again.score_margin)
    # The evaluations get a panel of their own.
    assert imread("run/curve.png").shape[1] > imread("plain/curve.png").shape[1]


class Killer(BaseCallback):
    """Keeps the files of an early checkpoint, as a kill before the next would leave them."""

    def _on_step(self):
        if 1100 < self.num_timesteps < 1500 and not Path("early").exists():
            shutil.copytree("run", "early", ignore=shutil.ignore_patterns("tensorboard", ".lock"))
        return True


def test_nothing_is_lost_or_doubled_when_a_run_resumes():
    train(Settings(**WATCHED, steps=3072), "run", callback=Killer())
    shutil.copytree("early", "run", dirs_exist_ok=True)
    for steps in (3072, 3072, 4096):
        train(Settings(**WATCHED, steps=steps), "run", resume=True)
    steps = [1024, 2048, 3072, 4096]
    assert [int(row["steps"]) for row in rows_of("run")] == steps
    assert [int(path.stem) for path in sorted(Path("run/snapshots").iterdir())] == steps
    events = EventAccumulator("run/tensorboard").Reload()
    assert [event.step for event in events.Scalars("evaluation/greedy/2_seats/win_rate")] == steps


def test_an_evaluation_that_ctrl_c_cut_short_is_made_on_resuming():
    class Interrupting:
        presses = 1

        def act(self, obs):
            for _ in range(Interrupting.presses):
                Interrupting.presses = 0
                signal.raise_signal(signal.SIGINT)
            return int(obs["action_mask"].argmax())

    settings = Settings(**WATCHED, steps=2048, eval_against=["slow", "greedy"])
    how = {"load_opponent": lambda name: Interrupting if name == "slow" else name}
    with pytest.raises(KeyboardInterrupt):
        train(settings, "run", **how)
    train(settings, "run", resume=True, **how)
    assert [int(row["steps"]) for row in rows_of("run")] == [1024, 1024, 2048, 2048]


def test_it_is_evaluated_at_other_table_sizes_and_without_an_interval_at_its_end(capsys):
    train(Settings(**SMALL, steps=1024, eval_players=[4, 3], eval_games=4), "run", games=2)
    assert re.findall(r"Against greedy at (.)", capsys.readouterr().out) == ["2", "3", "4"]
    assert [(row["steps"], row["players"]) for row in rows_of("run")] == [
        ("1024", "3"),
        ("1024", "4"),
    ]
    with pytest.raises(ValueError, match="too few for 8 players"):
        train(Settings(**SMALL, decks=1, eval_players=8), "other")
    assert not Path("other").exists()


def test_a_tracker_gets_each_evaluation_once_and_at_its_own_step():
    written, found = [], []

    class Tracker(KVWriter):
        def write(self, figures, _, step=0):
            written.extend(step for tag in figures if tag.endswith("win_rate"))

        def close(self):
            pass

    watch = Hooks(
        training_start=lambda model: model.logger.output_formats.append(Tracker()),
        rollout_end=lambda model: found.extend(model.logger.name_to_value),
    )
    train(Settings(**WATCHED, steps=2048), "run", callback=watch)
    assert written == [1024, 2048]
    assert found.count("evaluation/greedy/2_seats/win_rate") == 1


def test_a_resumed_run_takes_other_evaluations_or_none():
    train(Settings(**WATCHED, steps=512), "run")
    resume = ["train", "--resume", "--games=0", "--out=run"]
    assert main([*resume, "--eval-against", "greedy", "random"]) == 0
    assert main([*resume, "--eval-every=none", "--steps=1024"]) == 0
    assert [row["against"] for row in rows_of("run")] == ["greedy", "random"]
