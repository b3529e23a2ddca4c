"""The search agent: its budget, its guesses and its choices."""

import numpy as np
import pytest
from scenes import Scene, Wanderer, moves, play_out, started

import tenpennies_env as tp
from tenpennies_env.agents.scripted import search
from tenpennies_env.agents.scripted.search import play_out as run_playouts
from tenpennies_env.core.observation.layout import OBS

SHORT = {"players": 2, "rounds": (6,)}


def guess(world, guesses=1):
    """Move a world on to later guesses at its hidden cards."""
    no_candidates, no_values = np.empty(0, np.int64), np.empty((guesses, 0))
    run_playouts(world.states, world.states.copy(), np.empty(1, OBS), no_candidates, no_values)
    return world.position()


def test_a_seed_repeats_exactly_and_another_differs():
    games = [play_out(started(3, **SHORT), tp.SearchAgent(seed, 64)) for seed in (0, 0, 1)]
    assert games[0] == games[1] != games[2]


@pytest.mark.parametrize("playouts", [9, 50, 200])
def test_no_decision_exceeds_the_budget(playouts, monkeypatch):
    used, most = [], 0

    def counting(*arguments):
        used.append(arguments[-1].size)
        run_playouts(*arguments)

    monkeypatch.setattr(search, "play_out", counting)
    for _ in moves(started(1, **SHORT), tp.SearchAgent(0, playouts), limit=20):
        most = max(most, sum(used))
        used.clear()
    assert playouts / 2 < most <= playouts


def test_with_no_budget_to_compare_moves_it_is_the_expert():
    as_expert = play_out(started(2, **SHORT), tp.load_agent("expert"))
    assert play_out(started(2, **SHORT), tp.SearchAgent(0, playouts=1)) == as_expert


def test_it_finds_a_win_that_the_expert_misses():
    # A buy empties the stock, so the round blocks before seat 1 can lay its huge hand.
    scene = Scene(
        "3C",
        "KS",
        phase="offer",
        discards="QS",
        stock="4D 5H",
        short_stock=True,
        decks=1,
        reshuffles=0,
    )
    obs = scene.env.last()[0]
    assert tp.action_name(tp.load_agent("expert").act(obs)) == "draw"
    assert tp.action_name(tp.SearchAgent(0).act(obs)) == "buy"


@pytest.mark.parametrize("options", [{"players": 2}, {"players": 4, "decks": 1}], ids=str)
def test_guesses_change_nothing_that_the_observer_knows(options):
    env, reshuffled = started(6, rounds=(3, 4), **options), 0
    for step, _ in enumerate(moves(env, Wanderer(6))):
        obs = env.last()[0]
        if step % 9 or not obs["action_mask"].any():
            continue
        world = tp.sample_world(obs, step)
        position = guess(world, 5)
        reloaded = tp.Game(world.options, 0, position)
        assert np.array_equal(reloaded.observe(0)["observation"], obs["observation"])
        if position["reshuffles_used"]:
            reshuffled += 1
            assert set(position["stock"]) <= set(position["recycled"][0])
    assert reshuffled


def test_guesses_are_nearer_the_real_hand_than_random_deals():
    guessed = dealt = 0
    for seed in range(12):
        env = started(seed, players=2, rounds=(4,))
        play_out(env, tp.load_agent("expert"), limit=30)
        position = env.position()
        real = set(position["hands"][1 - position["actor"]])
        for sample in range(10):
            world = tp.sample_world(env.last()[0], sample)
            dealt += len(real & set(world.position()["hands"][1]))
            guessed += len(real & set(guess(world, 10)["hands"][1]))
    assert guessed > 1.05 * dealt


def test_an_observation_or_mask_that_no_game_gives_is_refused():
    obs = started().last()[0]
    with pytest.raises(ValueError, match="mask allows a move"):
        tp.SearchAgent().act(obs | {"action_mask": np.ones(304, np.int8)})
    obs["observation"][obs["observation"][:52].argmin()] = 1
    with pytest.raises(ValueError, match="no game gives this observation"):
        tp.SearchAgent().act(obs)


@pytest.mark.parametrize(
    ("playouts", "error"), [(0, ValueError), (10**9, ValueError), (2.5, TypeError)]
)
def test_a_bad_budget_is_refused(playouts, error):
    with pytest.raises(error, match="playouts"):
        tp.SearchAgent(playouts=playouts)
