"""A user's network gets all that ours gets, or a clear refusal before anything is written."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from networks import Awkward, Hooks, Informed, Plain, Raw, Unsaved, changed
from sb3_contrib import MaskablePPO
from scenes import decisions

import tenpennies_env as tp
from tenpennies_env.agents.network.storage import read_model
from tenpennies_env.cli import main
from tenpennies_env.training import (
    PPO_SETTINGS,
    RankNetwork,
    RankPolicy,
    Settings,
    Soap,
    TableVecEnv,
    TorchAgent,
    train,
)

SMALL = {"tables": 16, "rollout": 512, "batch": 128, "rounds": (1, 2)}
LEAGUE = {
    **SMALL,
    "players": (2, 3),
    "opponents": ("self", "past", "greedy"),
    "past_every": 512,
    "late_starts": 0.5,
}
FLAGS = ["--tables=16", "--rollout=512", "--batch=128", "--rounds=1"]


class Buyer:
    def act(self, obs):
        return int(obs["action_mask"].nonzero()[0][-1])


@pytest.mark.parametrize("network", [Plain, Raw, Awkward, Informed])
def test_it_trains_in_a_league_resumes_and_plays_in_batches(network):
    first = train(
        Settings(**LEAGUE, steps=1024), "run", network=network
    ).policy.parameters_to_vector()
    model = train(Settings(**LEAGUE, steps=2048), "run", network=network, resume=True)
    assert (model.policy.parameters_to_vector() != first).any()
    assert len(model.collector.arena.pool.past) == 4
    rows, masks = decisions(steps=10)
    meant = model.predict(rows, action_masks=masks, deterministic=True)[0]
    for how in ({"network": network}, {"allow_code": True}):
        agent = tp.load_agent("run", deterministic=True, **how)
        assert (agent.act_batch(rows, masks) == meant).all()
    assert tp.evaluate(agent, games=4, rounds=(2,), reshuffles=0).games == 4


def test_a_run_with_dropout_repeats_exactly():
    first, again = (train(Settings(**SMALL, steps=1024), run, network=Awkward) for run in "ab")
    assert (first.policy.parameters_to_vector() == again.policy.parameters_to_vector()).all()


@pytest.mark.parametrize("network", [Plain, Raw])
def test_it_learns_from_its_teacher(network):
    def agreement(teacher):
        settings = Settings(
            **SMALL, steps=25_000, teacher=teacher, teacher_weight=3, learning_rate=0.02
        )
        train(settings, str(teacher), network=network, load_opponent=load)
        agent = tp.load_agent(str(teacher), network=network)
        return np.mean([agent.probabilities(obs)[2] for obs in offers])

    def load(name):
        # Nothing but a teacher would make it buy every card.
        return Buyer if name == "buyer" else name

    rows = [{"observation": o, "action_mask": m} for o, m in zip(*decisions(2, 20), strict=True)]
    offers = [obs for obs in rows if obs["action_mask"][2]]
    assert agreement("buyer") > 0.85 > 0.7 > agreement(None)


def test_a_model_that_names_a_network_runs_no_code_unless_allowed(capsys):
    Path("some_nets.py").write_text("from networks import Plain\nclass Net(Plain): pass")
    assert (
        main(["train", *FLAGS, "--steps=512", "--network=some_nets:Net", "--games=2", "--out=run"])
        == 0
    )
    del sys.modules["some_nets"]
    commands = [
        "evaluate run --games 2",
        "train --resume --steps 1024 --games 0 --out run",
        f"train {' '.join(FLAGS)} --steps 512 --init run --games 0 --eval-games 2 --out heir",
    ]
    for command in commands:
        assert main(command.split()) == 2
        assert "--allow-code" in capsys.readouterr().err
    assert "some_nets" not in sys.modules
    assert [main([*command.split(), "--allow-code"]) for command in commands] == [0, 0, 0]
    assert read_model(Path("heir")).network == "some_nets:Net"
    del sys.modules["some_nets"]


def test_a_network_with_no_importable_name_is_given_again_and_then_meets_its_own_runs():
    class Local(Plain):
        pass

    train(Settings(**SMALL, steps=512), "first", network=Local)
    with pytest.raises(ValueError, match="Give the network again"):
        tp.load_agent("first", allow_code=True)
    with pytest.raises(ValueError, match="do not fit the network"):
        tp.load_agent("first", network=Raw)
    heir = Settings(
        **SMALL, steps=512, init="first", opponents="first", teacher="first", eval_games=2
    )
    assert train(heir, "second", network=Local).num_timesteps == 512


@pytest.mark.parametrize("network", [RankNetwork, lambda: RankNetwork(8, 8, 2)])
def test_our_network_goes_through_the_same_door_and_then_needs_no_torch(network):
    model = train(Settings(**SMALL, steps=512), "run", network=network)
    obs = tp.Game(seed=0).observe()
    chances = [
        agent.probabilities(obs)
        for agent in (tp.load_agent("run"), TorchAgent(model.policy.network))
    ]
    np.testing.assert_allclose(*chances, atol=1e-5)


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (
            changed(lambda logits, values, _: (logits[:, 1:], values)),
            r"shape \[1, 114\].*\[1, 113\]",
        ),
        (changed(lambda logits, values, _: (logits, values[:, None])), r"\[1, 1\]"),
        (changed(lambda logits, values, _: logits), "must return logits"),
        (changed(lambda logits, values, _: (logits.log(), values)), "logits hold NaN"),
        (changed(lambda logits, values, _: (logits, values / 0)), "values hold NaN"),
        (changed(lambda logits, values, _: ((0 * logits).sqrt(), values)), "gradient of"),
        (changed(lambda logits, values, _: (logits.detach(), values)), "no parameter"),
        (
            changed(lambda logits, values, hidden: (logits + hidden[:, :1], values)),
            "only its values",
        ),
        (changed(lambda *_: {}["key"]), r"raised KeyError.*test_own_networks.py"),
        (changed(None, inputs="pixels"), "'features', 'observation'"),
        (Unsaved, "persistent buffer"),
        (torch.nn.Linear, "making it with no arguments"),
        (dict, "not a torch.nn.Module"),
        (Plain(), "a class, or a function"),
        ("networks", "module:factory"),
    ],
)
def test_a_faulty_network_is_refused_before_the_folder_is_made(network, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        train(Settings(**SMALL, steps=512), "run", network=network)
    assert not Path("run").exists()


class Gated(Plain):
    """Its policy reads the hidden hands, but only once its gate has left zero."""

    def __init__(self, learns):
        super().__init__()
        if learns:
            self.gate = torch.nn.Parameter(torch.zeros(()))
        else:
            self.register_buffer("gate", torch.zeros(()))

    def forward(self, ranks, table, hidden):
        return super().forward(ranks, table + self.gate * hidden.repeat(1, 2))


@pytest.mark.parametrize("learns", [True, False])
def test_a_policy_that_comes_to_read_the_hidden_hands_is_never_saved(learns):
    opener = Hooks(rollout_end=lambda model: model.policy.network.gate.fill_(1))
    with pytest.raises(ValueError, match="only its values"):
        train(Settings(**SMALL, steps=512), "run", network=lambda: Gated(learns), callback=opener)
    assert (Path("run").exists(), Path("run/model.safetensors").exists()) == (not learns, False)


def test_settings_that_would_not_reach_it_are_refused():
    with pytest.raises(ValueError, match="rank_width is for the package's network"):
        train(Settings(rank_width=64), "run", network=Plain)
    with pytest.raises(ValueError, match="critic_sees_hands would have no effect"):
        train(Settings(critic_sees_hands=True), "run", network=Plain)
    with pytest.raises(ValueError, match="do not fit the network"):
        train(Settings(**SMALL, init="novice"), "run", network=Plain)
    assert not Path("run").exists()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_network_that_diverges_later_keeps_its_last_checkpoint():
    calls = iter(range(200))
    network = changed(
        lambda logits, values, _: (logits, values if next(calls, None) is not None else values / 0)
    )
    with pytest.raises(ValueError, match="diverged"):
        train(Settings(**SMALL, steps=10**5, save_every=0), "run", network=network)
    assert all(np.isfinite(each).all() for each in read_model(Path("run")).weights.values())


@pytest.mark.parametrize("options", [{}, {"network": Raw, "optimizer_class": torch.optim.AdamW}])
def test_stock_maskable_ppo_takes_the_policy_and_gives_any_legal_move_a_likelihood(options):
    env = TableVecEnv(32, 2, "greedy", reward="score")
    MaskablePPO(RankPolicy, env, **PPO_SETTINGS, policy_kwargs=options).learn(1).save("model.zip")
    policy = MaskablePPO.load("model.zip").policy
    assert type(policy.optimizer) is options.get("optimizer_class", Soap)
    rows, masks = decisions(steps=30)
    actions = tp.load_agent("random", seed=0).act_batch(rows, masks)
    assert policy.evaluate_actions(*map(torch.tensor, (rows, actions, masks)))[1].min() > -20
    with pytest.raises(TypeError, match="no use for net_arch"):
        MaskablePPO(RankPolicy, env, policy_kwargs={"net_arch": [8]})


def test_our_network_with_a_hook_is_the_users_own():
    def hooked():
        network = RankNetwork(8, 8)
        network.register_forward_hook(lambda _, __, outputs: (-outputs[0], outputs[1]))
        return network

    model = train(Settings(**SMALL, steps=512), "run", network=hooked)
    assert model.collector._twin is None
    with pytest.raises(ValueError, match="Give the network again"):
        tp.load_agent("run")


def test_a_run_resumes_with_no_other_network_and_not_without_its_own():
    def sized(width):
        return lambda: RankNetwork(width, 8)

    train(Settings(**SMALL, steps=512), "run", network=sized(4))
    for network, cause in [
        (sized(8), "do not fit"),
        (Plain, "started with network"),
        (None, "Give the network again"),
    ]:
        with pytest.raises(ValueError, match=cause):
            train(Settings(**SMALL, steps=1024), "run", network=network, resume=True)
    assert (
        train(Settings(**SMALL, steps=1024), "run", network=sized(4), resume=True).num_timesteps
        == 1024
    )


def test_a_run_file_alone_imports_no_network(capsys):
    Path("run").mkdir()
    Path("odd-name.py").write_text("raise SystemExit('imported')")
    saved = {"format": 2, "first_format": 2, "agents": {}, "settings": {"network": "odd-name:Net"}}
    Path("run/run.json").write_text(json.dumps(saved))
    assert main(["train", "--resume", "--out=run"]) == 2
    assert "--allow-code" in capsys.readouterr().err
