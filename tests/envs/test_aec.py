"""The PettingZoo environment, and `Game` under it."""

import copy
import pickle

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, seed_test
from scenes import Scene, Wanderer, is_over, moves, play_out, started

import tenpennies_env as tp

COPIERS = [copy.deepcopy, lambda original: pickle.loads(pickle.dumps(original))]


# api_test warns of every dict observation outside its own list of games, and of empty masks.
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("players", range(2, 9))
def test_pettingzoos_api_test(players):
    api_test(tp.env(players=players, rounds=(1, 5), reshuffles=0, reward="score"), num_cycles=600)


@pytest.mark.parametrize("players", range(2, 9))
def test_pettingzoos_seed_test(players):
    seed_test(lambda: tp.env(players=players), num_cycles=30)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
def test_pettingzoo_makes_it_by_name():
    env = pettingzoo.make("aec", "tenpennies/TenPennies-v0", players=3)
    env.reset(seed=0)
    assert isinstance(env.unwrapped, tp.raw_env)
    assert env.unwrapped.position() == started(0, players=3).position()


def test_the_defaults_are_the_standard_four_player_game():
    assert started().game.options == tp.Options(4, (1, 2, 3, 4, 5, 6, 7), 10, 3, None, True)


def test_spaces_are_the_same_at_every_table():
    small, large = tp.env(players=2, pennies=0), tp.env(players=8, decks=8, pennies=None)
    assert small.observation_space("player_0") == large.observation_space("player_7")
    assert small.action_space("player_0").n == large.action_space("player_7").n == 304
    assert small.state_space == large.state_space


@pytest.mark.parametrize("reward", ["win", "score", "money"])
@pytest.mark.parametrize("players", [2, 5])
def test_each_seat_gets_its_own_rewards_exactly_once(players, reward):
    env, player = started(players=players, reward=reward, rounds=(1, 2, 5)), Wanderer(0)
    from_last, from_rewards = np.zeros((2, players))
    for agent in env.agent_iter():
        obs, paid, terminated, _, _ = env.last()
        from_last[env.possible_agents.index(agent)] += paid
        env.step(None if terminated else player.act(obs))
        from_rewards += [env.rewards.get(name, 0) for name in env.possible_agents]
    scores, paid = (np.array(env.position()[key]) for key in ("scores", "paid"))
    shares = (scores == scores.min()) / (scores == scores.min()).sum()
    due = {
        "win": (shares * players - 1) / (players - 1),
        "score": ((scores.sum() - scores) / (players - 1) - scores) / 100,
        "money": shares * paid.sum() - paid,
    }[reward]
    assert due.any()
    assert from_last == pytest.approx(due)
    assert from_rewards == pytest.approx(due)


def test_observations_are_the_callers_to_keep_or_change():
    env = started()
    kept, changed = env.last()[0], env.last()[0]
    before = copy.deepcopy(kept)
    changed["observation"][:], changed["action_mask"][:] = 0, 1
    assert all(np.array_equal(env.last()[0][key], before[key]) for key in before)
    play_out(env, Wanderer(0), limit=9)
    assert all(np.array_equal(kept[key], before[key]) for key in before)


@pytest.mark.parametrize("copier", COPIERS, ids=["deepcopy", "pickle"])
def test_a_copy_in_mid_game_goes_on_identically_and_independently(copier):
    env = started(players=2, reward="score", rounds=(1, 6, 7))
    play_out(env, Wanderer(0), limit=40)
    twin, before = copier(env), env.position()
    actions = play_out(twin, Wanderer(1))
    assert env.position() == before
    assert play_out(env, Wanderer(1)) == actions
    assert (env.position(), env.rewards) == (twin.position(), twin.rewards)
    env.reset()
    twin.reset()
    assert env.position() == twin.position()


def test_game_plays_as_the_environment_does():
    env = started(4, players=3, rounds=(1, 2), reward="score")
    game = tp.Game(tp.Options(players=3, rounds=(1, 2)), seed=4, reward="score")
    payments = 0
    for action in moves(env, Wanderer(0)):
        assert action in game.legal_actions()
        rewards = game.step(action)
        payments += rewards is not None
        assert (rewards or [0, 0, 0]) == list(env.rewards.values())
        assert np.array_equal(game.state(), env.state())
    assert (game.over, payments, game.scores) == (True, 2, env.position()["scores"])


def test_the_environments_game_is_a_copy():
    env = started()
    game, before = env.game, env.position()
    game.copy().step(tp.action_id("buy"))
    assert game.position() == before
    game.step(tp.action_id("buy"))
    assert env.position() == before != game.position()


@pytest.mark.parametrize(
    ("reward", "cost"), [("win", 1), ("score", 2 * 4 * 5.6), ("money", 7 + 2 * 4 * 81)]
)
def test_a_forfeit_costs_the_documented_amount_and_the_others_share_it(reward, cost):
    options = {"reward": reward, "on_illegal": "forfeit", "rounds": (1, 3, 6), "decks": 4}
    scene = Scene("5C", "6C", "7C", round=3, turn=1, paid=[1, 7, 2], **options).play("buy")
    assert scene.rewards() == pytest.approx([cost / 2, -cost, cost / 2])
    assert (scene.phase, scene.legal()) == ("over", set())
    for _ in scene.env.agent_iter():
        assert scene.env.last()[2]
        scene.env.step(None)
    scene.env.reset()
    assert not is_over(scene.env)


class Hoarder:
    """Seat 0 buys every card that it can, and nobody lays: the worst play there is."""

    def __init__(self, env):
        self.env = env

    def act(self, obs):
        if obs["action_mask"][tp.action_id("buy")]:
            return int(obs["action_mask"].argmax()) if self.env.game.actor else tp.action_id("buy")
        discards = obs["action_mask"].nonzero()[0]
        discards = discards[discards >= tp.action_id("discard 2C")]
        by_cost = sorted(discards, key=lambda action: (action - 251 < 4, action))
        return int(by_cost[-1 if self.env.game.actor else 0])


@pytest.mark.parametrize("reward", ["win", "score", "money"])
def test_a_forfeit_is_no_better_than_the_worst_legal_play(reward):
    options = {"players": 2, "pennies": None, "reward": reward, "on_illegal": "forfeit"}
    legal, illegal = started(**options), started(**options)
    total = sum(legal.rewards["player_0"] for _ in moves(legal, Hoarder(legal)))
    illegal.step(tp.action_id("discard JK"))
    assert min(illegal.rewards.values()) <= total < 0


def test_the_highest_scoring_game_stays_in_bounds_and_loads_again():
    env = started(players=2, pennies=None, decks=8, reshuffles=100)
    space = env.observation_space("player_0")
    for _ in moves(env, Hoarder(env)):
        assert space.contains(env.observe("player_0"))
    position = env.position()
    assert position["scores"][0] > 30_000
    assert tp.observation_blocks(env.state())["scores"][:2].tolist() == position["scores"]
    env.reset(options={"position": position})
    assert env.position() == position
