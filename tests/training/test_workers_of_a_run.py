"""A run on several threads, and on the processes of `torchrun`."""

import os
import socket
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from networks import Hooks, Plain

import tenpennies_env as tp
from tenpennies_env.training import Settings, train
from tenpennies_env.training.compute import hardware, process_group
from tenpennies_env.training.run_folders.folder import RunFolder

SMALL = {"tables": 16, "rollout": 512, "batch": 128, "rounds": (1,), "learn_from": 1}


@pytest.mark.parametrize("network", [None, Plain])
def test_threads_play_the_same_rollout_and_learn_the_same(network):
    def run(workers):
        league = {"opponents": ("self", "novice", "greedy"), "players": (2, 3), "precision": "fp32"}
        settings = Settings(**SMALL, **league, steps=512, optimizer="adam", workers=workers)
        model = train(settings, f"run{workers}", network=network)
        return model._trajectories.decisions.log_chances[:512], model.policy.parameters_to_vector()

    for alone, shared in zip(run(1), run(3), strict=True):
        np.testing.assert_allclose(alone, shared, atol=1e-4)


def test_callbacks_see_every_table_and_agents_stay_in_the_callers_thread():
    class Local:
        def act_batch(self, observations, masks):
            threads.add(threading.current_thread())
            return masks.argmax(axis=1)

    threads, tables, usual = set(), set(), torch.get_num_threads()
    hooks = Hooks(step=lambda _: tables.add((len(hooks.locals["dones"]), torch.get_num_threads())))
    settings = Settings(**SMALL, steps=512, workers=2, opponents="mine", teacher="mine")
    model = train(settings, "run", load_opponent=lambda _: Local(), callback=hooks)
    assert (threads, tables) == ({threading.current_thread()}, {(16, 2)})
    assert torch.get_num_threads() == usual
    assert model.learn(1).num_timesteps == 512


def test_an_opponents_error_ends_a_run_with_workers():
    class Failing:
        def act_batch(self, observations, masks):
            raise KeyError

    settings = Settings(**SMALL, steps=512, workers=2, opponents="mine", teacher=None)
    with pytest.raises(tp.AgentError, match="'mine' raised KeyError"):
        train(settings, "run", load_opponent=lambda _: Failing)


@pytest.mark.parametrize(
    ("cores", "processes", "threads"), [(2, 1, 2), (12, 4, 3), (2, 4, 1), (64, 1, 8)]
)
def test_auto_takes_this_processs_share_of_the_cores(cores, processes, threads, monkeypatch):
    monkeypatch.setattr(hardware.loky, "cpu_count", lambda: cores)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(processes))
    assert (hardware.count_threads("auto"), hardware.count_threads(20)) == (threads, 20)


def group_of_three(monkeypatch, backend, device, places):
    group = SimpleNamespace(
        **dict.fromkeys(["is_available", "is_initialized", "get_rank"], lambda: True),
        get_world_size=lambda: 3,
        get_backend_config=lambda: backend,
        broadcast_object_list=lambda _, src, device: places.append(device.type),
        all_reduce=lambda _: None,
    )
    monkeypatch.setattr(process_group, "distributed", group)
    return process_group.ProcessGroup(torch.device(device))


@pytest.mark.parametrize(
    ("backend", "place"), [("cuda:nccl", "cuda"), ("cpu:gloo,cuda:nccl", "cpu")]
)
def test_an_nccl_group_is_given_no_tensor_on_the_cpu(backend, place, monkeypatch):
    places = []
    monkeypatch.setattr(torch, "tensor", lambda _, device: places.append(device.type))
    group = group_of_three(monkeypatch, backend, "cuda", places)
    group.from_leader(1)
    group.anyone(True)
    assert places == [place] * 2


@pytest.mark.parametrize(("tables", "batch"), [(2, 512), (512, 64)])
def test_totals_that_are_too_small_to_share_are_refused(tables, batch, monkeypatch):
    group = group_of_three(monkeypatch, "cpu:gloo", "cpu", [])
    group.require_shares(3, 96)
    with pytest.raises(ValueError, match="multiply tables, rollout and batch"):
        group.require_shares(tables, batch)


SCRIPT = f"""
import torch.distributed as distributed
from tenpennies_env.training import Settings, train
from tenpennies_env.training.run_folders import logs

logs.curve_png = lambda _: b""
for seed in range(4):
    if seed == 2:
        assert not distributed.is_initialized()
        distributed.init_process_group()
    model = train(Settings(**{SMALL}, steps=1024, seed=seed), f"run{{seed}}")
    assert model.get_env().num_envs == 8
weights = [None, None]
distributed.all_gather_object(weights, model.policy.parameters_to_vector().tolist())
assert weights[0] == weights[1]
distributed.destroy_process_group()
"""


def test_two_torchrun_nodes_share_the_totals_of_one_seed_after_another():
    """The last two seeds are in a group that the script has made."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = f"--nnodes=2 --nproc-per-node=1 --master-addr=127.0.0.1 --master-port={port}"
    script, nodes = Path("seeds.py").resolve(), []
    script.write_text(SCRIPT)
    for rank, folder in enumerate((".", "elsewhere")):
        Path(folder).mkdir(exist_ok=True)
        words = f"-m torch.distributed.run {launch} --node-rank={rank}".split()
        loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
        nodes.append(
            subprocess.Popen(
                [sys.executable, *words, script], cwd=folder, env=os.environ | loopback
            )
        )
    try:
        assert [node.wait(300) for node in nodes] == [0, 0]
    finally:
        for node in nodes:
            node.terminate()
    for seed in range(4):
        checkpoint = RunFolder(f"run{seed}").checkpoint()
        # Two rollouts of 512, in batches of 128, as in one process.
        assert (checkpoint.progress.steps, int(checkpoint.optimizer["0/step"])) == (1024, 8)
    assert not list(Path("elsewhere").iterdir())
