"""A run keeps its weights and its folder, whatever the disk, the threads or torch's modes do."""

import errno
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from networks import Hooks, Plain
from runs import weights

import tenpennies_env as tp
from tenpennies_env.training import Settings, load_network, save_model, train

TINY = {"tables": 8, "rollout": 128, "batch": 64, "rounds": [1], "rank_width": 8}


def rescued(refusal):
    return Path(re.search(r"weights are in '(.*?)'", str(refusal.value))[1]).parent


def test_a_run_that_cannot_save_stops_soon_and_resumes_from_elsewhere(monkeypatch):
    fails, replace = [False, False, True, False, True, True, True], os.replace

    def replace_at_times(source, target):
        if Path(target).parts[-2:] == ("run", "checkpoint.safetensors") and fails.pop(0):
            raise OSError(errno.EROFS, "Read-only file system")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_at_times)
    with (
        pytest.warns(UserWarning, match="save failed"),
        pytest.raises(OSError, match="Read-only") as stop,
    ):
        train(Settings(**TINY, steps=10**6, save_every=0), "run")
    began = Hooks(training_start=lambda model: fails.append(model.num_timesteps))
    train(Settings(steps=7 * 128), rescued(stop), resume=True, callback=began)
    assert fails == [6 * 128]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.skipif(os.name == "nt", reason="deletes open files")
def test_a_run_whose_folder_was_deleted_does_not_overwrite_the_next_one_there():
    def start_again(_):
        shutil.rmtree("run")
        train(Settings(**TINY, steps=128, seed=1), "run")
        shutil.copy("run/model.safetensors", "second.safetensors")

    with pytest.raises(OSError, match="another run has taken") as stop:
        train(Settings(**TINY, steps=128), "run", callback=Hooks(rollout_end=start_again))
    assert (weights("run") == weights("second.safetensors")).all()
    assert (weights(rescued(stop)) != weights("run")).any()


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK])
def test_two_runs_are_kept_apart_on_a_disk_without_flock(number, monkeypatch):
    def flock(*_):
        raise OSError(number, "no locks here")

    def start_another(_):
        with pytest.raises(ValueError, match="another process is training"):
            train(Settings(**TINY, steps=128), "run")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    train(Settings(**TINY, steps=128), "run", callback=Hooks(training_start=start_another))
    assert train(Settings(steps=256), "run", resume=True).num_timesteps == 256


def test_a_second_threads_run_is_refused_before_it_disturbs_the_first():
    def in_a_thread(_):
        with ThreadPoolExecutor(1) as pool, pytest.raises(ValueError, match="another thread"):
            pool.submit(train, Settings(**TINY, steps=128), "other").result()

    train(Settings(**TINY, steps=128), "run", callback=Hooks(training_start=in_a_thread))
    assert not Path("other").exists()


class Averaging(Plain):
    mean = 0.0

    def forward(self, ranks, table):
        if self.training:
            self.mean = float(table.mean())
        return super().forward(ranks, table - self.mean)


def test_a_network_that_could_not_be_loaded_after_learning_is_refused_at_once():
    with pytest.raises(ValueError, match="persistent buffer"):
        train(Settings(steps=128), "run", network=Averaging)
    assert not Path("run").exists()


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_the_callers_autocast_changes_nothing(precision):
    settings = Settings(**TINY | {"rank_width": "auto"}, steps=256, precision=precision)
    train(settings, "plain", network=Plain)
    with torch.autocast("cpu"), torch.no_grad():
        train(settings, "run", network=Plain)
        save_model(load_network("run", network=Plain), "copy.safetensors")
    assert (weights("copy.safetensors") == weights("plain")).all()
    tp.load_agent("copy.safetensors", network=Plain)


@pytest.mark.skipif(not hasattr(torch.backends, "fp32_precision"), reason="an older torch")
def test_tf32_may_be_chosen_in_torchs_new_way():
    matmul = torch.backends.cuda.matmul
    usual, matmul.fp32_precision = matmul.fp32_precision, "tf32"
    try:
        train(Settings(**TINY, steps=128), "run")
        save_model(load_network("run"), "copy.safetensors")
        assert matmul.fp32_precision == "tf32"
    finally:
        matmul.fp32_precision = usual
