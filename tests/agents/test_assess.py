"""`assess`: the policy, and a chance of winning where a critic has learned one."""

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
    train(Settings(**SELF_PLAY, players=3, steps=200_000, init="novice", eval_games=3), tmp_path)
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
    with pytest.raises(ValueError, match=f"cannot assess.*{cause}.*--assess"):
        tp.load_agent(tmp_path).assess(*decisions(steps=1))


@pytest.mark.parametrize("network", [None, Plain])
def test_the_advised_command_teaches_any_network_to_assess_and_keeps_its_play(network, tmp_path):
    rows, masks = decisions(players=2, steps=20)
    first = "novice"
    if network:
        train(Settings(**SMALL, steps=20_000), first := tmp_path / "first", network=network)
    with pytest.raises(ValueError, match="tenpennies train") as refusal:
        tp.load_agent(first, allow_code=True).assess(rows, masks)
    names = {"IT": str(first), "NEW": str(tmp_path / "new")}
    flags = [names.get(word, word) for word in str(refusal.value).split("tenpennies ")[1].split()]
    small = "--steps 20000 --tables 64 --rollout 2048 --rounds 2 --games 0 --eval-games 2"
    assert main([*flags, *small.split(), "--allow-code"]) == 0
    chances, _ = tp.load_agent(tmp_path / "new", allow_code=True).assess(rows, masks)
    before = tp.load_agent(first, allow_code=True)
    meant = [
        before.probabilities({"observation": o, "action_mask": m})
        for o, m in zip(rows, masks, strict=True)
    ]
    assert np.abs(chances - meant).sum(axis=1).mean() < 0.05
