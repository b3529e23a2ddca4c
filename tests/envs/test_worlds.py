"""`sample_worlds` and `BatchEnv.from_games`: batches to search in."""

from collections import Counter

import numpy as np
import pytest
from scenes import Scene, Wanderer, moves, play_out, started

import tenpennies_env as tp

TABLES = [
    {"players": 2},
    {"players": 4, "rounds": (3, 7), "decks": 1, "reshuffles": 6},
    {"players": 8, "rounds": (5,), "decks": 8, "pennies": None},
]


def positions(scene, seat=0, count=40, **how):
    worlds = tp.sample_worlds(scene.env.observe(f"player_{seat}"), count, seed=0, **how)
    return [worlds.position(table) for table in range(count)]


def history(batch, steps=60):
    step, greedy, seen = batch.reset(), tp.load_agent("greedy"), []
    for _ in range(steps):
        step = batch.step(greedy.act_batch(step.observation, step.action_mask))
        seen.append(step.observation.tobytes())
    return seen


@pytest.mark.parametrize("likely", [False, True])
@pytest.mark.parametrize("options", TABLES, ids=str)
def test_every_world_is_a_sound_game_that_gives_back_the_observation(options, likely):
    env = started(1, **options)
    for step, action in enumerate(moves(env, Wanderer(1, buying=0.1))):
        if (step % 29 and not tp.action_name(action).startswith("meld")) or env.game.over:
            continue
        for obs in (env.last()[0], env.observe(f"player_{step % options['players']}")):
            worlds = tp.sample_worlds(obs, 3, seed=step, likely=likely)
            now = worlds.reset()
            for table in range(3):
                loaded = tp.Game(worlds.options, position=worlds.position(table))
                assert all(np.array_equal(loaded.observe(0)[key], obs[key]) for key in obs)
                assert np.array_equal(loaded.observe()["action_mask"], now.action_mask[table])
                assert np.array_equal(loaded.observe()["observation"], now.observation[table])


def test_unseen_cards_are_dealt_evenly():
    scene = Scene("3C 4C", "5C 6C 7C 8C 9C 5D 6D 7D 8D 9D", decks=1)
    held = Counter(card for world in positions(scene, count=2000) for card in world["hands"][1])
    expected = 2000 * 10 / 51
    assert held.pop("JK") == pytest.approx(2 * expected, rel=0.1)
    assert len(held) == 49
    assert all(count == pytest.approx(expected, rel=0.17) for count in held.values())


def test_a_reshuffled_stock_holds_what_went_into_it_in_any_order():
    scene = Scene("3C", "5C", phase="offer", discards="7C 8C 9C QS", short_stock=True, decks=1)
    stocks = {tuple(world["stock"]) for world in positions(scene.play("draw", "pass"))}
    assert stocks == {tuple(scene.stock), tuple(scene.stock[::-1])}


def test_likely_worlds_are_nearer_to_the_real_hand_than_uniform_ones():
    env, shared = started(0, players=2), Counter()
    for step, _ in enumerate(moves(env, tp.load_agent("expert"), limit=300)):
        if step % 10 == 0:
            real = env.state()[1068:][53 * (1 - env.game.actor) :][:53]
            for likely in (False, True):
                hands = tp.observation_blocks(
                    tp.sample_worlds(env.last()[0], 64, 0, likely=likely).state()
                )["hands"]
                shared[likely] += np.minimum(hands[:, 1], real).sum()
    assert shared[True] > 1.05 * shared[False]


def test_reset_goes_back_to_the_same_worlds_and_the_seed_decides_them():
    obs = started(players=2, rounds=(1, 2)).last()[0]
    worlds, again, other = (tp.sample_worlds(obs, 8, seed) for seed in (0, 0, 1))
    assert history(worlds) == history(worlds) == history(again) != history(other)


def test_a_batch_of_games_goes_on_as_each_of_them_would_and_leaves_them_alone():
    envs = [started(seed, players=3, reward="score", decks=2 + seed) for seed in range(3)]
    for steps, env in enumerate(envs):
        play_out(env, Wanderer(0), limit=20 * steps)
    games, greedy = [env.game for env in envs], tp.load_agent("greedy")
    batch = tp.BatchEnv.from_games(games)
    first = history(batch)
    assert [game.position() for game in games] == [env.position() for env in envs]
    step, paid = batch.reset(), 0
    for _ in range(300):
        actions = greedy.act_batch(step.observation, step.action_mask)
        step = batch.step(actions)
        for game, action, rewards in zip(games, actions, step.rewards, strict=True):
            assert rewards.tolist() == (game.step(action) or [0, 0, 0])
        paid += step.rewards.any()
    assert paid
    assert history(batch) == first


def test_what_cannot_be_searched_is_refused():
    over = Scene("5C", "6C").play("discard 5C").env
    for games, cause in [
        ([], "number of games"),
        (tp.Game(), "a list of tp.Game"),
        ([over], "a list of tp.Game"),
        ([over.game], "game 0 is over"),
        ([tp.Game(), tp.Game(tp.Options(2))], "one table size"),
        ([tp.Game(), tp.Game(reward="score")], "different rewards"),
    ]:
        with pytest.raises((TypeError, ValueError), match=cause):
            tp.BatchEnv.from_games(games)
    with pytest.raises(ValueError, match="game is over"):
        tp.sample_worlds(over.observe("player_0"))
    with pytest.raises(ValueError, match="count must be"):
        tp.sample_worlds(started().last()[0], 0)
