"""`tp.review`. benchmarks/review.py checks its costs against games that are played out."""

import dataclasses

import numpy as np
import pytest
from played_games import played
from scenes import Scene

import tenpennies_env as tp
from tenpennies_env.agents.scripted.guessed_games import worlds_of
from tenpennies_env.agents.search.lookahead import play_on
from tenpennies_env.cli import main
from tenpennies_env.evaluation.move_costs import Decision

GREEDY, THROW = tp.load_agent("greedy"), tp.action_id("discard JK")

DOWN = [(0, "5C 5D 5H"), (0, "6C 6D 6H")]


@pytest.fixture(scope="module")
def record():
    def throw_jokers(game):
        return THROW if THROW in game.legal_actions() else GREEDY.act(game.observe())

    games = (played(tp.Options(2, rounds=[2]), seed, own_move=throw_jokers) for seed in range(99))
    return next(game for game in games if THROW in game.moves[:8])


def test_a_thrown_joker_is_the_costliest_move(record, tmp_path, capsys):
    review = tp.review(record, seats=[0])
    worst = review.mistakes[0]
    assert (worst.played, worst.seat, worst.round) == ("discard JK", 0, 2)
    assert record.moves[worst.move] == THROW != tp.action_id(worst.best)
    assert 3 * worst.error < worst.cost < 1
    assert all(d.cost >= 0 and (d.cost > 0) == (d.best != d.played) for d in review.decisions)
    assert all(0 <= d.cost <= d.chance <= 1 for d in review.decisions)
    after = review.decisions[review.decisions.index(worst) + 1]
    assert after.chance < worst.chance - worst.cost / 2
    record.save(tmp_path / "game.json")
    assert main(["review", str(tmp_path / "game.json")]) == 0
    assert str(review) in capsys.readouterr().out


def test_a_cost_knows_neither_later_moves_nor_hidden_cards(record):
    count = next(n for n in range(99) if record.game(n).position()["phase"] == "play")
    whole = tp.review(record).decisions
    assert [decision.move for decision in whole] == list(range(len(record.moves)))
    assert tp.review(dataclasses.replace(record, moves=record.moves[:9])).decisions == whole[:9]

    game = record.game(count)
    seat, position = game.actor, game.position()
    twin = tp.sample_world(game.observe(), 1).position()
    assert twin["hands"][1] != position["hands"][1 - seat]
    move = game.legal_actions()[-1]
    ours, theirs = (
        tp.review(tp.Record(record.options, seed, [move], position=start)).decisions[0]
        for seed, start in enumerate((position, twin))
    )
    assert ours.error > 0
    assert (ours.cost, ours.error) == (theirs.cost, theirs.error)


def test_the_adviser_makes_no_mistakes_and_noise_is_not_called_one():
    adviser = tp.load_agent("adviser", deterministic=True)
    own = played(tp.Options(3, rounds=[1]), own_move=lambda game: adviser.act(game.observe()))
    review = tp.review(own, [0])
    assert {decision.cost for decision in review.decisions} == {0}
    assert str(review).startswith("None of ")
    assert not dataclasses.replace(review.decisions[0], cost=0.02, error=0.01).is_mistake


@pytest.mark.parametrize(
    ("named", "reason"),
    [
        ({"seats": [2]}, "seat"),
        ({"seats": 0}, "a list"),
        ({"seed": -1}, "seed"),
        ({"record": "game.json"}, "load_record"),
    ],
)
def test_bad_input_is_refused(record, named, reason):
    with pytest.raises((TypeError, ValueError), match=reason):
        tp.review(**{"record": record} | named)


def test_the_tables_passes_are_listed_apart_from_the_persons_moves():
    own = Decision(3, 0, 1, "discard JK", "discard 3C", 0.1, 0.01)
    unasked = Decision(5, 0, 1, "pass", "buy", 0.4, 0.01, is_unasked=True, offer="7H")
    review = tp.Review((own, unasked))
    assert (review.mistakes, review.costly_passes) == ([own], [unasked])
    assert str(review).startswith("1 of 1 decisions")
    assert "pass    buy 7H" in str(review).partition("Passes that the table made")[2]


@pytest.mark.parametrize(
    ("rounds", "sets", "is_played_out"),
    [([1], DOWN, True), ([1, 2], DOWN, False), ([1], [], False)],
    ids=["down in the last round", "in an earlier round", "nobody is down"],
)
def test_only_near_the_games_end_is_a_line_played_to_its_result(rounds, sets, is_played_out):
    def with_a_useless_critic(observations, masks):
        return np.eye(304)[GREEDY.act_batch(observations, masks)], np.full(len(masks), 0.25)

    hands = "3C 4D 9S TS JH QD KS", "3D 4H 9C TC JD QH KD"
    scene = Scene(*hands, sets=sets, rounds=rounds, pennies=0)
    worlds = worlds_of(scene.env.last()[0], 16, seed=0, likely=False)
    moves = np.array([tp.action_id("discard KS")])
    chances = play_on(with_a_useless_critic, worlds, moves, turns=1, turns_to_finish=1000)
    assert ((chances != 0.25).mean() > 0.5) == is_played_out
