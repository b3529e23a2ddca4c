"""The SB3 VecEnv, in which opponents move in batches."""

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import VecMonitor

import tenpennies_env as tp
from tenpennies_env.training import TableVecEnv


def play(env, steps):
    agent, observations = tp.load_agent("greedy"), env.reset()
    for _ in range(steps):
        observations, *rest = env.step(agent.act_batch(observations, get_action_masks(env)))
        yield observations, *rest


def test_each_slot_is_one_seat_and_is_paid_its_own_rewards_once():
    env = TableVecEnv(6, 3, ["greedy", "random"], seed=0, reward="score", rounds=(1, 2))
    totals, seats = np.zeros(6), set()
    for observations, rewards, done, infos in play(env, 400):
        assert (tp.observation_blocks(observations)["actor"] == 0).all()
        totals += rewards
        for slot in np.flatnonzero(done):
            scores, seat = infos[slot]["scores"], infos[slot]["seat"]
            margin = (sum(scores) - scores[seat]) / 2 - scores[seat]
            assert totals[slot] == pytest.approx(margin / 100, abs=1e-5)
            totals[slot] = 0
            seats.add(seat)
    assert seats == {0, 1, 2}


def test_a_seed_repeats_and_the_arrays_are_fresh():
    kept = list(play(TableVecEnv(4, 2, "random", seed=5), 20))
    for old, new in zip(kept, play(TableVecEnv(4, 2, "random", seed=5), 20), strict=True):
        np.testing.assert_array_equal(old[0], new[0])
    assert (kept[0][0] != kept[-1][0]).any()


class Batched:
    def __init__(self):
        self.sizes = []

    def act(self, obs):
        raise AssertionError("act_batch should be used")

    def act_batch(self, observations, masks):
        self.sizes.append(len(masks))
        return masks.argmax(axis=1)


def test_opponents_move_in_batches():
    opponent = Batched()
    list(play(TableVecEnv(64, 2, opponent, seed=0), 5))
    assert max(opponent.sizes) > 20


class Remembering:
    """Fails if it is shown a second game without a reset."""

    def reset(self, seed):
        self.stock = 1000

    def act(self, obs):
        stock = tp.observation_blocks(obs["observation"])["stock_size"]
        assert stock <= self.stock
        self.stock = stock
        return int(obs["action_mask"].argmax())


def test_an_agent_with_memory_sees_one_game_at_a_time():
    env = TableVecEnv(3, 2, Remembering, seed=0, rounds=(7,), reshuffles=0)
    assert sum(done.sum() for _, _, done, _ in play(env, 80)) > 3


@pytest.mark.parametrize("actions", [[303, 303], [-1, -1], [2], [2.0, 2.0]])
def test_bad_actions_are_refused_and_change_nothing(actions):
    env = TableVecEnv(2, 2, seed=0)
    env.reset()
    masks = env.action_masks()
    with pytest.raises(ValueError, match=r"illegal|action ids"):
        env.step(np.array(actions))
    np.testing.assert_array_equal(env.action_masks(), masks)


def test_a_second_reset_goes_on_from_the_seed():
    first, second = (TableVecEnv(4, 2, seed=3) for _ in range(2))
    opening = first.reset(), second.reset()
    following = first.reset()
    assert (following == second.reset()).all()
    assert (following != opening[0]).any()


def test_a_failing_opponent_is_named_with_its_position():
    class Stubborn:
        def act(self, obs):
            return 303

    with pytest.raises(tp.AgentError, match="'Stubborn' played an illegal move") as caught:
        list(play(TableVecEnv(4, 2, Stubborn, seed=0), 5))
    assert caught.value.position["phase"] == "offer"


def test_stock_maskable_ppo_runs_on_it():
    env = VecMonitor(TableVecEnv(8, 2, rounds=(1,)))
    model = MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(512)
    assert len(model.ep_info_buffer) > 0
