"""A run that starts from a model takes safe settings, keeps what fits, and says how it ended."""

import csv
import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from networks import Hooks, Plain
from scenes import decisions
from torch import nn

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.training import (
    RankNetwork,
    Settings,
    TorchAgent,
    load_network,
    save_model,
    train,
)

SMALL = {"tables": 16, "rollout": 512, "batch": 128, "rounds": (2,), "eval_games": 20}


def chances(agent):
    rows = zip(*decisions(2, 12, rounds=(2,)), strict=True)
    return np.array([agent.probabilities({"observation": o, "action_mask": m}) for o, m in rows])


def test_the_defaults_are_the_models_own_and_whatever_is_given_wins():
    master, champion = Settings(init="master"), Settings(init="champion")
    assert (master.reward, master.opponents, master.teacher) == ("win", ("self",), None)
    assert (champion.opponents.count("expert"), Settings(init="strong").reward) == (2, "score")
    assert master.learning_rate < Settings().learning_rate / 10
    assert (master.critic_warmup > 0, Settings().critic_warmup) == (True, None)
    plain = {"reward": "score", "opponents": "greedy", "learning_rate": 0.005, "critic_warmup": 0}
    for given in (
        Settings(init="master", **plain),
        dataclasses.replace(master, **plain),
        dataclasses.replace(Settings(), init="master", **plain),
    ):
        assert [getattr(given, name) for name in plain] == ["score", ("greedy",), 0.005, 0]


def test_a_critic_that_learns_to_assess_gets_long_trajectories_unless_sizes_are_given():
    usual, assessing = Settings(init="master"), Settings(init="master", assess=True)
    assert assessing.rollout / assessing.tables >= 4 * usual.rollout / usual.tables
    assert assessing.value_lambda > usual.value_lambda
    assert Settings(init="master", assess=True, tables=256).tables == 256


def test_an_opponent_that_a_models_file_names_is_not_imported():
    first = Settings(
        **SMALL, steps=512, opponents=["evaluation_agents:Lowest", "expert"], eval_every=9999
    )
    train(first, "first")
    assert Settings(init="first").opponents == ("self", "expert")


def test_a_continued_run_prints_its_choices_and_is_evaluated_from_start_to_end(capsys):
    flags = "--init master --steps 1024 --tables 16 --rollout 512 --rounds 2 --eval-games 20"
    assert main(["train", *flags.split(), "--entropy=0.001", "--games=0", "--out=run"]) == 0
    printed = capsys.readouterr().out
    assert "reward='win', opponents=('self',), learning_rate=0.0001" in printed
    assert ("entropy" in printed, "Against its start at 2 seats it wins" in printed) == (
        False,
        True,
    )
    rows = csv.DictReader(Path("run/evaluations.csv").read_text().splitlines())
    assert [(row["steps"], row["against"]) for row in rows] == [
        ("0", "greedy"),
        ("1024", "greedy"),
        ("1024", "its start"),
    ]


def test_a_run_that_ruins_its_model_says_so_even_after_resuming_without_it(capsys):
    train(Settings(**SMALL, steps=512, init="champion", learning_rate=0), "first")
    ruinous = {
        **SMALL,
        "eval_games": 100,
        "init": "first",
        "learning_rate": 0.5,
        "critic_warmup": 0,
    }
    train(
        Settings(**ruinous, steps=2048),
        "run",
        callback=Hooks(step=lambda model: model.num_timesteps < 600),
    )
    Path("first/model.safetensors").unlink()
    capsys.readouterr()
    with pytest.warns(UserWarning, match="made its model worse"):
        train(Settings(**ruinous, steps=2048), "run", resume=True)
    assert "It got worse." in capsys.readouterr().out
    assert json.loads(Path("run/run.json").read_text())["settings"]["reward"] == "win"


def test_the_critic_settles_before_the_policy_moves():
    def run(name, warmup):
        losses, sizes = [], SMALL | {"tables": 64, "rollout": 2048, "steps": 30_000}
        note = Hooks(
            rollout_end=lambda model: losses.append(
                model.logger.name_to_value.get("train/value_loss")
            )
        )
        train(
            Settings(**sizes, init="wrong.safetensors", learning_rate=5e-4, critic_warmup=warmup),
            name,
            callback=note,
        )
        return np.abs(chances(tp.load_agent(name)) - chances(tp.load_agent("champion"))).sum(
            1
        ).mean(), losses

    network = load_network("champion")
    network["critic_out"].weight.data *= -5
    save_model(network, "wrong.safetensors")
    (held, losses), (free, _) = run("held", 10**6), run("free", 0)
    assert held < free / 2
    assert losses[-1] < losses[1] / 2


class WithAHead(RankNetwork):
    def __init__(self):
        super().__init__(64, 128, 2)
        self["head"] = nn.Linear(96, 4)


class Around(nn.Module):
    def __init__(self):
        super().__init__()
        self.trunk, self.head = RankNetwork(64, 128, 2), nn.Linear(96, 4)

    def forward(self, ranks, table):
        return self.trunk(ranks, table)


@pytest.mark.parametrize("network", [WithAHead, Around])
def test_init_fills_the_matching_part_of_a_larger_network(network, capsys):
    model = train(
        Settings(**SMALL, steps=512, init="master", learning_rate=0), "run", network=network
    )
    assert "start as they were made: head.bias, head.weight." in capsys.readouterr().out
    np.testing.assert_allclose(
        chances(TorchAgent(model.policy.network)), chances(tp.load_agent("master")), atol=1e-3
    )


def test_weights_of_init_that_fit_nothing_are_named():
    with pytest.warns(UserWarning, match="left out: gather_1.bias"):
        model = train(
            Settings(**SMALL, steps=1, init="master", learning_rate=0),
            "run",
            network=lambda: RankNetwork(),
        )
    assert torch.equal(
        model.policy.network["rank_in"].weight, load_network("master")["rank_in"].weight
    )
    with pytest.raises(ValueError, match="do not fit"):
        train(Settings(**SMALL, init="master"), "other", network=Plain)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"assess": True}, "assess needs init"),
        ({"assess": True, "init": "novice", "reward": "score"}, "could not assess"),
        ({"critic_warmup": -1}, "critic_warmup must be"),
    ],
)
def test_bad_values_are_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        Settings(**given)
