"""`evaluate`, `compare` and `tournament`, from Python."""

import dataclasses
import json
import random

import numpy as np
import pytest
from evaluation_agents import (
    GlobalGenerators,
    Lowest,
    LowestInBatches,
    Raises,
    RaisesInBatches,
)

import tenpennies_env as tp
from tenpennies_env.evaluation.playing.deals import deal_seeds

SHORT = {"rounds": (1, 2), "reshuffles": 0}


class Cautious:
    """Greedy that never buys: it wins some games, and never by chance."""

    def __init__(self):
        self.greedy = tp.load_agent("greedy")

    def act(self, obs):
        action = self.greedy.act(obs)
        return int(obs["action_mask"].argmax()) if action == tp.action_id("buy") else action


class CautiousInBatches(Cautious):
    def act_batch(self, observations, masks):
        actions = self.greedy.act_batch(observations, masks)
        return np.where(actions == tp.action_id("buy"), masks.argmax(axis=1), actions)


def played_in_the_environment(seed, seat, options):
    """The figures of one game of Cautious among greedy players."""
    env = tp.env(reward="money", **options)
    env.reset(seed=seed)
    cautious, buys = Cautious(), 0
    while not any(env.terminations.values()):
        is_cautious = env.agent_selection == f"player_{seat}"
        action = (cautious if is_cautious else cautious.greedy).act(env.last()[0])
        buys += action == tp.action_id("buy")
        env.step(action)
    scores = env.position()["scores"]
    own = scores[seat]
    win = (own == min(scores)) / scores.count(own)
    margin = (sum(scores) - own) / (len(scores) - 1) - own
    return win, own, margin, env.rewards[f"player_{seat}"], buys / (len(scores) - 1)


@pytest.mark.parametrize("agent", [Cautious, CautiousInBatches])
@pytest.mark.parametrize("players", [2, 3])
def test_figures_agree_with_the_same_games_in_the_environment(agent, players):
    options = {"players": players, "rounds": (2, 5)}
    result = tp.evaluate(agent, games=6 * players, seed=3, **options)
    games = [
        played_in_the_environment(seed, seat, options)
        for seed in deal_seeds(3, 6)
        for seat in range(players)
    ]
    buys = sum(figures.pennies_spent for figures in result.opponent_rounds)
    found = (result.win_rate, result.mean_score, result.score_margin, result.money, buys)
    assert found == pytest.approx(np.mean(games, axis=0))
    assert 0 < result.win_rate < 1
    assert [figures.round for figures in result.rounds] == [2, 5]
    assert sum(figures.points for figures in result.rounds) == pytest.approx(result.mean_score)
    for ours, theirs in zip(result.rounds, result.opponent_rounds, strict=True):
        assert ours.pennies_spent == 0
        assert ours.went_out <= ours.contract_made
        assert ours.went_out + (players - 1) * theirs.went_out + ours.blocked == pytest.approx(1)


@pytest.mark.parametrize("players", range(2, 9))
def test_an_agent_among_its_twins_wins_exactly_its_share(players):
    result = tp.evaluate("greedy", "greedy", players=players, games=2 * players + 1, rounds=(1, 4))
    assert (result.games, result.deals) == (3 * players, 3)
    assert result.win_rate == pytest.approx(1 / players)
    assert (result.score_margin, result.money) == pytest.approx((0, 0), abs=1e-9)
    assert result.variance_saved == pytest.approx(1)


def test_a_seed_repeats_its_result_and_shares_no_deal_with_another():
    first, again, other = (tp.evaluate("random", games=20, seed=n, **SHORT) for n in (1, 1, 2))
    assert first == again
    assert first.mean_score != other.mean_score
    assert len({seed for number in range(20) for seed in deal_seeds(number, 500)}) == 10_000
    with pytest.raises(dataclasses.FrozenInstanceError):
        first.win_rate = 1


def test_the_callers_generators_are_left_alone():
    def generators():
        return random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]  # noqa: NPY002

    agent, twin = tp.load_agent("random", seed=1), tp.load_agent("random", seed=1)
    before = generators()
    tp.evaluate(GlobalGenerators, agent, games=2, **SHORT)
    assert generators() == before
    assert agent._random.random() == twin._random.random()


def test_each_seat_has_an_object_of_its_own_that_is_reset_before_each_game():
    events = []

    class Remembers(Lowest):
        def reset(self, seed):
            events.append((id(self), seed))

    tp.evaluate(Remembers, Remembers, players=3, games=6, **SHORT)
    assert len(events) == 6 * 3
    for game in np.reshape(events, (6, 3, 2)):
        assert len(set(game[:, 0])) == len(set(game[:, 1])) == 3
        assert game[:, 1].max() < 2**31


def test_act_batch_is_used_where_it_exists():
    class OnlyBatches:
        act_batch = LowestInBatches.act_batch

        def act(self, obs):
            raise NotImplementedError

    batched, single = (tp.evaluate(a, games=6, **SHORT) for a in (OnlyBatches, Lowest))
    assert batched.rounds == single.rounds


@pytest.mark.parametrize("agent", [Raises, RaisesInBatches])
def test_an_error_gives_the_name_the_seed_and_the_position(agent):
    with pytest.raises(tp.AgentError, match=r"raised KeyError.*evaluation_agents.py") as caught:
        tp.evaluate(agent, games=40)
    error = caught.value
    assert isinstance(error.__cause__, KeyError)
    assert repr(agent.__name__) in str(error)
    assert f"seed {error.seed}" in str(error)
    assert json.loads(str(error).splitlines()[-1]) == error.position

    env = tp.env(players=2)
    env.reset(seed=error.seed)
    players = {f"player_{error.position['actor']}": Lowest()}
    while env.position() != error.position:
        env.step(players.get(env.agent_selection, tp.load_agent("greedy")).act(env.last()[0]))
    with pytest.raises(KeyError):
        agent().act(env.last()[0])


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    ("action", "reason"),
    [(303, "discard JK. is illegal"), (-1, "0 to 303"), (304, "0 to 303"), (0.0, "whole number"),
     (None, "whole number"), ([0, 0], "whole number")],
)  # fmt: skip
def test_a_bad_move_is_blamed_on_its_agent(action, reason, batched):
    class Stubborn:
        name = "mule"

        def act(self, obs):
            return action

    if batched:
        Stubborn.act_batch = lambda self, observations, masks: [action] * len(masks)
    with pytest.raises(tp.AgentError, match=f"agent 'mule' .*{reason}"):
        tp.evaluate("greedy", Stubborn(), games=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"games": 0}, "games must be"),
        ({"games": 10**12}, "games must be"),
        ({"seed": None}, "seed must be"),
        ({"workers": 0}, "workers must be"),
        ({"players": 9}, "players must be"),
        ({"penies": 3}, "Did you mean 'pennies'"),
        ({"against": "gredy"}, "Did you mean 'greedy'"),
        ({"against": 7}, "object with act"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tp.evaluate("greedy", **arguments)


@pytest.mark.parametrize("agent", [Cautious, CautiousInBatches])
def test_records_hold_the_games_that_were_counted(agent, tmp_path):
    result = tp.evaluate(agent, players=3, games=9, records=tmp_path / "games", **SHORT)
    records = [tp.load_record(path) for path in sorted((tmp_path / "games").iterdir())]
    seats = [record.names.index(agent.__name__) for record in records]
    assert seats == [0, 1, 2] * 3
    assert all(record.game().over for record in records)
    scores = [record.game().scores[seat] for record, seat in zip(records, seats, strict=True)]
    assert np.mean(scores) == result.mean_score
    with pytest.raises(ValueError, match="new or empty folder"):
        tp.evaluate(agent, records=tmp_path / "games")


def test_a_comparison_is_two_evaluations_on_the_same_deals():
    result = tp.compare("greedy", CautiousInBatches, games=200)
    assert result.second == tp.evaluate(CautiousInBatches, games=200)
    difference = result.first.win_rate - result.second.win_rate
    low, high = result.win_rate_difference_ci
    assert result.win_rate_difference == pytest.approx(difference)
    assert 0 < low < difference < high
    assert result.score_margin_difference_ci[0] > 0
    assert "greedy wins more often" in str(result)
    assert "do not show" in str(tp.compare("greedy", "greedy", games=20))


@pytest.mark.parametrize("players", [2, 3])
def test_a_tournament_is_anchored_at_greedy_even_if_it_is_not_named(players):
    settings = {"players": players, "games": 60, "rounds": (4, 7), "reshuffles": 1}
    result = tp.tournament({"chance": "random", "thrift": CautiousInBatches}, **settings)
    assert [rating.agent for rating in result.ratings] == ["greedy", "thrift", "chance"]
    assert (result.anchor, result.ratings[0].elo) == ("greedy", 0)
    assert result.games_played == 60 * (3 if players == 2 else 6)
    # Heads-up, this cell is read off the match that was played the other way round.
    cell = dataclasses.replace(result.match("greedy", "thrift"), against="CautiousInBatches")
    assert cell == tp.evaluate("greedy", CautiousInBatches, **settings)


def test_a_tournament_tells_namesakes_apart_and_needs_a_rival():
    result = tp.tournament(["greedy", tp.load_agent("greedy")], games=4, **SHORT)
    assert {rating.agent for rating in result.ratings} == {"greedy", "greedy (2)"}
    with pytest.raises(ValueError, match="besides greedy"):
        tp.tournament(["greedy"])
    with pytest.raises(TypeError, match="list of agents"):
        tp.tournament("random")


@pytest.mark.parametrize(
    ("sides", "names"),
    [
        (lambda: [tp.load_agent("master"), tp.load_agent("novice")], ("master", "novice")),
        (lambda: ["greedy", "greedy", "greedy"], ("greedy", "greedy (2)", "greedy (2)")),
        (lambda: [Lowest(), Lowest(), Lowest()], ("Lowest", "Lowest (2)", "Lowest (3)")),
    ],
)
def test_two_sides_never_share_a_name_in_records(sides, names, tmp_path):
    agent, *others = sides()
    result = tp.evaluate(agent, others, players=len(names), games=1, records=tmp_path, **SHORT)
    assert tp.load_record(min(tmp_path.iterdir())).names[0] == names[0]
    assert sorted(tp.load_record(min(tmp_path.iterdir())).names) == sorted(names)
    assert result.against == ", ".join(names[1:])


def test_two_jobs_cannot_take_one_records_folder(tmp_path):
    class Overlapping(Lowest):
        def reset(self, seed):
            with pytest.raises(ValueError, match="another job's"):
                tp.evaluate("expert", games=2, records=tmp_path)

    tp.evaluate(Overlapping, games=2, records=tmp_path, **SHORT)
    assert len(list(tmp_path.iterdir())) == 2


def test_an_error_inside_a_library_points_at_the_users_own_line():
    class Careless:
        def act(self, obs):
            return random.choice([]) if obs["action_mask"][0] else tp.action_id("fold")

    line = Careless.act.__code__.co_firstlineno + 1
    for seed in range(4):
        with pytest.raises(tp.AgentError, match=rf"test_evaluation.py, line {line}\)"):
            tp.evaluate(Careless, games=2, seed=seed)


def test_the_first_illegal_move_that_is_replaced_shows_its_reason(recwarn):
    class Folding:
        def choose(self, view):
            return "fold"

    tp.evaluate(Folding, games=20, on_illegal="random", **SHORT)
    (warning,) = recwarn
    assert "'Folding': 'fold': 'fold' is not a move" in str(warning.message)


@pytest.mark.parametrize(
    ("players", "own", "other", "verdict"),
    [
        (2, 0.6, 0.4, "The lead of a over b is significant"),
        (2, 0.51, 0.49, "The lead of a over b is not significant"),
        (2, 0.41, 0.59, "a has the best rating, but significantly loses to b"),
        (4, 0.35, 0.15, "The lead of a over b is significant"),
        (4, 0.26, 0.15, "only one clearly favours a"),
        (4, 0.26, 0.35, "only one clearly favours b"),
        (4, 0.35, 0.35, "disagree"),
    ],
)
def test_a_tournaments_verdict_follows_the_matches_of_its_first_two(players, own, other, verdict):
    played = tp.tournament({"a": "greedy", "b": "random"}, players=players, games=1, **SHORT)
    rates = {"a": own, "b": other}
    matches = tuple(
        dataclasses.replace(m, win_rate=(p := rates[m.agent]), win_rate_ci=(p - 0.04, p + 0.04))
        for m in played.matches
    )
    ratings = tuple(sorted(played.ratings, key=lambda rating: rating.agent))
    assert verdict in str(dataclasses.replace(played, matches=matches, ratings=ratings))


def test_a_result_gives_its_options_in_words():
    options = {"rounds": [1], "pennies": None, "reshuffles": 1, "decks": 2}
    title = str(tp.evaluate("greedy", games=2, **options)).splitlines()[0]
    assert "2 players, round 1 alone, unlimited pennies, 1 reshuffle, 2 decks, seed 0" in title
