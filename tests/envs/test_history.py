"""`history=N` in every environment is that seat's `view.array(N)`."""

import copy
import dataclasses
import pickle
from collections import Counter

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

import tenpennies_env as tp
from tenpennies_env.training import TableVecEnv

SHORT = {"rounds": [1, 2], "reshuffles": 1}
GREEDY = tp.load_agent("greedy")


def played_on(options, seed, moves):
    game = tp.Game(options, seed)
    for _ in range(moves):
        game.step(GREEDY.act(game.observe()))
    return game


@pytest.mark.parametrize(("players", "length", "start"), [(2, 5, 0), (3, 64, 40), (8, 2048, 0)])
def test_each_seat_of_the_aec_environment_has_its_own(players, length, start):
    env = tp.env(players=players, history=length, **SHORT)
    position = played_on(tp.Options(players, **SHORT), 1, start).position()
    env.reset(seed=0, options={"position": position} if start else None)
    while not env.game.over:
        env.step(GREEDY.act(env.last()[0]))
        env = pickle.loads(pickle.dumps(env)) if len(env.view().events) % 50 == 0 else env
        for agent in env.agents[:3]:
            obs = env.observe(agent)
            assert env.observation_space(agent).contains(obs)
            assert np.array_equal(obs["history"], env.view(agent).array(length))


@pytest.mark.parametrize(("players", "length", "threads"), [(2, 1, 1), (3, 100, 2), (8, 2048, 1)])
def test_a_batch_follows_the_aec_environment_through_resets_and_copies(players, length, threads):
    batch = tp.BatchEnv(3, players, seed=5, history=length, threads=threads, **SHORT)
    env = tp.env(players=players, history=length, **SHORT)
    step, games = batch.reset(), 0
    env.reset(seed=5)
    while games < 2:
        assert np.array_equal(batch.history()[0], env.last()[0]["history"])
        actions = GREEDY.act_batch(step.observation, step.action_mask)
        step = batch.step(actions)
        env.step(actions[0])
        if step.done[0]:
            games, batch = games + 1, copy.deepcopy(batch)
            env.reset()
    batch.reset(seed=5)
    env.reset(seed=5)
    assert np.array_equal(batch.history()[0], env.last()[0]["history"])
    assert (batch.history().shape, batch.history().dtype) == ((3, length, 4), np.int16)


def test_a_batch_made_from_games_opens_as_a_position_does():
    game = played_on(tp.Options(3), 0, 45)
    batch, env = tp.BatchEnv.from_games([game], history=128), tp.env(players=3, history=128)
    env.reset(options={"position": game.position()})
    for _ in range(2):
        step = batch.reset()
        assert np.array_equal(batch.history()[0], env.last()[0]["history"])
        batch.step(step.action_mask.argmax(axis=1))


def test_a_buy_that_empties_the_stock_tells_the_cards_from_before_and_after_the_reshuffle():
    position = played_on(tp.Options(3), 0, 0).position()
    position["discards"][:0], position["stock"] = position["stock"][1:], position["stock"][:1]
    env = tp.env(players=3)
    env.reset(seed=0, options={"position": position | {"actor": (position["turn"] + 1) % 3}})
    buyer, before = env.agent_selection, Counter(env.view().hand)
    env.step(tp.action_id("buy"))
    bought, reshuffle, drawn = env.view(buyer).events[-3:]
    assert Counter(bought.cards + bought.drawn) == Counter(env.view(buyer).hand) - before
    assert position["stock"][0] in bought.drawn
    assert (reshuffle.kind, drawn.kind, drawn.drawn) == ("reshuffle", "draw", (None,))


def test_one_seat_environments_show_a_dict_up_to_the_games_end():
    env = tp.SoloEnv(3, history=32, **SHORT)
    (obs, info), over = env.reset(seed=0), False
    while not over:
        obs, _, over, _, info = env.step(GREEDY.act(obs | info))
        assert env.observation_space.contains(obs)
        assert np.array_equal(obs["history"], env.view().array(32))


def test_a_vector_gives_the_ended_games_history_and_then_the_next_games():
    tables = TableVecEnv(2, 3, seed=0, history=2048, **SHORT)
    obs, done = tables.reset(), [False]
    while not done[0]:
        before = obs["history"][0]
        obs, _, done, infos = tables.step(
            GREEDY.act_batch(obs["observation"], tables.action_masks())
        )
        after = infos[0]["terminal_observation"]["history"] if done[0] else obs["history"][0]
        rows = np.count_nonzero(before[:, 0])
        assert np.array_equal(after[:rows], before[:rows])
        assert after[rows, 1] == 1  # the learner's own move
    assert tables.observation_space.contains(infos[0]["terminal_observation"])
    assert after[after[:, 0] == 12, 3].sum() == sum(infos[0]["scores"])
    assert obs["history"][0, obs["history"][0, :, 0] == 1, 3].tolist() == [1]


@pytest.mark.filterwarnings("ignore")
def test_the_libraries_own_checks_pass():
    api_test(tp.env(players=2, history=8, **SHORT), num_cycles=50)
    check_env(tp.SoloEnv(2, history=8, on_illegal="forfeit", **SHORT), skip_render_check=True)


def test_the_features_keep_the_history():
    solo, aec = tp.with_features(tp.SoloEnv(2, history=8)), tp.with_features(tp.env(history=8))
    obs, _ = solo.reset(seed=0)
    aec.reset(seed=0)
    assert solo.observation_space.contains(obs)
    assert aec.observation_space("player_0").contains(aec.observe("player_0"))
    assert np.array_equal(obs["history"], solo.unwrapped.view().array(8))


@pytest.mark.parametrize("make", [tp.env, tp.SoloEnv, tp.BatchEnv, TableVecEnv])
@pytest.mark.parametrize("length", [-1, 65_537, 1.5, True, "64"])
def test_a_bad_length_is_refused(make, length):
    with pytest.raises((ValueError, TypeError), match="history"):
        make(history=length)


def test_a_batch_says_if_it_keeps_none_or_has_no_room():
    with pytest.raises(ValueError, match="make it with history="):
        tp.BatchEnv(2).history()
    with pytest.raises(ValueError, match="a history of 65,536"):
        tp.BatchEnv(100_000, 8, history=65_536)


@pytest.mark.parametrize("seat", [0, 2, None])
def test_a_view_stays_as_it_was_and_so_do_its_copies(seat):
    game, moves = tp.Game(tp.Options(3, **SHORT), 0), []
    while not game.over:
        moves.append(GREEDY.act(game.observe()))
        game.step(moves[-1])
    view = tp.Record(game.options, 0, moves).view(seat)
    for twin in (pickle.loads(pickle.dumps(view)), dataclasses.replace(view), copy.copy(view)):
        assert twin == view
        assert np.array_equal(twin.array(None), view.array(None))
    env = tp.env(players=3, **SHORT)
    env.reset(seed=0)
    views = [env.view("player_0") for move in moves[:60] if not env.step(move)]
    assert views[::-7] == [tp.Record(game.options, 0, moves[:n]).view(0) for n in range(60, 0, -7)]
