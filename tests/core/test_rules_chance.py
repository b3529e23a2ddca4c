"""The cut, the deals and the reshuffles: fair, repeatable, and independent of play."""

import random

import numpy as np
import pytest
from scenes import Scene, Wanderer, moves, play_out, started

import tenpennies_env as tp

TABLES = 4000


def is_even(counts, shares=None):
    """Whether each count is within five standard deviations of its share."""
    shares = np.full(len(counts), 1 / len(counts)) if shares is None else shares
    expected = np.sum(counts) * shares
    return bool((abs(counts - expected) < 5 * np.sqrt(expected * (1 - shares))).all())


def first_deals(tables, **options):
    batch = tp.BatchEnv(tables, seed=0, **options)
    batch.reset()
    return tp.observation_blocks(batch.state())


@pytest.mark.parametrize("players", range(2, 9))
def test_the_cut_favours_no_seat(players):
    dealers = first_deals(TABLES, players=players)["dealer"]
    assert is_even(np.bincount(dealers, minlength=players))


def test_tied_cuts_are_cut_again():
    # Eight players often tie. Giving ties to the first or last seat would favour half the table.
    dealers = first_deals(TABLES, players=8, decks=8)["dealer"]
    assert is_even(np.bincount(dealers // 4))


def test_every_card_is_as_likely_in_each_place():
    deals = first_deals(TABLES, players=2)
    shares = np.array([1] * 52 + [2]) / 54
    assert is_even(deals["top_discard"].sum(axis=0), shares)
    for seat in (0, 1):
        assert is_even(deals["hands"][:, seat].sum(axis=0), shares)
    for depth in (0, 30):
        assert is_even(np.bincount(deals["stock"][:, depth] - 1, minlength=53), shares)


def test_a_reshuffle_gives_every_order_the_same_chance():
    scene = Scene("5C", "6C", phase="offer", discards="8C 9C TC QS", short_stock=True, decks=1)
    game, orders = scene.env.game, []
    for seed in range(600):
        game.reset(seed, scene.start)
        game.step(tp.action_id("draw"))
        game.step(tp.action_id("pass"))
        orders.append("".join(game.position()["stock"]))
    counts = np.unique(orders, return_counts=True)[1]
    assert len(counts) == 6
    assert is_even(counts)


def dealt_cards(env, agent):
    """Each round's dealer and cards, for this game and the next."""

    def cards_now():
        position = env.position()
        return [position[key] for key in ("round", "dealer", "hands", "stock", "discards")]

    deals = []
    for _ in range(2):
        deals.append(cards_now())
        for _ in moves(env, agent):
            if cards_now()[0] != deals[-1][0]:
                deals.append(cards_now())
        env.reset()
    return deals


def test_deals_do_not_depend_on_earlier_play():
    options = {"players": 2, "pennies": None, "rounds": (1, 4, 7)}
    one = dealt_cards(started(5, **options), tp.load_agent("greedy"))
    other = dealt_cards(started(5, **options), tp.load_agent("random", seed=1))
    assert one == other
    assert len({str(deal[2]) for deal in one}) == 6


def test_an_abandoned_game_does_not_change_the_next():
    played, untouched = started(3), started(3)
    play_out(played, Wanderer(0), limit=50)
    played.reset()
    untouched.reset()
    assert played.position() == untouched.position() != started(3).position()


def test_seeding_a_used_environment_repeats_its_games_and_keeps_its_options():
    options = {"players": 3, "rounds": (2, 6), "pennies": 4, "decks": 3, "reshuffles": 1}
    used, fresh = started(1, **options), started(7, **options)
    play_out(used, Wanderer(0))
    with pytest.raises(ValueError, match="no effect"):
        used.reset(seed=7, options={"players": 5})
    used.reset(seed=7)
    assert play_out(used, Wanderer(1)) == play_out(fresh, Wanderer(1))
    assert np.array_equal(used.state(), fresh.state())


def test_seeds_differ_and_no_seed_is_a_fresh_one():
    seeds = [0, 1, 2**32, 2**64, 2**200, None, None]
    assert len({str(started(seed).position()) for seed in seeds}) == len(seeds)


def test_global_generators_neither_change_a_game_nor_are_changed():
    def game(global_seed):
        random.seed(global_seed)
        np.random.seed(global_seed)  # noqa: NPY002
        env = tp.SoloEnv(players=2, opponents="random", rounds=(1,))
        env.reset(seed=0)
        while not env.step(env.action_masks().argmax())[2]:
            pass
        assert random.random() == random.Random(global_seed).random()
        assert np.random.random() == np.random.RandomState(global_seed).random()  # noqa: NPY002
        return env.position()

    assert game(1) == game(2)
