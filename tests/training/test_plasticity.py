"""A network can grow, be sharpened and get its dead units back, and keeps what it has learned."""

from dataclasses import astuple

import numpy as np
import pytest
import torch

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import model_path
from tenpennies_env.agents.network.model import Shape
from tenpennies_env.agents.network.storage import read_model
from tenpennies_env.agents.torch_networks.building import load_weights
from tenpennies_env.agents.torch_networks.runner import NetworkRunner
from tenpennies_env.training import RankNetwork, Settings, train
from tenpennies_env.training.networks.first_weights import grown
from tenpennies_env.training.networks.plasticity import revive

SMALL = {"tables": 16, "rollout": 512, "batch": 256, "rounds": (1,), "steps": 2048}


class Linear(torch.nn.Linear):
    def __init__(self):
        super().__init__(96, 115)

    def forward(self, ranks, table):
        outputs = super().forward(table)
        return outputs[:, 1:], outputs[:, 0]


@pytest.fixture(scope="module")
def decisions():
    batch, greedy = tp.BatchEnv(64, players=3, seed=0), tp.load_agent("greedy")
    steps = [batch.reset()]
    for _ in range(600):
        steps.append(batch.step(greedy.act_batch(*steps[-1][:2])))
    seen = [np.concatenate([step[part] for step in steps[::25]]) for part in (0, 1)]
    return NetworkRunner(RankNetwork()).inputs.encode(*seen)


def network_of(model):
    network = RankNetwork(*astuple(model.shape))
    load_weights(network, model.weights)
    return network


def assert_plays_alike(first, second, decisions):
    parts, actions = decisions
    with torch.no_grad():
        outputs = [NetworkRunner(network)(parts) for network in (first, second)]
    closed = torch.from_numpy(actions < 0)
    chances = [logits.masked_fill(closed, -1e9).softmax(1) for logits, _ in outputs]
    assert (chances[0] - chances[1]).abs().sum(1).mean() < 0.15
    assert np.corrcoef(outputs[0][1], outputs[1][1])[0, 1] > 0.95


@pytest.mark.parametrize("shape", [Shape(32, 64, 3), Shape(40, 96, 1), Shape(48, 80, 2)])
def test_a_grown_network_plays_as_it_did(shape, decisions):
    small = read_model(model_path("novice"))
    large = grown(small, shape, np.random.default_rng(0))
    assert_plays_alike(network_of(small), network_of(large), decisions)


def test_revival_wakes_the_dead_units_and_keeps_the_play(decisions):
    champion = read_model(model_path("champion"))
    network, random = network_of(champion), np.random.default_rng(0)
    assert revive(network, decisions[0], None, random) > 0.3
    assert_plays_alike(network_of(champion), network, decisions)
    assert revive(network, decisions[0], None, random) < 0.02


def test_a_run_grows_once_and_revives_as_it_goes(tmp_path, decisions):
    def dead_share(folder):
        return revive(network_of(read_model(folder)), decisions[0], None, np.random.default_rng(0))

    larger = SMALL | {"init": "champion", "grow": True, "blocks": 2, "learning_rate": 1e-5}
    larger["eval_games"] = 2
    train(Settings(**larger), tmp_path / "plain")
    train(Settings(**larger, revive_every=512), tmp_path / "revived")
    train(Settings(**larger | {"steps": 2560}, revive_every=512), tmp_path / "revived", resume=True)
    assert read_model(tmp_path / "revived").shape == Shape(64, 128, 2)
    assert dead_share(tmp_path / "revived") < dead_share(tmp_path / "plain") / 3


def test_a_run_sharpens_its_first_logits_once(tmp_path, decisions):
    settings = SMALL | {"init": "champion", "sharpen": 3, "learning_rate": 0, "eval_games": 2}
    train(Settings(**settings), tmp_path)
    train(Settings(**settings | {"steps": 2560}), tmp_path, resume=True)
    models = read_model(model_path("champion")), read_model(tmp_path)
    with torch.no_grad():
        (logits, values), (sharper, same) = (
            NetworkRunner(network_of(m))(decisions[0]) for m in models
        )
    assert torch.allclose(sharper, 3 * logits, atol=1e-3)
    assert torch.equal(same, values)


@pytest.mark.parametrize("change", [{"grow": True}, {"sharpen": 2}])
def test_a_network_of_ones_own_is_neither_grown_nor_sharpened(change, tmp_path):
    train(Settings(**SMALL), tmp_path / "own", network=Linear)
    with pytest.raises(ValueError, match=f"{next(iter(change))} is for the package's network"):
        train(Settings(**SMALL, init=tmp_path / "own", **change), tmp_path / "run", network=Linear)


@pytest.mark.parametrize(
    ("changes", "network", "cause"),
    [
        ({"grow": True}, None, "grow needs init"),
        ({"sharpen": 2}, None, "sharpen needs init"),
        ({"grow": True, "init": "champion"}, None, "larger network than init's"),
        ({"grow": True, "init": "champion", "rank_width": 8, "blocks": 2}, None, "rank_width 64"),
        ({"revive_every": 512}, Linear, "for the package's network"),
    ],
)
def test_what_could_not_take_effect_is_refused(changes, network, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        train(Settings(**SMALL, **changes), tmp_path / "run", network=network)
    assert not (tmp_path / "run").exists()
