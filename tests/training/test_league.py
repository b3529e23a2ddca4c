"""Whom the learner meets, as weights say and as a callback changes it."""

from collections import Counter

import numpy as np
import pytest
from networks import Hooks
from runs import used

import tenpennies_env as tp
from tenpennies_env.agents.by_name.resolver import resolve
from tenpennies_env.envs.arena import LEARNER
from tenpennies_env.training import Settings, load_network, save_model, train
from tenpennies_env.training.league.opponents import League

TINY = {"tables": 8, "rollout": 256, "batch": 64, "rounds": [1], "reshuffles": 0, "rank_width": 4}


def league_of(**given):
    return League(used(**given), resolve, lambda model, _: model)


def met(model):
    """Who sits at each table."""
    arena = model.collector.arena
    names = {LEARNER: "self"} | {n: each.name for n, each in arena.pool.entrants.items()}
    return [names[number] for number in arena.seating.max(axis=1)]


def test_opponents_are_drawn_by_their_weights():
    league = league_of(opponents={"self": 3, "expert": 1, "greedy": 0})
    drawn = Counter(league.draw(np.random.default_rng(0), 2000).tolist())
    assert drawn.keys() == {LEARNER, 0}
    assert (league.entrants[0].name, drawn[0] / 2000) == ("expert", pytest.approx(0.25, abs=0.03))


def test_the_league_favours_checkpoints_that_the_learner_loses_to():
    league, random = league_of(opponents="past", past_size=2), np.random.default_rng(0)
    assert (league.draw(random, 5) == LEARNER).all()
    league.remember("weak", 0)
    league.remember("strong", 1)
    for _ in range(200):
        league.report(np.array([LEARNER, 0, 1]), np.array([50, 90, 10]), rounds=7)
    assert (league.draw(random, 500) == 1).mean() > 0.85
    league.remember("newest", 2)
    assert league.past == ["newest", "strong"]


def test_a_replaced_checkpoint_finishes_its_games_and_then_leaves():
    league, random = league_of(opponents=["past", "greedy"], past_size=1), np.random.default_rng(0)
    league.remember("old", 0)
    table = np.array([LEARNER, 1])
    league.remember("new", 1)
    league.dismiss(table)
    assert (league.entrants[1].agent, set(league.draw(random, 50))) == ("old", {0, 2})
    assert league.kinds[[LEARNER, 0, 1, 2]].tolist() == [LEARNER, 0, 1, 1]
    league.report(table, np.array([0, 90]), rounds=7)
    assert league.past_beaten == [0.5]
    league.dismiss(np.array([LEARNER, 2]))
    assert league.entrants.keys() == {0, 2}


def test_a_curriculum_changes_each_tables_next_game_and_survives_resuming():
    seen = []

    def teach(model):
        model.env.env_method("set_opponents", {"novice": 1, "expert": 0})
        seen.append(met(model))

    model = train(Settings(**TINY, steps=1024), "run", callback=Hooks(step=teach))
    assert (seen[0].count("greedy") > 4, set(seen[-1])) == (True, {"novice"})
    assert len(model.collector.arena.pool.entrants) == 2
    assert used(init="run").opponents == {"novice": 1, "expert": 0}
    look = Hooks(training_start=lambda model: seen.append(met(model)))
    train(Settings(steps=1280), "run", resume=True, callback=look)
    assert set(seen[-1]) == {"novice"}


class Lowest:
    def act(self, obs):
        return int(obs["action_mask"].argmax())


def test_a_curriculum_takes_classes_and_rewritten_files_and_a_mistake_changes_nothing():
    def teach(model):
        tables, league = model.env, model.collector.arena.pool
        for name in ("novice", "strong"):
            save_model(load_network(name), "latest.safetensors")
            tables.set_opponents("latest.safetensors")
            (number,) = league.draw(np.random.default_rng(0), 1)
            assert league.entrants[number].version == resolve(name).version
        tables.set_opponents([Lowest, "self"])
        for mistake in ("gredy", Lowest(), [], {"expert": -1}):
            with pytest.raises(ValueError, match=r"gredy|one object|empty|weight"):
                tables.set_opponents(mistake)

    model = train(Settings(**TINY, steps=1024), "run", callback=Hooks(training_start=teach))
    assert set(met(model)) == {"Lowest", "self"}
    with pytest.raises(ValueError, match="given a callback"):
        used(out="run", resume=True)


@pytest.mark.parametrize("change", [{"gamma": 0.99}, {"shape_reward": "runs:as_it_is"}])
def test_a_shaped_or_discounted_reward_gives_no_chances_of_winning(change):
    how = {"reward": "win", "opponents": {"self": 3, "greedy": 1}, "learn_from": 1}
    obs = tp.Game(seed=0).observe()
    rows = [obs["observation"]], [obs["action_mask"]]
    train(Settings(**TINY, **how, steps=1), "plain")
    assert 0 <= tp.load_agent("plain").assess(*rows)[1][0] <= 1
    train(Settings(**TINY, **how, **change, steps=1), "run")
    with pytest.raises(ValueError, match=r"shaped|discounted"):
        tp.load_agent("run").assess(*rows)
    assert used(init="run", assess=True).gamma == 1


def test_a_refused_opponent_is_refused_again():
    def teach(model):
        one_object = Lowest()
        for _ in range(2):
            with pytest.raises(ValueError, match="one object"):
                model.env.set_opponents(one_object)

    train(Settings(**TINY, steps=1), "run", callback=Hooks(training_start=teach))
