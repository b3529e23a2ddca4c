"""A saved model plays as the trained one did, or saving and loading say why it cannot."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from networks import Hooks, Informed, Plain, Raw
from scenes import decisions
from torch import nn

import tenpennies_env as tp
from tenpennies_env.agents.network.storage import read_model
from tenpennies_env.training import RankNetwork, Settings, TorchAgent, train

SMALL = {"tables": 16, "rollout": 512, "batch": 128, "rounds": (1,), "precision": "fp32"}


def assert_plays_as(agent, network):
    rows = [{"observation": o, "action_mask": m} for o, m in zip(*decisions(2, 6), strict=True)]
    chances = ([each.probabilities(row) for row in rows] for each in (agent, TorchAgent(network)))
    np.testing.assert_allclose(*chances, atol=1e-4)


class Adapted(nn.Linear):
    def __init__(self, inputs, outputs):
        super().__init__(inputs, outputs)
        self.down, self.up = (
            nn.Parameter(torch.randn(4, inputs)),
            nn.Parameter(torch.zeros(outputs, 4)),
        )

    def forward(self, x):
        return super().forward(x) + x @ self.down.T @ self.up.T


def with_a_layer():
    network = RankNetwork(8, 8)
    network["rank_logits"] = Adapted(8, 8)
    return network


def with_a_hook():
    network = RankNetwork(8, 8)
    network.gain = nn.Parameter(torch.zeros(8))
    network["rank_logits"].register_forward_hook(lambda _, __, out: out + network.gain)
    return network


@pytest.mark.parametrize("network", [with_a_layer, with_a_hook])
@pytest.mark.draws_curve
def test_an_adapter_that_starts_at_zero_is_saved(network, recwarn):
    model = train(Settings(**SMALL, steps=1024, learning_rate=0.02), "run", network=network)
    assert_plays_as(tp.load_agent("run", allow_code=True), model.policy.network)
    assert not recwarn


def test_a_hook_that_only_watches_our_network_leaves_it_ours():
    def watch(model):
        model.policy.network["table_in"].register_forward_hook(lambda *_: None)

    model = train(Settings(**SMALL, steps=512), "run", callback=Hooks(training_start=watch))
    assert_plays_as(tp.load_agent("run"), model.policy.network)


class Tempered(Plain):
    def __init__(self, temperature=1.0, dropout=0.0):
        super().__init__()
        self.temperature, self.dropout = temperature, nn.Dropout(dropout)

    def forward(self, ranks, table):
        logits, values = super().forward(ranks, self.dropout(table))
        return logits / self.temperature, values


def test_state_that_is_not_saved_stops_the_run_and_loses_nothing():
    cool = Hooks(rollout_end=lambda model: setattr(model.policy.network, "temperature", 0.9))
    with pytest.raises(ValueError, match=r"persistent buffer.*last_weights.safetensors"):
        train(Settings(**SMALL, steps=10**6, save_every=0), "run", network=Tempered, callback=cool)
    tp.load_agent("run", network=Tempered)
    with pytest.raises(ValueError, match="played otherwise"):
        tp.load_agent("run/last_weights.safetensors", network=Tempered)
    agent = tp.load_agent("run/last_weights.safetensors", network=partial(Tempered, 0.9))
    assert_plays_as(agent, cool.model.policy.network)


def test_a_run_resumes_only_with_the_network_as_it_was_configured():
    def run(steps, *arguments):
        train(
            Settings(**SMALL, steps=steps), "run", network=lambda: Tempered(*arguments), resume=True
        )

    run(512, 1.0)
    with pytest.raises(ValueError, match="played otherwise"):
        run(1024, 1.05)
    with pytest.raises(ValueError, match="layers have changed"):
        run(1024, 1.0, 0.5)


def test_past_opponents_never_overwrite_a_module_that_is_handed_out_again():
    network, resumed = Plain(), []
    league = {**SMALL, "opponents": "past", "past_every": 1024, "past_size": 1}
    saved = train(
        Settings(**league, steps=1536), "run", network=lambda: network
    ).policy.parameters_to_vector()
    note = Hooks(training_start=lambda model: resumed.append(model.policy.parameters_to_vector()))
    train(
        Settings(**league, steps=2048), "run", network=lambda: network, resume=True, callback=note
    )
    assert (resumed[0] == saved).all()


class Told(Informed):
    def __init__(self):
        super().__init__()
        self.by_hidden = nn.Parameter(torch.zeros(48))

    def forward(self, ranks, table, hidden):
        whole = self.by_table(table)
        logits = torch.cat([whole[:, :2], self.by_rank(ranks).flatten(1)], dim=1)
        return logits, whole[:, 2] + hidden @ self.by_hidden


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize(
    "wrap", [partial(torch.compile, backend="eager"), nn.DataParallel, torch.jit.script]
)
@pytest.mark.parametrize("kind", [Told, Raw])
def test_a_wrapped_network_trains_like_the_plain_one(kind, wrap):
    settings = Settings(
        **SMALL, steps=1024, critic_sees_hands=kind is Told, opponents="past", past_every=512
    )
    settings = replace(settings, optimizer="adam")
    train(settings, "plain", network=kind)
    model = train(settings, "wrapped", network=lambda: wrap(kind()))
    plain, wrapped = read_model(Path("plain")).weights, read_model(Path("wrapped")).weights
    for name in plain:
        np.testing.assert_allclose(wrapped[name], plain[name], atol=1e-3)
    assert_plays_as(tp.load_agent("wrapped", network=kind), model.policy.network)


@pytest.mark.parametrize("moment", ["rollout_end", "step"])
def test_nan_in_a_buffer_never_replaces_a_good_checkpoint(moment):
    class Counting(Plain):
        def __init__(self):
            super().__init__()
            self.register_buffer("statistics", torch.tensor([0, -torch.inf]))

    def spoil(model):
        if model.num_timesteps > 1024:
            model.policy.network.statistics[0] = torch.nan

    with pytest.raises(ValueError, match=r"diverged.*statistics"):
        train(
            Settings(**SMALL, steps=2048, save_every=0),
            "run",
            network=Counting,
            callback=Hooks(**{moment: spoil}),
        )
    model = read_model(Path("run"))
    assert (model.notes["steps"], model.weights["statistics"][0]) == (1024, 0)


@pytest.mark.parametrize(
    ("given", "network", "stated"),
    [
        ({"init": "master", "players": 2, "eval_games": 2}, None, (64, 2)),
        ({}, lambda: RankNetwork(8, 8, 3), (8, 3)),
        ({}, Plain, (None, None)),
    ],
)
def test_run_json_states_the_network_that_was_trained(given, network, stated):
    for steps in (512, 1024):
        train(Settings(**SMALL, **given, steps=steps), "run", network=network, resume=True)
        saved = json.loads(Path("run/run.json").read_text())["settings"]
        assert (saved["rank_width"], saved["blocks"]) == stated
