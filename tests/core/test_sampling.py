"""`sample_world`: whole games that fit one seat's observation."""

from collections import Counter

import numpy as np
import pytest
from scenes import Scene, Wanderer, moves, started

import tenpennies_env as tp
from tenpennies_env.core.observation.layout import OBS

OPTIONAL_KEYS = ("known", "discarded", "recycled")
TABLES = [
    {"players": 2},
    {"players": 3, "rounds": (1, 5), "pennies": None, "buy_own_discard": False},
    {"players": 4, "rounds": (3, 7), "decks": 1, "reshuffles": 6},
    {"players": 5, "rounds": (2, 6), "pennies": 0, "reshuffles": 0},
    {"players": 8, "rounds": (5,), "decks": 8, "pennies": 1000},
]


def assert_fits(obs, options, seed):
    world = tp.sample_world(obs, seed)
    loaded = tp.env(**options)
    loaded.reset(options={"position": world.position()})
    assert world.options == tp.Options(**options)
    for seen in (world.observe(0), loaded.observe("player_0")):
        assert seen["observation"].tobytes() == obs["observation"].tobytes()
        assert seen["action_mask"].tobytes() == obs["action_mask"].tobytes()


def worlds(scene, seat=0, count=40):
    obs = scene.env.observe(f"player_{seat}")
    return [tp.sample_world(obs, seed).position() for seed in range(count)]


@pytest.mark.parametrize("options", TABLES, ids=str)
def test_a_world_gives_back_the_observation(options):
    env, forgetful = started(1, **options), tp.env(**options)
    player = Wanderer(1, buying=0.1)
    for step, action in enumerate(moves(env, player)):
        if step % 23 == 0 or tp.action_name(action).startswith("meld"):
            seat = f"player_{step % options['players']}"
            assert_fits(env.observe(seat), options, step)
            bare = {key: value for key, value in env.position().items() if key not in OPTIONAL_KEYS}
            forgetful.reset(options={"position": bare})
            assert_fits(forgetful.observe(seat), options, step)
    assert_fits(env.observe("player_1"), options, 0)  # the game is over


def test_rebuilt_sets_allow_the_same_play():
    options = {"players": 5, "rounds": (1, 5, 7)}
    env, most_sets = started(2, **options), 0
    for step, action in enumerate(moves(env, tp.load_agent("greedy"))):
        real = env.position()
        if not tp.action_name(action).startswith("meld") or real["phase"] == "over":
            continue
        rebuilt = real | {"sets": tp.sample_world(env.observe("player_0"), 0).position()["sets"]}
        games = [tp.Game(tp.Options(**options), 0, position) for position in (real, rebuilt)]
        player, most_sets = Wanderer(step), max(most_sets, len(real["sets"]))
        for _ in range(100):
            if games[0].over:
                break
            assert games[0].legal_actions() == games[1].legal_actions()
            action = player.act(games[0].observe())
            assert games[0].step(action) == games[1].step(action)
    assert most_sets >= 6


def test_the_seed_decides_the_world_and_the_real_cards_do_not():
    one = Scene("3C 4C", "5C 6C JK", stock="7C", decks=1)
    other = Scene("3C 4C", "KH KS 7C", stock="JK", decks=1)
    assert worlds(one, count=5) == worlds(other, count=5)
    assert len({str(world) for world in worlds(one, count=5)}) == 5


def test_unseen_cards_are_dealt_evenly():
    scene = Scene("3C 4C", "5C 6C 7C 8C 9C 5D 6D 7D 8D 9D", decks=1)
    held = Counter(card for world in worlds(scene, count=400) for card in world["hands"][1])
    expected = 400 * 10 / 51
    assert held.pop("JK") == pytest.approx(2 * expected, rel=0.25)
    assert len(held) == 49
    assert all(count == pytest.approx(expected, rel=0.4) for count in held.values())


def test_a_card_seen_bought_stays_with_its_buyer():
    scene = Scene("3C 4C", "5C 6C", "7C 8C", phase="offer", turn=1, discards="9D QS").play("buy")
    assert all("QS" in world["hands"][2] for world in worlds(scene, seat=2))
    assert all("QS" in world["hands"][1] for world in worlds(scene, seat=0))


def test_a_reshuffled_stock_holds_what_went_into_it():
    scene = Scene("3C", "5C", phase="offer", discards="7C 8C 9C QS", short_stock=True, decks=1)
    scene.play("draw", "pass")
    assert scene.reshuffles_used == 1
    assert all(sorted(world["stock"]) == sorted(scene.stock) for world in worlds(scene))


def test_a_player_with_half_a_contract_holds_the_other_half():
    scene = Scene("3C", "7C 7D 7H 7S JK 9C 9D 9H 2C AS", round=5, turn=1).play("meld 7C 7D 7H 7S")
    for seed in range(20):
        world = tp.sample_world(scene.env.observe("player_0"), seed)
        assert tp.action_name(world.legal_actions()[0]).startswith("meld")


def test_the_vector_alone_will_do():
    obs = started().observe("player_2")
    as_floats = obs["observation"].astype(np.float32)
    assert tp.sample_world(as_floats, 3).position() == tp.sample_world(obs, 3).position()


@pytest.mark.parametrize(
    ("obs", "error", "words"),
    [
        (None, TypeError, "expected a dict"),
        ({"action_mask": []}, TypeError, "expected a dict"),
        (np.zeros(7), ValueError, "shape"),
        (np.zeros(OBS.itemsize), ValueError, "no game gives this observation"),
        (np.full(OBS.itemsize, 256), ValueError, "out of range"),
        (np.full(OBS.itemsize, np.nan), ValueError, "out of range"),
    ],
)
def test_what_is_no_observation_is_refused(obs, error, words):
    with pytest.raises(error, match=words):
        tp.sample_world(obs)


def test_a_damaged_observation_is_refused_or_still_fits():
    env = started(3, players=3, rounds=(5,), decks=1)
    next(None for _ in moves(env, tp.load_agent("greedy")) if len(env.position()["sets"]) > 2)
    vector, refused = env.observe("player_0")["observation"], 0
    for index in range(len(vector)):
        damaged = vector.copy()
        damaged[index] += 1
        try:
            world = tp.sample_world(damaged, index)
        except ValueError:
            refused += 1
        else:
            assert np.array_equal(world.observe(0)["observation"], damaged)
    assert refused > 0.8 * len(vector)
