"""Trained networks as agents: their moves, their files, and their twin in torch."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
import torch
from scenes import decisions

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import TRAINED, model_path
from tenpennies_env.agents.network.choices import UNAVAILABLE
from tenpennies_env.agents.network.features import encode
from tenpennies_env.agents.network.inputs import HIDDEN_FEATURES
from tenpennies_env.agents.network.model import Model, Shape
from tenpennies_env.agents.network.storage import read_model, write_model
from tenpennies_env.agents.network.tensor_files import read_tensors
from tenpennies_env.agents.torch_networks.building import weights_of
from tenpennies_env.training.networks.rank_network import RankNetwork


def kind_of(action):
    """An action without its suits."""
    words = tp.action_name(action).replace("lay off", "lay").replace("JK", "*").split()
    return (words[0], *(card[0] for card in words[1:]))


@pytest.mark.parametrize(
    "options", [{"players": 2}, {"players": 5, "rounds": (5,), "pennies": None}]
)
def test_the_choices_are_legal_and_leave_out_nothing_but_suits(options):
    observations, masks = decisions(steps=150, **options)
    for choices, mask in zip(encode(observations, masks).choices, masks, strict=True):
        offered = choices[choices != UNAVAILABLE].tolist()
        assert mask[offered].all()
        assert len(set(offered)) == len(offered)
        assert set(map(kind_of, offered)) == set(map(kind_of, np.flatnonzero(mask)))


@pytest.mark.parametrize("shape", [Shape(8, 16, 1), Shape(12, 10, 3), Shape(70, 130, 2)])
def test_numpy_and_torch_compute_the_same_logits(shape, tmp_path):
    torch.manual_seed(0)
    network = RankNetwork(shape.rank_width, shape.table_width, shape.blocks)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.8 / shape.table_width**0.5)
    write_model(tmp_path / "m.safetensors", Model(shape, weights_of(network)))
    seen = decisions(steps=40)
    features = tp.features(*seen)
    hidden = np.random.default_rng(0).integers(
        32, size=(len(seen[0]), HIDDEN_FEATURES), dtype=np.int8
    )
    inputs = map(torch.from_numpy, (features.ranks, features.table, hidden / np.float32(32)))
    logits, values = (each.detach().numpy() for each in network(*inputs))
    assert logits.std() > 0.1
    found = tp.load_agent(tmp_path / "m.safetensors")._run(*seen, hidden=hidden)
    np.testing.assert_allclose(found[0][features.mask], logits[features.mask], atol=1e-4)
    np.testing.assert_allclose(found[2], values, atol=1e-4)


@pytest.mark.parametrize("deterministic", [False, True])
def test_one_move_at_a_time_is_what_a_batch_plays(deterministic):
    observations, masks = decisions(steps=40)
    single, batched = (tp.load_agent("champion", 3, deterministic=deterministic) for _ in "12")
    rows = zip(observations, masks, strict=True)
    moves = [single.act({"observation": row, "action_mask": mask}) for row, mask in rows]
    assert moves == batched.act_batch(observations, masks).tolist()


def test_a_single_move_takes_any_array_and_checks_it_all_the_same():
    agent, obs = tp.load_agent("champion", deterministic=True), tp.Game(seed=0).observe()
    vector, mask = obs.values()
    for others in (
        (vector.astype(np.float32), mask.astype(bool)),
        (vector.tolist(), mask.tolist()),
        (vector.repeat(2)[::2], mask.astype(np.uint8)),
    ):
        assert agent.act(dict(zip(obs, others, strict=True))) == agent.act(obs)
    for wrong in ((vector[1:], mask), (vector[None], mask), (-vector, mask), (vector, 0 * mask)):
        with pytest.raises(ValueError, match=r"observation|mask"):
            agent.act(dict(zip(obs, wrong, strict=True)))
    with pytest.raises(TypeError, match="takes a dict"):
        agent.act(vector)


def test_threads_that_share_an_agent_each_get_their_own_move():
    agent = tp.load_agent("champion", deterministic=True)
    observations, masks = decisions(steps=40)
    rows = [{"observation": o, "action_mask": m} for o, m in zip(observations, masks, strict=True)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(agent.act, rows)) == agent.act_batch(observations, masks).tolist()


def test_an_agent_samples_from_its_stated_probabilities():
    agent = tp.load_agent("novice", seed=0)
    rows = [{"observation": o, "action_mask": m} for o, m in zip(*decisions(steps=9), strict=True)]
    obs = min(rows, key=lambda row: agent.probabilities(row).max())
    chances = agent.probabilities(obs)
    assert chances.max() < 0.7
    assert chances[obs["action_mask"] == 1].sum() == pytest.approx(1)
    actions = agent.act_batch(*(np.tile(part, (4000, 1)) for part in obs.values()))
    np.testing.assert_allclose(np.bincount(actions, minlength=304) / 4000, chances, atol=0.03)
    assert chances[tp.load_agent("novice", deterministic=True).act(obs)] == chances.max()


def test_a_seed_repeats_an_agents_moves():
    rows = decisions(steps=20)
    first, again, other = (tp.load_agent("novice", seed).act_batch(*rows) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize("name", ["random", "greedy", "expert", "champion"])
def test_an_agent_obeys_a_mask_that_the_user_has_narrowed(name):
    observations, masks = decisions(steps=30)
    only = masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)
    narrowed = np.eye(304, dtype=np.int8)[only]
    assert (tp.load_agent(name, seed=0).act_batch(observations, narrowed) == only).all()


def test_the_shipped_models_play_without_torch():
    program = (
        "import sys, tenpennies_env as tp\n"
        f"for name in {list(TRAINED)}: tp.load_agent(name).act(tp.Game(seed=0).observe())\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_shipped_models_are_small_and_have_cards():
    paths = [model_path(name) for name in TRAINED]
    assert sum(path.stat().st_size for path in paths) < 5_000_000
    for path in paths:
        assert f"{read_model(path).notes['steps']:,}" in path.with_suffix(".md").read_text()


def spoiled_copy(path, header_changes=None, weight_changes=None):
    weights, header = read_tensors(model_path("novice"), "model", 1)
    metadata = {"tenpennies": json.dumps(header | (header_changes or {}))}
    safetensors.numpy.save_file(weights | (weight_changes or {}), path, metadata)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(model_path("novice").read_bytes()[:-99]), "damaged"),
        (lambda path: safetensors.numpy.save_file({"w": np.ones(2)}, path), "another kind"),
        (lambda path: spoiled_copy(path, {"format": 99}), "format 99.*Upgrade"),
        (lambda path: spoiled_copy(path, {"observation_version": 9}), "observation version 9"),
        (lambda path: spoiled_copy(path, {"shape": {"blocks": 1}}), "damaged"),
        (
            lambda path: spoiled_copy(path, None, {"critic_out.weight": np.ones((1, 999))}),
            "critic_out",
        ),
        (lambda path: spoiled_copy(path, None, {"rank_in.weight": np.ones(3)}), "rank_in.weight"),
        (
            lambda path: spoiled_copy(path, None, {"offer_logits.bias": np.float32([0, np.nan])}),
            "not finite",
        ),
    ],
)
def test_a_damaged_or_mismatched_model_is_refused(spoil, cause, tmp_path):
    spoil(tmp_path / "m.safetensors")
    with pytest.raises(ValueError, match=cause):
        tp.load_agent(tmp_path / "m.safetensors")


def test_an_sb3_archive_is_never_opened_implicitly(tmp_path):
    (tmp_path / "model.zip").write_bytes(b"PK")
    with pytest.raises(ValueError, match="can run code"):
        tp.load_agent(tmp_path / "model.zip")


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="not a run folder"):
        tp.load_agent(tmp_path)
