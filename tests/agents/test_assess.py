"""`assess`: the policy, and a chance of winning where a critic has learned one."""

import json

import numpy as np
import pytest
from networks import Plain
from scenes import decisions

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.training import Settings, train

SMALL = {"tables": 64, "rollout": 2048, "batch": 256, "rounds": (2,), "reshuffles": 0}
SELF_PLAY = {**SMALL, "reward": "win", "opponents": "self", "learn_from": 1}


def test_a_short_run_of_self_play_knows_who_is_winning(tmp_path):
    train(Settings(**SELF_PLAY, players=3, steps=100_000, init="novice"), tmp_path)
    agent = tp.load_agent(tmp_path, seed=0)
    batch = tp.BatchEnv(600, players=3, seed=1, rounds=(2,), reshuffles=0)
    step, playing, said = batch.reset(), np.ones(600, bool), []
    shares = np.zeros((600, 3))
    while playing.any():
        wins = agent.assess(step.observation, step.action_mask)[1]
        said.append(np.column_stack([np.arange(600), step.seat, wins])[playing])
        step = batch.step(agent.act_batch(step.observation, step.action_mask))
        shares[playing & step.done] = (step.rewards[playing & step.done] * 2 + 1) / 3
        playing &= ~step.done
    tables, seats, wins = np.concatenate(said).T
    truth = shares[tables.astype(int), seats.astype(int)]
    for part in (wins < 0.2, wins > 0.5):
        assert part.mean() > 0.05
        assert wins[part].mean() == pytest.approx(truth[part].mean(), abs=0.1)


@pytest.mark.parametrize("network", [None, Plain])
def test_it_gives_each_rows_probabilities(network, tmp_path):
    train(Settings(**SELF_PLAY, steps=1), tmp_path, network=network)
    agent, (rows, masks) = tp.load_agent(tmp_path, network=network), decisions(steps=140)
    chances, wins = agent.assess(rows, masks)
    assert ((wins >= 0) & (wins <= 1)).all()
    for row in range(0, len(rows), 97):
        alone = agent.probabilities({"observation": rows[row], "action_mask": masks[row]})
        np.testing.assert_allclose(chances[row], alone, atol=1e-5)
    assert [part.shape for part in agent.assess(rows[:0], masks[:0])] == [(0, 304), (0,)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"reward": "score"}, "'score' reward"),
        ({"critic_sees_hands": True}, "hidden hands"),
        ({"learn_from": 0.5}, "biased its critic"),
        ({"opponents": "greedy"}, "too few of its opponents"),
    ],
)
def test_a_critic_that_learned_something_else_says_so(change, cause, tmp_path):
    train(Settings(**SELF_PLAY | change, steps=1), tmp_path)
    with pytest.raises(ValueError, match=f"cannot assess.*{cause}.*--reward win"):
        tp.load_agent(tmp_path).assess(*decisions(steps=1))


def test_the_advised_run_can_assess_and_imitates_its_first_weights_throughout(tmp_path):
    rows, masks = decisions(steps=2)
    with pytest.raises(ValueError, match="tenpennies train") as refusal:
        tp.load_agent("novice").assess(rows, masks)
    flags = str(refusal.value).split("tenpennies ")[1].replace("IT", "novice").split()
    small = ["--steps", "1", "--tables", "8", "--rollout", "512", "--rounds", "1"]
    assert main([*flags, *small, "--out", str(tmp_path)]) == 0
    assert tp.load_agent(tmp_path).assess(rows, masks)[1].shape == (len(rows),)
    settings = json.loads((tmp_path / "run.json").read_text())["settings"]
    assert settings["teacher"] == settings["init"] == "novice"
    assert settings["teacher_steps"] >= 10**9
