"""Several methods in one figure, and which runs are taken for seeds of one."""

import json
import shutil
from functools import partial
from pathlib import Path

import pytest
from stable_baselines3.common.callbacks import BaseCallback

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.evaluation import scorecard
from tenpennies_env.training import RankNetwork, Settings, plot_runs, train
from tenpennies_env.training.run_folders.plots import methods_among

TINY = {"tables": 16, "rollout": 256, "batch": 64, "rounds": (2,), "reshuffles": 0, "steps": 512}
WATCHED = {**TINY, "eval_every": 256, "eval_games": 2}
RUNS = {
    "_a $x$": {},
    "b": {"seed": 1, "save_every": 5},
    "bold/seed-0": {"entropy": 0.1},
    "bold/seed-1": {"entropy": 0.1, "seed": 1},
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tenpennies_env.training.run_folders.logs.curve_png", lambda _: b"")
        for name, more in RUNS.items():
            train(Settings(**WATCHED, rank_width=4, table_width=4, **more), folder / name)
    return folder


@pytest.fixture(autouse=True)
def beside_the_runs(trained, away_from_the_checkout):
    shutil.copytree(trained, ".", dirs_exist_ok=True)


def test_unasked_only_runs_that_are_known_to_differ_in_seed_alone_share_a_line():
    shutil.copytree("b", "b again")
    for seed, width in enumerate((4, 8)):
        train(Settings(**WATCHED, seed=seed), f"w{width}", network=partial(RankNetwork, width, 4))
    assert methods_among([*RUNS, "./b", "b again", "w4", "w8"]) == {
        "entropy 0.005": ["_a $x$", "./b"],
        "entropy 0.1": ["bold/seed-0", "bold/seed-1"],
        "b again": ["b again"],
        "w4": ["w4"],
        "w8": ["w8"],
    }


def test_the_legend_has_the_users_names():
    assert main(["plot", "bold", "_a $x$", "--out", "curves.svg", "--x", "minutes"]) == 0
    picture = Path("curves.svg").read_text()
    assert "<!-- bold (2 seeds) -->" in picture
    assert "<!-- _a $x$ -->" in picture
    named = plot_runs({"mine": "bold", "all": ["bold", "b"]}, format="svg").decode()
    assert "mine (2 seeds)" in named
    assert "all (3 seeds)" in named


def test_a_pdf_is_the_same_each_time_and_has_fonts_that_publishers_take():
    pdf = plot_runs("bold", format="pdf")
    assert pdf == plot_runs("bold", format="pdf")
    assert b"/Type3" not in pdf
    assert plot_runs("b").startswith(b"\x89PNG")


def test_bad_input_is_refused(capsys):
    Path("curves.svg").touch()
    for flags, cause in [
        ("b --out curves.svg", "--overwrite"),
        ("b --out c.gif", ".png"),
        ("d", "not a run"),
    ]:
        assert main(["plot", *flags.split()]) == 2
        assert cause in capsys.readouterr().err
    with pytest.raises(ValueError, match="at least one run"):
        plot_runs({"none": []})


def test_the_command_scores_runs_together_only_if_they_differ_in_seed_alone(monkeypatch, capsys):
    def scored(*names):
        assert main(["scorecard", *names, "--games=2", "--json"]) == 0
        found = json.loads(capsys.readouterr().out)
        return {
            name: len(card["agents"]) for name, card in found.get("methods", {"": found}).items()
        }

    monkeypatch.setattr(scorecard, "PROTOCOL", scorecard.PROTOCOL[:1])
    assert scored("_a $x$", "b") == scored("bold") == {"": 2}
    assert scored("greedy", "b") == {"greedy": 1, "b": 1}
    assert scored(*RUNS) == {"entropy 0.005": 2, "entropy 0.1": 2}
    assert scored("bold", "expert") == {"bold": 2, "expert": 1}


def test_a_seed_that_stopped_short_is_not_averaged_with_the_others():
    class Crash(BaseCallback):
        def _on_step(self):
            if self.num_timesteps > 600:
                raise RuntimeError
            return True

    with pytest.raises(RuntimeError):
        train(
            Settings(**TINY | {"steps": 2048}, seed=2, save_every=0),
            "bold/seed-2",
            callback=Crash(),
        )
    assert tp.load_agent("bold/seed-2")
    with pytest.raises(ValueError, match="seed-2' has not finished"):
        tp.evaluate("bold")
