"""`shape_reward` sees every move, and what it returns is learned."""

import numpy as np
import pytest
from networks import Hooks

import tenpennies_env as tp
from tenpennies_env.training import Settings, train

SMALL = {"tables": 16, "rollout": 512, "batch": 128, "teacher": None, "reshuffles": 0}
BUY = tp.action_id("buy")


def test_it_is_shown_each_decision_and_what_came_of_it():
    def shape(step):
        steps.append(step)
        return step.rewards + 1

    def note(_):
        episodes.extend(info for info in hooks.locals["infos"] if "episode" in info)

    steps, episodes, hooks = [], [], Hooks(step=note)
    settings = Settings(**SMALL, steps=4096, rounds=(1, 2))
    train(settings, "run", shape_reward=shape, callback=hooks)
    observation, seat, action, rewards, round_ended, done, progress = map(
        np.array, zip(*steps, strict=True)
    )
    seen = tp.observation_blocks(observation)
    rounds = seen["round"].argmax(-1)
    assert (round_ended[:-1] == (rounds[:-1] != rounds[1:])).all()
    assert (done == round_ended & (rounds == 1)).all()
    assert done.any()
    assert rewards.shape == (len(steps), 16, 2)
    assert not rewards[~round_ended].any()
    assert set(seat.ravel()) == {0, 1}
    is_discard = action >= tp.action_id("discard 2C")
    assert seen["hand"][is_discard, action[is_discard] - tp.action_id("discard 2C")].all()
    assert np.unique(progress).tolist() == [eighth / 8 for eighth in range(8)]
    assert episodes
    for info in episodes:
        own, other = np.roll(info["scores"], -info["seat"])
        assert info["episode"]["r"] == pytest.approx((other - own) / 100)


@pytest.mark.parametrize("bonus", [-1, 1])
def test_what_it_pays_for_is_learned(bonus):
    def shape(step):
        rewards = np.zeros_like(step.rewards)
        rewards[range(len(rewards)), step.seat] = bonus * (step.action == BUY)
        return rewards

    train(Settings(**SMALL, steps=4096, gamma=0, learn_from=1), "run", shape_reward=shape)
    chance = tp.load_agent("run").probabilities(tp.Game(seed=0).observe())[BUY]
    assert chance == pytest.approx(max(0, bonus), abs=0.1)


def test_gamma_discounts_by_a_seats_own_decisions():
    def shape(step):
        return np.ones_like(step.rewards)

    model = train(Settings(**SMALL, steps=512, gamma=0.5, gae_lambda=0), "run", shape_reward=shape)
    buffer = model._trajectories
    rows = np.flatnonzero(buffer._next[: buffer.count] >= 0)
    values = buffer.decisions.values
    meant = buffer.rewards[rows] + 0.5 * values[buffer._next[rows]] - values[rows]
    np.testing.assert_allclose(buffer.advantages[rows], meant, atol=1e-5)
    assert buffer.rewards[rows].min() == 1


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (lambda step: None, "an array of numbers, not None"),
        (lambda step: step.rewards.astype(str), "an array of numbers"),
        (lambda step: step.rewards[:, 0], r"\[16, 2\], not \[16\]"),
        (lambda step: step.rewards.T, r"not \[2, 16\]"),
        (lambda step: 0.0, r"not \[\]"),
        (lambda step: step.rewards + np.nan, "returned nan for seat 0 of table 0"),
        (lambda step: step.rewards - np.array([0, 1e39]), r"-1e\+39 for seat 1"),
    ],
)
def test_what_is_no_reward_is_refused_at_once(shape, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        train(Settings(**SMALL, steps=512, rounds=[1]), "run", shape_reward=shape)
