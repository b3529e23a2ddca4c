"""`--seeds` trains each seed as it would be alone, and goes on whatever befalls one of them."""

import json
import signal
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

import pytest
from runs import weights

from tenpennies_env.cli import main
from tenpennies_env.training import run as run_module
from tenpennies_env.training import seeds
from tenpennies_env.training.run_folders.folder import RunFolder

FLAGS = ["--tables=8", "--rollout=128", "--batch=64", "--steps=256", "--rounds=1", "--rank-width=4"]
DIES = """
import os
def shape(step):
    try:
        os.mkdir("died")
    except FileExistsError:
        return step.rewards
    os._exit(1)
"""


def command(*flags):
    return main(["train", "--games=0", "--out=study", *flags])


@pytest.fixture
def in_this_process(monkeypatch):
    """Each seed runs at once and here, which saves the seconds that a process takes to start."""

    @contextmanager
    def started(_, __, tasks):
        future = Future()
        try:
            future.set_result(tasks[0]())
        except BaseException as error:
            future.set_exception(error)
        yield [future]

    monkeypatch.setattr(seeds, "started_workers", started)
    monkeypatch.setattr(seeds, "most_workers", lambda _: 1)


def test_a_seed_whose_process_dies_leaves_the_other_as_it_would_be_alone(capsys):
    Path("dying.py").write_text(DIES)
    assert command(*FLAGS, "--seeds=2", "--shape-reward=dying:shape") == 2
    (seed,) = [seed for seed in (0, 1) if RunFolder(f"study/seed-{seed}").has_checkpoint()]
    assert f"seed-{1 - seed}: its process was stopped" in capsys.readouterr().err
    assert main(["train", *FLAGS, f"--seed={seed}", "--games=0", "--out=alone"]) == 0
    assert (weights("alone") == weights(f"study/seed-{seed}")).all()


@pytest.mark.usefixtures("in_this_process")
def test_ctrl_c_loses_no_seed_and_a_larger_number_adds_some(monkeypatch, capsys):
    carry_out = run_module.carry_out

    def interrupted(request, display):
        signal.raise_signal(signal.SIGINT)
        carry_out(request, display)

    with monkeypatch.context() as patch:
        patch.setattr(run_module, "carry_out", interrupted)
        assert command(*FLAGS, "--seeds=2", "--entropy=0.1") == 130
    assert sorted(path.name for path in Path("study").iterdir()) == ["seed-0", "seeds.json"]
    assert command("--resume") == 0
    before = weights("study/seed-1")
    for flags, cause in [("--seeds=3", "resume them"), ("--resume --seeds=3 --entropy=0", "0.1")]:
        assert (command(*flags.split()), cause in capsys.readouterr().err) == (2, True)
    assert command("--resume", "--seeds=3") == 0
    assert json.loads(Path("study/seeds.json").read_text()) == {"format": 1, "seeds": [0, 1, 2]}
    runs = [RunFolder(f"study/seed-{seed}") for seed in range(3)]
    assert [run.saved().settings["seed"] for run in runs] == [0, 1, 2]
    assert runs[0].method() == runs[2].method()
    assert (runs[2].method()["entropy"], runs[0].checkpoint().progress.steps) == (0.1, 256)
    assert (weights("study/seed-1") == before).all()


@pytest.mark.usefixtures("in_this_process")
@pytest.mark.parametrize("flags", ["--seeds=0", "--seeds=2 --opponents=gredy", "--seeds=2 --grow"])
def test_a_mistake_is_told_once_and_makes_no_folder(flags, capsys):
    assert command(*FLAGS, *flags.split()) == 2
    assert (len(capsys.readouterr().err.splitlines()), Path("study").exists()) == (1, False)


def test_seeds_of_edited_code_neither_join_the_others_nor_pass_for_them(in_this_process, capsys):
    def origin():
        return RunFolder("study/seed-0").saved().agents["edited_bonus:f"]

    code, flag = Path("edited_bonus.py"), "--shape-reward=edited_bonus:f"
    code.write_text("def f(step):\n    return step.rewards\n")
    assert command(*FLAGS, flag, "--seeds=2") == 0
    first = origin()["sha256"]
    code.write_text("def f(step):\n    return -step.rewards\n")
    assert command(flag, "--seeds=3", "--resume") == 2
    assert "new seeds would be of another method" in capsys.readouterr().err
    assert not Path("study/seed-2").exists()
    assert command(flag, "--resume") == 0  # which has nothing left to learn
    saved = RunFolder("study/seed-0").saved()
    assert (origin().keys(), len(saved.started)) == ({"path", "sha256", "folder"}, 1)
    assert origin()["sha256"] == first

    assert command(flag, "--steps=512", "--resume") == 0
    assert origin()["sha256"] == first != origin()["edited"]
    assert RunFolder("study/seed-0").method() is None


def test_a_scorecard_does_not_take_a_built_in_name_for_a_run(capsys):
    assert main(["train", *FLAGS, "--games=0", "--out=champion"]) == 0
    assert main(["scorecard", "champion", "./champion"]) == 2
    assert "is both a built-in agent and a run" in capsys.readouterr().err


def test_seeds_of_different_lengths_are_no_method(in_this_process, capsys):
    assert command(*FLAGS, "--seeds=2") == 0
    assert main(["train", "--games=0", "--resume", "--steps=512", "--out=study/seed-1"]) == 0
    evaluate = ["evaluate", "study", "--games=2", "--rounds=1"]
    assert main(evaluate) == 2
    assert "trained for different lengths" in capsys.readouterr().err
    assert (command("--resume", "--steps=512"), main(evaluate)) == (0, 0)
