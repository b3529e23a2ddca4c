"""Whatever stops a run, it is saved, and it goes on against the same opponents."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from stable_baselines3.common.callbacks import BaseCallback

import tenpennies_env as tp
from tenpennies_env import machine
from tenpennies_env.agents.by_name.names import model_path
from tenpennies_env.cli import main
from tenpennies_env.training import Settings, train
from tenpennies_env.training.run_folders import logs as run_logs
from tenpennies_env.training.run_folders.folder import RunFolder

SMALL = {"tables": 16, "rollout": 512, "batch": 128, "rounds": (1,)}
FLAGS = ["--tables=16", "--rollout=512", "--batch=128", "--rounds=1", "--games=0"]
BOT = "class Bot:\n    def act(self, obs):\n        return int(obs['action_mask'].argmax())\n"


@pytest.fixture(autouse=True)
def forgetting_the_users_module():
    yield
    sys.modules.pop("run_bots", None)


def steps_of(run):
    return RunFolder(run).checkpoint().progress.steps


class Once(BaseCallback):
    """Does something in the third rollout."""

    def __init__(self, deed):
        super().__init__()
        self.deed = deed

    def _on_step(self):
        if self.num_timesteps > 1100 and self.deed:
            deed, self.deed = self.deed, None
            deed()
        return True


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_saves_the_run_and_is_no_success(name):
    number = getattr(signal, name)
    usual = signal.signal(number, signal.SIG_DFL)
    twice = Once(lambda: [signal.raise_signal(number) for _ in range(2)])
    try:
        with pytest.raises(SystemExit) as stop:
            train(Settings(**SMALL, minutes=5, save_every=900), "run", callback=twice)
        assert signal.getsignal(number) == signal.SIG_DFL
    finally:
        signal.signal(number, usual)
    assert (stop.value.code, steps_of("run")) == (128 + number, 1024)


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
def test_under_nohup_a_hang_up_stops_nothing():
    usual = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        train(
            Settings(**SMALL, steps=2048),
            "run",
            callback=Once(lambda: signal.raise_signal(signal.SIGHUP)),
        )
    finally:
        signal.signal(signal.SIGHUP, usual)
    assert steps_of("run") == 2048


def test_an_opponents_exception_saves_the_run():
    class Failing:
        fails = False

        def act(self, obs):
            assert not Failing.fails
            return int(obs["action_mask"].argmax())

    settings = Settings(**SMALL, steps=4096, opponents="mine", teacher=None, save_every=900)
    with pytest.raises(tp.AgentError):
        train(
            settings,
            "run",
            load_opponent=lambda _: Failing,
            callback=Once(lambda: setattr(Failing, "fails", True)),
        )
    assert steps_of("run") == 1024


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("deleted", ["run/tensorboard", "run"])
def test_a_deleted_folder_is_made_again(deleted):
    train(Settings(**SMALL, steps=2048), "run", callback=Once(lambda: shutil.rmtree(deleted)))
    assert b"train/value_loss" in next(Path("run/tensorboard").iterdir()).read_bytes()
    assert main(["train", "--resume", "--steps=2560", "--games=0", "--out=run"]) == 0


def test_a_plot_that_fails_is_only_a_warning(monkeypatch):
    monkeypatch.setattr(run_logs, "curve_png", lambda _: 1 / 0)
    with pytest.warns(UserWarning, match="training goes on, but curve.png"):
        train(Settings(**SMALL, steps=512), "run")
    assert steps_of("run") == 512


@pytest.mark.parametrize("file", ["checkpoint.safetensors", "model.safetensors"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:-999] + bytes(999), lambda data: data.replace(b": 512", b": 513")]
)
def test_damage_is_refused_before_anything_is_replaced(file, damage):
    train(Settings(**SMALL, steps=512), "run")
    path = Path("run", file)
    path.write_bytes(damage(path.read_bytes()))
    before = {each: each.read_bytes() for each in Path("run").glob("*.*") if each.name != ".lock"}
    with pytest.raises(ValueError, match=r"damaged.*checksum"):
        tp.load_agent("run") if "model" in file else train(
            Settings(**SMALL, steps=1024), "run", resume=True
        )
    assert {each: each.read_bytes() for each in before} == before


def test_a_run_meets_the_same_model_wherever_it_resumes_and_whatever_became_of_it(monkeypatch):
    Path("project").mkdir()
    shutil.copy(model_path("novice"), "project/rival.safetensors")
    shutil.copy(model_path("strong"), "rival.safetensors")
    with monkeypatch.context() as patch:
        patch.chdir("project")
        train(Settings(**SMALL, steps=512, opponents="rival.safetensors"), "run")
    shutil.copy(model_path("strong"), "project/rival.safetensors")
    settings = Settings(**SMALL, steps=1024, opponents="rival.safetensors")
    model = train(settings, "project/run", resume=True)
    assert model.collector.arena.pool.entrants[0].agent._model.shape.rank_width == 32
    shutil.rmtree("project/run/agents")
    with pytest.raises(ValueError, match=r"has changed or gone.*as its init"):
        train(settings, "project/run", resume=True)


def test_code_that_a_run_names_is_imported_only_if_allowed_and_is_the_same(monkeypatch, capsys):
    def resume(*flags):
        sys.modules.pop("run_bots", None)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "path", list(sys.path))
            steps = f"--steps={steps_of('project/run') + 512}"
            code = main(["train", "--resume", steps, "--games=0", "--out=project/run", *flags])
        return code, "".join(capsys.readouterr())

    Path("project").mkdir()
    Path("project/run_bots.py").write_text(BOT)
    Path("run_bots.py").write_text(BOT + "# another")
    with monkeypatch.context() as patch:
        patch.chdir("project")
        patch.setattr(sys, "path", list(sys.path))
        assert main(["train", *FLAGS, "--steps=512", "--opponents=run_bots:Bot", "--out=run"]) == 0
    code, errors = resume()
    assert (code, "--allow-code" in errors, "run_bots" in sys.modules) == (2, True, False)
    code, errors = resume("--opponents=run_bots:Bot")
    assert (code, "has changed" in errors, "resume in" in errors) == (2, True, True)
    assert resume("--allow-code")[0] == 0
    Path("project/run_bots.py").write_text(BOT + "# mended")
    code, errors = resume("--allow-code")
    assert (code, "has changed, and the run goes on" in errors) == (0, True)


@pytest.mark.parametrize(
    "sizes",
    [{"rollout": 2**22}, {"rollout": 2**17, "batch": 2**17}, {"table_width": 4096, "blocks": 16}],
)
def test_settings_that_cannot_fit_are_refused_before_the_folder_is_made(sizes, monkeypatch):
    monkeypatch.setattr(machine, "total_memory", lambda: 2**30)
    with pytest.raises(ValueError, match="GB of memory"):
        train(Settings(steps=1, **sizes), "run")
    assert not Path("run").exists()


@pytest.mark.parametrize("init", ["search:8", "os:getcwd", "model.zip"])
def test_an_init_that_is_no_model_of_ours_is_refused(init):
    Path("model.zip").touch()
    with pytest.raises(ValueError, match="no weights of this trainer's"):
        train(Settings(**SMALL, init=init), "run")


DIES_ONCE = """
import os, pathlib, torch
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.out = torch.nn.BatchNorm1d(96), torch.nn.Linear(96, 115)
        self.only_for_the_leader = torch.nn.Parameter(torch.zeros(1))
    def forward(self, ranks, table):
        is_first_try = os.environ["TORCHELASTIC_RESTART_COUNT"] == "0"
        if os.environ["RANK"] == "1" and is_first_try and pathlib.Path("run/curve.png").exists():
            os._exit(1)
        out = self.out(self.norm(table))
        extra = self.only_for_the_leader if os.environ["RANK"] == "0" else 0
        return out[:, 1:], out[:, 0] + extra
"""


def test_torchrun_restarts_a_run_of_a_users_network_after_a_process_dies():
    Path("run_bots.py").write_text(DIES_ONCE)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = [
        "--nproc-per-node=2",
        "--max-restarts=1",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    job = [
        "train",
        "--resume",
        *FLAGS,
        "--steps=4096",
        "--save-every=0",
        "--network=run_bots:Net",
        "--out=run",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *launch, "-m", "tenpennies_env", *job],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("starts anew") == 1
    assert len(list(Path("run/tensorboard").iterdir())) == 2
    assert steps_of("run") == 4096


def test_a_restart_by_torchrun_resumes_only_the_run_that_it_began(monkeypatch):
    train(Settings(**SMALL, steps=512), "run")
    monkeypatch.setenv("TORCHELASTIC_RESTART_COUNT", "1")
    assert train(Settings(**SMALL, steps=1024), "run").num_timesteps == 1024
    os.utime("run/run.json", (0, 0))
    with pytest.raises(ValueError, match="already holds a run"):
        train(Settings(**SMALL, steps=2048), "run")
