"""The one-seat Gymnasium environment, and Stable-Baselines3 on it."""

import copy
import functools

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scenes import Scene, moves, started

import tenpennies_env as tp

SOLO_ID = "tenpennies/TenPenniesSolo-v0"


class Spy:
    """Plays as greedy, and notes what it is told."""

    def __init__(self):
        self.greedy = tp.load_agent("greedy")
        self.seeds, self.seen = [], []

    def reset(self, seed):
        self.seeds.append(seed)

    def act(self, obs):
        self.seen.append(obs)
        return self.greedy.act(obs)


def finish(env, observation):
    """Play the learner as greedy. Returns each step's reward, and the last info."""
    greedy, rewards, over = tp.load_agent("greedy"), [], False
    while not over:
        assert env.observation_space.contains(observation)
        action = greedy.act({"observation": observation, "action_mask": env.action_masks()})
        observation, reward, over, truncated, info = env.step(action)
        assert not truncated
        assert np.array_equal(info.pop("action_mask"), env.action_masks())
        rewards.append(reward)
    return rewards, info


@pytest.mark.parametrize("players", [2, 4, 8])
def test_gymnasiums_check_env(players):
    env = gymnasium.make(SOLO_ID, players=players, opponents="random", on_illegal="forfeit")
    check_env(env.unwrapped, skip_render_check=True)


def test_gymnasium_makes_it_by_name():
    env = gymnasium.make(SOLO_ID, players=2, seat=1)
    _, info = env.reset(seed=0)
    assert (info["seat"], set(info)) == (1, {"seat", "action_mask"})
    assert not env.step(env.get_wrapper_attr("action_masks")().argmax())[2]


def test_the_seat_varies_between_games_unless_it_is_fixed():
    for seat, expected in [(None, {0, 1, 2}), (0, {0}), (2, {2})]:
        env = tp.SoloEnv(players=3, seat=seat)
        env.reset(seed=0)
        for_games = {(env.reset()[1]["seat"], env.position()["actor"]) for _ in range(30)}
        assert for_games == {(seat, seat) for seat in expected}


@pytest.mark.parametrize("reward", ["win", "score", "money"])
@pytest.mark.parametrize("seat", range(3))
def test_the_learner_is_paid_what_its_seat_gets_in_the_full_environment(seat, reward):
    options = {"players": 3, "rounds": (1, 2, 5), "reward": reward}
    full = started(2, **options)
    due = [0] if full.agent_selection == f"player_{seat}" else []  # a sum for each decision
    for _ in moves(full, tp.load_agent("greedy")):
        if due:
            due[-1] += full.rewards[f"player_{seat}"]
        if full.agent_selection == f"player_{seat}" and not full.terminations["player_0"]:
            due.append(0)
    solo = tp.SoloEnv(seat=seat, **options)
    rewards, info = finish(solo, solo.reset(seed=2)[0])
    assert any(rewards)
    assert rewards == pytest.approx(due)
    assert info == {"seat": seat, "scores": full.position()["scores"]}
    assert np.array_equal(solo.state(), full.state())


def test_a_reward_paid_before_the_first_decision_is_not_lost():
    options = {"rounds": (1, 2), "decks": 4, "reward": "score"}
    env = tp.SoloEnv(players=2, seat=1, **options)
    env.reset(seed=0, options={"position": Scene("5C", "JK", **options).start})
    assert env.step(env.action_masks().argmax())[1] == -0.5


def test_a_pool_is_drawn_from_for_each_seat_and_game():
    def spy(name):
        return type(name, (Spy,), {"reset": lambda self, seed: seated.append(name)})

    env, line_ups = tp.SoloEnv(players=3, opponents=[spy("a"), spy("b")], rounds=(1,)), set()
    for seed in range(16):
        seated = []
        finish(env, env.reset(seed=seed)[0])
        line_ups.add("".join(sorted(seated)))
    assert line_ups == {"aa", "ab", "bb"}


def test_an_opponent_gets_its_own_observation_and_nothing_else():
    spy = Spy()
    env = tp.SoloEnv(players=2, opponents=spy, seat=1, decks=4, rounds=(1,))
    scene = Scene("5C 9S", "6C")
    env.reset(options={"position": scene.start})
    assert spy.seen[0].keys() == {"observation", "action_mask"}
    assert np.array_equal(spy.seen[0]["observation"], scene.env.observe("player_0")["observation"])


def test_a_seed_decides_the_seat_the_pool_and_the_opponents_moves():
    def three_games(env):
        return [finish(env, env.reset(seed=seed)[0]) for seed in (5, None, None)]

    env = tp.SoloEnv(players=3, opponents=["random", "greedy"], rounds=(1,), reward="score")
    assert three_games(env) == three_games(env)


def test_a_copy_in_mid_game_goes_on_identically():
    env = tp.SoloEnv(players=2, opponents="random", rounds=(1, 2), reward="score")
    observation, _ = env.reset(seed=0)
    twin = copy.deepcopy(env)
    assert finish(twin, observation) == finish(env, observation)


def test_an_illegal_move_can_forfeit():
    env = tp.SoloEnv(players=3, on_illegal="forfeit")
    env.reset(seed=0)
    assert env.step(env.action_masks().argmin())[1:3] == (-1, True)
    assert not env.action_masks().any()


@pytest.fixture(scope="module")
def model():
    sb3_contrib = pytest.importorskip("sb3_contrib")
    env = tp.SoloEnv(players=2, rounds=(1,), reward="score")
    return sb3_contrib.MaskablePPO("MlpPolicy", env, n_steps=256, n_epochs=1, seed=0).learn(512)


def test_stock_maskable_ppo_trains_through_whole_games(model):
    assert model.num_timesteps == 512
    assert len(model.ep_info_buffer) > 0


@pytest.mark.parametrize("deterministic", [False, True])
def test_a_wrapped_model_is_a_legal_and_repeatable_opponent(model, deterministic):
    env = tp.SoloEnv(2, tp.SB3Agent(model, deterministic=deterministic), rounds=(1,))
    assert finish(env, env.reset(seed=0)[0]) == finish(env, env.reset(seed=0)[0])


def test_a_wrapped_model_chooses_as_the_model_does(model):
    env, agent = started(players=2), tp.SB3Agent(model, deterministic=True)
    for _ in moves(env, agent, limit=20):
        obs = env.last()[0]
        action, _ = model.predict(
            obs["observation"], action_masks=obs["action_mask"] == 1, deterministic=True
        )
        assert agent.act(obs) == action


def test_an_unwrapped_model_is_refused_with_a_hint(model):
    with pytest.raises(TypeError, match="SB3Agent"):
        tp.SoloEnv(opponents=model)
    with pytest.raises(TypeError, match="MaskablePPO"):
        tp.SB3Agent("model.zip")


def test_masks_work_in_subprocesses(model):
    from stable_baselines3.common.vec_env import SubprocVecEnv

    make = functools.partial(tp.SoloEnv, players=2, rounds=(1,))
    envs = SubprocVecEnv([make, make])
    try:
        # An action outside its mask would raise in the subprocess.
        learner = type(model)("MlpPolicy", envs, n_steps=128, n_epochs=1, seed=0).learn(256)
    finally:
        envs.close()
    assert learner.num_timesteps == 256
