"""A run that starts from a model takes safe settings, keeps what fits, and says how it ended."""

import csv
import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from networks import Hooks, Plain
from runs import used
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

SMALL = {"players": 2, "tables": 16, "rollout": 512, "batch": 128, "rounds": (2,), "eval_games": 20}


def chances(agent):
    rows = zip(*decisions(2, 12, rounds=(2,)), strict=True)
    return np.array([agent.probabilities({"observation": o, "action_mask": m}) for o, m in rows])


def test_the_defaults_are_the_models_own_and_whatever_is_given_wins():
    master, champion = used(init="master"), used(init="champion")
    assert (master.reward, master.opponents, master.teacher) == ("win", ("self",), None)
    assert (champion.opponents.count("expert"), used(init="strong").reward) == (2, "score")
    assert (set(master.players), master.eval_players) == ({2, 3, 4, 5, 6, 8}, (2, 3))
    assert master.learning_rate < used().learning_rate / 10
    assert (master.critic_warmup > 0, used().critic_warmup) == (True, None)
    plain = {"reward": "score", "opponents": "greedy", "learning_rate": 0.005, "critic_warmup": 0}
    for given in (
        Settings(init="master", **plain),
        dataclasses.replace(Settings(init="master"), **plain),
        dataclasses.replace(Settings(), init="master", **plain),
    ):
        assert [getattr(used(given), name) for name in plain] == ["score", ("greedy",), 0.005, 0]


def test_a_critic_that_learns_to_assess_gets_long_trajectories_unless_sizes_are_given():
    usual, assessing = used(init="master"), used(init="master", assess=True)
    assert assessing.rollout / assessing.tables >= 4 * usual.rollout / usual.tables
    assert assessing.value_lambda > usual.value_lambda
    assert used(init="master", assess=True, tables=256).tables == 256


def test_an_opponent_that_a_models_file_names_is_not_imported():
    first = Settings(
        **SMALL, steps=512, opponents=["evaluation_agents:Lowest", "expert"], eval_every=9999
    )
    train(first, "first")
    with pytest.raises(ValueError, match=r"evaluation_agents:Lowest.*allow_code"):
        used(init="first")
    assert used(init="first", allow_code=True).opponents == first.opponents
    assert used(init="first", opponents="self").opponents == ("self",)


def test_a_continued_run_prints_its_choices_and_is_evaluated_from_start_to_end(capsys):
    flags = "--init=master --players=2 --steps=1024 --tables=16 --rollout=512 --rounds=2"
    more = "--eval-games=20 --entropy=0.001 --games=0 --out=run"
    assert main(["train", *flags.split(), *more.split()]) == 0
    printed = capsys.readouterr().out
    for told in ("Opponents: self 100%", "Reward: win", "from 'master'", "learning_rate=0.0001"):
        assert told in printed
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
    ruinous = {**SMALL, "eval_games": 100, "init": "first", "learning_rate": 0, "critic_warmup": 0}

    def ruin(model):
        for parameter in model.policy.network["rank_logits"].parameters():
            parameter.data.neg_()

    hooks = Hooks(training_start=ruin, step=lambda model: model.num_timesteps < 600)
    train(Settings(**ruinous, steps=2048), "run", callback=hooks)
    Path("first/model.safetensors").unlink()
    capsys.readouterr()
    train(Settings(**ruinous, steps=2048), "run", resume=True)
    assert "It got worse." in capsys.readouterr().out
    assert json.loads(Path("run/run.json").read_text())["settings"]["reward"] == "win"


def test_the_critic_settles_before_the_policy_moves():
    def run(name, warmup):
        losses, sizes = [], SMALL | {"tables": 64, "rollout": 2048, "steps": 30_000}
        sizes |= {"reward": "score", "opponents": "self"}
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


class Colder(RankNetwork):
    def forward(self, ranks, table):
        logits, values = super().forward(ranks, table)
        return logits / 2, values


@pytest.mark.parametrize(
    "network", [Plain, Colder, lambda: RankNetwork(48, 128), lambda: RankNetwork(64, 96)]
)
def test_a_network_that_would_not_play_as_init_does_is_refused(network):
    with pytest.raises(ValueError, match="init's weights do not fit"):
        train(Settings(**SMALL, init="champion"), "run", network=network)
    assert not Path("run").exists()


def test_a_new_critic_on_the_whole_of_inits_policy_is_named(capsys):
    def with_a_smaller_critic():
        network = RankNetwork()
        network["critic_hidden"], network["critic_out"] = nn.Linear(128, 4), nn.Linear(4, 1)
        return network

    train(Settings(**SMALL, steps=1, init="champion"), "run", network=with_a_smaller_critic)
    assert "left out: critic_hidden.bias" in capsys.readouterr().out


class Anchored(nn.Module):
    def __init__(self, anchor):
        super().__init__()
        self.player, self.anchor = RankNetwork(), anchor().requires_grad_(False)

    def forward(self, ranks, table):
        return self.player(ranks, table)


def test_a_frozen_part_is_filled_only_if_it_holds_nothing_else():
    def run(anchor):
        settings = Settings(**SMALL | {"eval_games": 2}, steps=1, init="champion")
        return train(settings, "run", network=lambda: Anchored(anchor)).policy.network

    with pytest.raises(ValueError, match=r"overwrite anchor\..*frozen"):
        run(lambda: load_network("strong"))
    assert torch.equal(
        run(RankNetwork).anchor["rank_in"].weight, load_network("champion")["rank_in"].weight
    )


def test_action_values_are_not_sampled_as_logits_even_from_a_copy():
    save_model(load_network("novice"), "values.safetensors", deterministic=True)
    save_model(load_network("values.safetensors"), "copy.safetensors")
    with pytest.raises(ValueError, match="plays its largest output"):
        train(Settings(**SMALL, init="copy.safetensors"), "run")


@pytest.mark.parametrize("width", [{"rank_width": 64}, {"table_width": 96}, {"blocks": 2}])
def test_a_width_that_init_does_not_have_needs_grow(width):
    with pytest.raises(ValueError, match="enlarge an init with grow"):
        train(Settings(**SMALL, init="novice", **width), "run")
    own = {"rank_width": 32, "table_width": 64, "blocks": 1}
    assert vars(used(init="novice", grow=True, **width)).items() >= (own | width).items()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"assess": True}, "assess needs init"),
        ({"assess": True, "init": "novice", "reward": "score"}, "could not assess"),
        ({"init": "novice", "teacher_weight": 1}, "no teacher"),
        ({"init": "master", "decks": 1}, "init's own"),
        ({"critic_warmup": -1}, "critic_warmup must be"),
    ],
)
def test_bad_values_are_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        used(**given)
