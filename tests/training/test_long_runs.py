"""A run survives Ctrl-C, a kill and a full disk, and can be shared among processes."""

import errno
import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from scenes import all_logits
from stable_baselines3.common.callbacks import BaseCallback

import tenpennies_env as tp
from tenpennies_env.agents.network.features import encode
from tenpennies_env.agents.network.storage import read_model
from tenpennies_env.cli import main
from tenpennies_env.training import Settings, train
from tenpennies_env.training.run_folders.checkpoint import read_checkpoint

LEAGUE = {
    "tables": 16,
    "rollout": 512,
    "batch": 256,
    "rounds": (1,),
    "opponents": ("self", "past", "greedy"),
    "past_every": 512,
    "past_size": 2,
    "learn_from": 1.0,
}


def checkpoint(folder):
    return read_checkpoint(folder / "checkpoint.safetensors")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Watcher(BaseCallback):
    """Notes the learning rate of each rollout, and presses Ctrl-C at a given step."""

    def __init__(self, interrupt_at=None):
        super().__init__()
        self.interrupt_at, self.rates = interrupt_at, []

    def _on_rollout_start(self):
        self.rates.append(self.model.lr_schedule(0))

    def _on_step(self):
        if self.interrupt_at and self.num_timesteps > self.interrupt_at:
            self.interrupt_at = None
            signal.raise_signal(signal.SIGINT)
        return True


def test_ctrl_c_keeps_the_run_and_resume_goes_on_with_its_optimiser_league_and_schedule(tmp_path):
    settings = Settings(**LEAGUE, steps=2048, learning_rate=0.004)
    with pytest.raises(KeyboardInterrupt):
        train(settings, tmp_path, callback=Watcher(interrupt_at=1100))
    stopped = checkpoint(tmp_path)
    assert (stopped.progress.steps, len(stopped.past), stopped.optimizer["0/step"]) == (1024, 2, 4)
    assert tp.load_agent(tmp_path).act(tp.Game(seed=0).observe()) in (0, 2)

    watcher = Watcher()
    train(settings, tmp_path, resume=True, callback=watcher)
    finished = checkpoint(tmp_path)
    assert watcher.rates[:2] == pytest.approx([0.002, 0.001])
    assert (finished.progress.steps, finished.optimizer["0/step"]) == (2048, 8)
    assert finished.progress.seconds > stopped.progress.seconds

    assert train(settings, tmp_path, resume=True).num_timesteps == 2048
    unchanged = checkpoint(tmp_path)
    assert unchanged.past_beaten == finished.past_beaten
    for before, after in zip(finished.past, unchanged.past, strict=True):
        assert (before.weights["rank_in.weight"] == after.weights["rank_in.weight"]).all()


def test_resuming_with_a_budget_that_is_already_spent_changes_nothing(tmp_path):
    train(Settings(**LEAGUE, steps=1024), tmp_path)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=r"1,024 steps.*count the whole run"):
        train(Settings(**LEAGUE, steps=512), tmp_path, resume=True)
    assert contents(tmp_path) == before


def test_a_killed_run_resumes(tmp_path):
    # It saves at every update, so the kill very likely lands in a save.
    program = (
        "from tenpennies_env.training import Settings, train\n"
        f"train(Settings(**{LEAGUE}, minutes=5, save_every=0), {str(tmp_path)!r})"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        try:
            while not (tmp_path / "curve.png").exists() or not checkpoint(tmp_path).progress.steps:
                assert process.poll() is None
                time.sleep(0.05)
        finally:
            process.kill()
    steps = checkpoint(tmp_path).progress.steps + 512
    (tmp_path / ".torn.part").write_bytes(b"half a checkpoint")
    assert main(["train", "--resume", f"--steps={steps}", "--games=0", f"--out={tmp_path}"]) == 0
    assert checkpoint(tmp_path).progress.steps == steps
    assert not list(tmp_path.glob(".*.part"))


@pytest.mark.filterwarnings("ignore:a save failed")
@pytest.mark.parametrize("files_written", [0, 1, 2, 7, 8])
def test_a_run_resumes_after_a_full_disk(files_written, tmp_path, monkeypatch):
    settings = Settings(**LEAGUE, steps=1024, save_every=0)
    room = iter(range(files_written))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match="No space left"):
            train(settings, tmp_path)
    assert not list(tmp_path.glob(".*.part"))
    train(Settings(**LEAGUE, steps=1024), tmp_path, resume=True)
    assert checkpoint(tmp_path).optimizer["0/step"] == 4


def test_a_stored_run_of_format_1_plays_and_resumes(tmp_path):
    stored = Path(__file__).parents[1] / "releases" / "1"
    pinned = json.loads((stored / "network.json").read_text())
    seen = [tp.load_record(path).arrays() for path in sorted(stored.glob("records/*.json"))]
    observations, masks = (np.concatenate([s[k] for s in seen]) for k in ("observations", "masks"))
    inputs = b"".join(part.tobytes() for part in encode(observations, masks))
    assert hashlib.sha256(inputs).hexdigest() == pinned["inputs"]
    logits = all_logits(
        read_model(stored / "run"), encode(observations[::200].copy(), masks[::200].copy())
    )
    np.testing.assert_allclose(logits[:, ::20], pinned["logits"], atol=1e-4)

    run = shutil.copytree(stored / "run", tmp_path / "run")
    before = checkpoint(run)
    steps = before.progress.steps + 512
    assert main(["train", "--resume", f"--steps={steps}", "--games=0", f"--out={run}"]) == 0
    assert checkpoint(run).optimizer["0/step"] == before.optimizer["0/step"] + 2


def test_a_folder_is_never_overwritten_by_accident(tmp_path):
    run, settings = tmp_path / "run", Settings(**LEAGUE, steps=512)
    train(settings, run)
    before = contents(run)
    with pytest.raises(ValueError, match="already holds a run"):
        train(settings, run)
    with pytest.raises(ValueError, match="not empty and holds no run"):
        train(settings, tmp_path, resume=True)
    with pytest.raises(ValueError, match="started with seed=0, not 1"):
        train(Settings(**LEAGUE, steps=512, seed=1), run, resume=True)
    with FileLock(run / ".lock"), pytest.raises(ValueError, match="another process"):
        train(settings, run, resume=True)
    assert contents(run).items() >= {k: v for k, v in before.items() if k.name != ".lock"}.items()

    (run / "checkpoint.safetensors").write_bytes(b"torn")
    with pytest.raises(ValueError, match="damaged"):
        train(settings, run, resume=True)
    (run / "checkpoint.safetensors").unlink()
    with pytest.raises(FileNotFoundError, match="no checkpoint"):
        train(settings, run, resume=True)
    (run / "run.json").write_text(json.dumps({"format": 5, "settings": {}}))
    with pytest.raises(ValueError, match="run format 5"):
        train(settings, run, resume=True)


TEAM_MEMBER = f"""
import os, sys
import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from tenpennies_env.training import Settings, train

class Witness(BaseCallback):
    rates = []
    def _on_rollout_start(self):
        self.rates.append(self.model.lr_schedule(0))
    def _on_step(self):
        return True

rank = os.environ["RANK"]
model = train(Settings(**{LEAGUE}, minutes=0.02), f"run{{rank}}", callback=Witness())
weights, deals = model.policy.parameters_to_vector(), model.env._arena.games["seed_key"]
np.savez(f"seen{{rank}}", weights=weights, rates=Witness.rates, deals=deals)
"""


def test_two_processes_share_weights_and_schedule_but_not_deals_and_only_one_writes(tmp_path):
    (tmp_path / "member.py").write_text(TEAM_MEMBER)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *launch, "member.py"],
        cwd=tmp_path,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        check=True,
        timeout=300,
    )
    leader, other = (np.load(tmp_path / f"seen{rank}.npz") for rank in (0, 1))
    assert (leader["weights"] == other["weights"]).all()
    assert len(leader["rates"]) > 1
    assert (leader["rates"] == other["rates"]).all()
    assert not set(leader["deals"]) & set(other["deals"])
    assert checkpoint(tmp_path / "run0").progress.steps == 512 * len(leader["rates"])
    assert not (tmp_path / "run1").exists()


def test_a_folder_that_finder_has_looked_at_is_still_empty(tmp_path):
    for name in ("run", "games"):
        (tmp_path / name).mkdir()
        (tmp_path / name / ".DS_Store").touch()
    train(Settings(**LEAGUE, steps=512), tmp_path / "run")
    tp.evaluate(tmp_path / "run", games=2, rounds=[1], records=tmp_path / "games")
    assert len(list((tmp_path / "games").glob("*.json"))) == 2
