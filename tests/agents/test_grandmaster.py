"""The grandmaster: its budget, its network and its choices."""

import numpy as np
import pytest
from scenes import Scene, moves, play_out, started

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import model_path

SHORT = {"players": 2, "rounds": (5,)}


class Indifferent:
    """Likes every move alike, and thinks every game even."""

    def assess(self, observations, masks):
        return masks / masks.sum(axis=1, keepdims=True), np.full(len(masks), 0.5)

    def act(self, obs):
        return int(obs["action_mask"].argmax())


def test_a_seed_repeats_exactly():
    agents = [tp.load_agent("grandmaster:300", seed=3), tp.GrandmasterAgent(3, 300)]
    first, second = (play_out(started(3, **SHORT), agent) for agent in agents)
    assert first == second


def test_with_no_budget_to_compare_moves_it_plays_the_masters_likeliest():
    likeliest = play_out(started(2, **SHORT), tp.load_agent("master", deterministic=True))
    assert play_out(started(2, **SHORT), tp.load_agent("grandmaster:1")) == likeliest


def searches(players, positions, win=None):
    """How many positions each search had judged, in the opening of a game."""
    master, judged, totals = tp.load_agent("master"), [], []

    class Counting(Indifferent):
        def assess(self, observations, masks):
            judged.append(len(masks))
            chances, wins = master.assess(observations, masks)
            return chances, wins if win is None else np.full_like(wins, win)

    agent = tp.GrandmasterAgent(0, positions, network=Counting())
    for _ in moves(started(1, players=players), agent, limit=100):
        totals += [sum(judged)] * (len(judged) > 2)
        judged.clear()
    return totals


@pytest.mark.parametrize("players", [2, 8])
def test_a_decision_keeps_near_its_budget_at_any_table(players):
    assert 1000 < np.mean(searches(players, 2000)) < 3000


@pytest.mark.parametrize(("players", "least"), [(2, 96), (4, 320), (8, 1152)])
def test_the_least_budget_that_searches_is_the_documented_one(players, least):
    assert searches(players, least)
    assert not searches(players, least - 1)


@pytest.mark.parametrize("win", [0.005, 0.995])
def test_a_game_that_is_all_but_decided_is_not_searched(win):
    assert not searches(2, 96, win)


def test_it_finds_a_win_that_its_network_does_not_see():
    # A buy empties the stock, so the round blocks before seat 1 can lay its huge hand.
    cards = {"discards": "QS", "stock": "4D", "short_stock": True, "decks": 1, "reshuffles": 0}
    obs = Scene("3C", "KS", phase="offer", **cards).env.last()[0]
    assert tp.action_name(Indifferent().act(obs)) == "draw"
    assert tp.action_name(tp.GrandmasterAgent(0, 99, network=Indifferent).act(obs)) == "buy"


def test_it_takes_a_model_by_any_name_and_says_so_in_results():
    path = model_path("master")
    agent = tp.GrandmasterAgent(positions=50, network=path)
    assert tp.evaluate(agent, games=2, rounds=[1]).agent == f"grandmaster on {path}"


@pytest.mark.parametrize(
    ("network", "cause"), [("expert", "'expert' has none"), ("champion", "cannot assess")]
)
def test_an_agent_that_cannot_assess_is_refused_at_once(network, cause):
    with pytest.raises(ValueError, match=cause):
        tp.GrandmasterAgent(network=network)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda chances, wins: (chances, wins[:, None]), "must give probabilities"),
        (lambda chances, wins: (chances, wins - 1), "from 0 to 1"),
        (lambda chances, wins: (chances, wins * np.nan), "from 0 to 1"),
        (lambda chances, wins: (1 - chances, wins), "not legal"),
    ],
)
def test_a_faulty_assessment_is_refused(spoil, cause):
    class Faulty(Indifferent):
        def assess(self, observations, masks):
            return spoil(*super().assess(observations, masks))

    with pytest.raises(ValueError, match=cause):
        tp.GrandmasterAgent(network=Faulty())
