"""`workers` is the same run in several processes, and loses nothing when one of them goes."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import networks
import numpy as np
import psutil
import pytest
import torch
from networks import Hooks, Plain

import tenpennies_env as tp
from tenpennies_env.training import Settings, train
from tenpennies_env.training.run_folders.folder import RunFolder

SMALL = {"tables": 16, "rollout": 512, "batch": 128, "rounds": (1,), "learn_from": 1}


def saved():
    """The run's steps, and those of the optimiser for each parameter."""
    checkpoint = RunFolder("run").checkpoint()
    counts = [int(value) for name, value in checkpoint.optimizer.items() if name.endswith("/step")]
    assert len(counts) == len(checkpoint.model.weights)
    return checkpoint.progress.steps, set(counts)


def workers():
    return [
        each for each in psutil.Process().children() if "LokyProcess" in " ".join(each.cmdline())
    ]


def after(steps, deed):
    return Hooks(step=lambda model: deed() if model.num_timesteps == steps else None)


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
def test_it_is_the_same_run_through_ctrl_c_a_killed_worker_and_other_numbers_of_workers():
    def run(count, **more):
        league = {"opponents": ("self", "past", "greedy"), "past_every": 512, "revive_every": 1024}
        return train(
            Settings(**SMALL, **league, steps=4096, workers=count), "run", resume=True, **more
        )

    with pytest.raises(KeyboardInterrupt):
        run(3, callback=after(1104, lambda: signal.raise_signal(signal.SIGINT)))
    assert (saved(), workers()) == ((1024, {8}), [])
    with pytest.raises(ChildProcessError, match="worker process died"):
        run(2, callback=after(2096, lambda: workers()[0].kill()))
    # The optimiser's state for the dead worker's parameters is that of the last save.
    assert saved() == (2048, {8, 16})
    assert run(1).num_timesteps == 4096


def test_workers_learn_follow_a_callback_and_return_a_whole_model():
    class Local(Plain):
        pass

    def freeze(model):
        model.policy.network.by_table.requires_grad_(False)
        first.append(model.policy.network.by_table.weight.clone())

    first, calls = [], []
    hooks = Hooks(training_start=freeze, step=lambda model: calls.append(model.num_timesteps))
    model = train(
        Settings(**SMALL, steps=25_600, workers=2, teacher_weight=3, learning_rate=0.03),
        "run",
        network=Local,
        callback=hooks,
    )
    assert calls == list(range(16, 25_601, 16))
    assert torch.equal(model.policy.network.by_table.weight, first[0])
    game, agent, greedy = (
        tp.BatchEnv(64, 2, seed=0),
        tp.load_agent("run", network=Local),
        tp.load_agent("greedy"),
    )
    step, same = game.reset(), []
    for _ in range(12):
        moves, playing = greedy.act_batch(*step[:2]), step.action_mask[:, 2] == 0
        choices = tp.features(*step[:2]).choices
        same += (choices[range(64), agent.act_batch(*step[:2])] == choices[range(64), moves])[
            playing
        ].tolist()
        step = game.step(moves)
    assert np.mean(same) > 0.3
    assert model.learn(1).num_timesteps == 512


def test_what_a_worker_would_not_have_is_refused_before_the_folder_is_made(monkeypatch):
    monkeypatch.setattr(networks, "SCALE", 3)
    with pytest.raises(ValueError, match="network plays otherwise in a worker"):
        train(Settings(**SMALL, steps=512, workers=2), "run", network=networks.Scaled)
    assert not Path("run").exists()


def test_an_opponents_error_comes_back_from_a_worker():
    leader = os.getpid()

    class Failing:
        def act_batch(self, observations, masks):
            assert os.getpid() == leader or len(masks) < 3
            return masks.argmax(axis=1)

        act = act_batch

    with pytest.raises(tp.AgentError, match="'mine' raised AssertionError"):
        train(
            Settings(**SMALL, steps=512, workers=2, opponents="mine"),
            "run",
            load_opponent=lambda _: Failing,
        )


@pytest.mark.parametrize(
    ("given", "cause"), [(0, "from 1 to"), ("all", "whole number"), (5, "at most 4")]
)
def test_a_bad_number_of_workers_is_refused(given, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        Settings(**SMALL, workers=given)


def test_two_torchrun_nodes_train_one_run_over_the_loopback():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = f"--nnodes=2 --nproc-per-node=1 --master-addr=127.0.0.1 --master-port={port}"
    job = "train --tables=16 --rollout=512 --batch=128 --rounds=1 --learn-from=1 --steps=2048"
    job += " --games=0 --out=run"
    nodes = []
    for rank, folder in enumerate((".", "elsewhere")):
        Path(folder).mkdir(exist_ok=True)
        words = f"-m torch.distributed.run {launch} --node-rank={rank} -m tenpennies_env {job}"
        loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
        nodes.append(
            subprocess.Popen(
                [sys.executable, *words.split()], cwd=folder, env=os.environ | loopback
            )
        )
    try:
        assert [node.wait(300) for node in nodes] == [0, 0]
    finally:
        for node in nodes:
            node.kill()
    assert (saved(), Path("elsewhere/run").exists()) == ((2048, {8}), False)
