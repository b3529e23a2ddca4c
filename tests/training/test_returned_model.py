"""The model that `train` returns is an honest MaskablePPO, and training leaves the caller alone."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

import tenpennies_env as tp
from tenpennies_env.training import Settings, TableVecEnv, train
from tenpennies_env.training.compute import hardware
from tenpennies_env.training.ppo import optimizers

SMALL = {"tables": 16, "rollout": 512, "batch": 64, "rounds": (1,), "steps": 512}


@pytest.fixture
def model(tmp_path):
    return train(Settings(**SMALL, learn_from=1.0, opponents=["self", "greedy"]), tmp_path / "run")


def gradient_steps(model):
    return int(model.policy.optimizer.state_dict()["state"][0]["step"])


def test_it_learns_on_at_its_own_tables_without_the_stock_buffer(model):
    before = model.policy.parameters_to_vector()
    assert model.learn(1024).num_timesteps == 1024
    assert (model.policy.parameters_to_vector() != before).any()
    assert not hasattr(model.rollout_buffer, "observations")


def test_it_learns_on_the_environment_that_it_is_given(model):
    own = model.get_env()
    model.set_env(TableVecEnv(16, players=4, rounds=(2,), seed=0))
    model.learn(1)
    assert (tp.observation_blocks(model.rollout_buffer.observations)["players"] == 4).all()
    model.set_env(own)
    model.learn(1)
    assert gradient_steps(model) == 3 * 8


@pytest.mark.parametrize("loader", ["its own class", "MaskablePPO"])
def test_it_loads_and_learns_on(loader, model, tmp_path):
    model.save(tmp_path / "model.zip")
    kind = MaskablePPO if loader == "MaskablePPO" else type(model)
    loaded = kind.load(tmp_path / "model.zip", tp.SoloEnv(players=2), n_steps=64)
    assert (loaded.policy.parameters_to_vector() == model.policy.parameters_to_vector()).all()
    assert gradient_steps(loaded.learn(64)) == 8 + 1


def test_its_policy_saves_and_loads_by_itself(model, tmp_path):
    model.policy.save(tmp_path / "policy")
    loaded = type(model.policy).load(tmp_path / "policy")
    assert (loaded.parameters_to_vector() == model.policy.parameters_to_vector()).all()


def test_target_kl_ends_an_update_early(model):
    model.target_kl, model.n_epochs = 1e-12, 4
    assert gradient_steps(model.learn(1)) <= 8 + 1


@pytest.mark.parametrize(
    ("name", "value"),
    [("clip_range_vf", 1e-6), ("normalize_advantage", False), ("gamma", 0.5), ("n_steps", 64)],
)
def test_the_stock_attributes_take_effect(name, value, tmp_path):
    plain, changed = (train(Settings(**SMALL), tmp_path / run) for run in "ab")
    setattr(changed, name, value)
    first, second = (each.learn(1).policy.parameters_to_vector() for each in (plain, changed))
    assert not np.allclose(first, second)


@pytest.mark.filterwarnings("ignore:VecNormalize on int8")
def test_what_it_cannot_do_is_refused(model):
    env = model.get_env()
    with pytest.raises(ValueError, match="several seats"):
        env.step(env.action_masks().argmax(axis=1))
    with pytest.raises(ValueError, match="use_masking"):
        model.learn(1, use_masking=False)
    model.set_env(VecNormalize(TableVecEnv(16)))
    with pytest.raises(ValueError, match="unscaled"):
        model.learn(1)


def test_the_callers_generators_are_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda _: pytest.fail("seeded the GPUs"))
    before = torch.get_rng_state()
    train(Settings(**SMALL), tmp_path)
    assert (torch.get_rng_state() == before).all()


def test_an_old_gpu_gets_no_emulated_bf16(monkeypatch):
    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation
    )
    assert not hardware.uses_bf16("auto", torch.device("cuda"))


@pytest.mark.parametrize("optimizer", ["soap", "adam"])
def test_an_update_asks_for_no_kernel_that_mps_lacks(optimizer, tmp_path, monkeypatch):
    # torch then treats the CPU as it does MPS, and raises if it is told to use foreach.
    monkeypatch.setattr(torch.utils._foreach_utils, "_get_foreach_kernels_supported_devices", list)
    for check in ("_has_foreach_support", "_device_has_foreach_support"):
        monkeypatch.setattr(torch.nn.utils.clip_grad, check, lambda *_: False)
    assert train(Settings(**SMALL, optimizer=optimizer), tmp_path).num_timesteps == 512
    mps = optimizers.optimizer_options(optimizer, 0, SimpleNamespace(type="mps"))
    assert not mps.get("optimizer_kwargs", {}).get("fused")
