"""Settings are plain data, and one function says what a run makes of them."""

import copy
import json
import pickle
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from networks import Hooks, Plain
from runs import used, weights

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.training import AUTO, Settings, load_network, load_recipe, save_model, train

SIZES = {"tables": 8, "rollout": 128, "batch": 64, "steps": 128}
TINY = SIZES | {"rounds": [1], "reshuffles": 0}
FLAGS = ["--tables=8", "--rollout=128", "--batch=64", "--steps=128", "--games=0"]


def stored(run, part="settings"):
    return json.loads(Path(run, "run.json").read_text())[part]


def test_equal_settings_resolve_alike_however_they_were_made():
    settings = Settings(init="novice", opponents={"self": 3, "expert": 0.5}, steps=1e6)
    for twin in (
        pickle.loads(pickle.dumps(settings)),
        copy.deepcopy(settings),
        Settings(**json.loads(json.dumps(asdict(settings)))),
        replace(Settings(opponents={"expert": 0.5, "Self": 3.0}), init="novice", steps=10**6),
        replace(replace(settings, learning_rate=0.005), learning_rate=AUTO),
    ):
        assert (twin, hash(twin), repr(used(twin))) == (
            settings,
            hash(settings),
            repr(used(settings)),
        )
    assert Settings(learning_rate=0.005) != Settings()


def test_the_usual_values_and_those_of_sprint():
    usual, sprint = used(), used(load_recipe("sprint"))
    assert AUTO not in vars(usual).values()
    assert (usual.minutes, usual.players, usual.opponents) == (5, (2,), ("greedy",))
    assert (usual.teacher, usual.tables, usual.rollout, usual.batch) == ("greedy", 512, 16384, 512)
    assert (sprint.minutes, sprint.teacher, sprint.blocks, sprint.gamma) == (None, "expert", 2, 1)
    assert used(recipe="sprint", blocks=3) == replace(sprint, blocks=3)
    assert used(load_recipe("sprint", blocks="auto")).blocks == 1


@pytest.mark.parametrize("name", ["batch", "tables"])
def test_a_rollout_that_is_too_short_is_refused_by_what_was_given(name):
    with pytest.raises(ValueError, match=rf"at least (16 times )?{name} \(512\)") as refusal:
        Settings(rollout=128, **{name: 512})
    assert AUTO not in str(refusal.value)


def test_a_variant_takes_what_it_leaves_out_from_the_run():
    Path("r.toml").write_text("players = [3, 4]\nreshuffles = 1\n")
    found = used(load_recipe("r.toml", variants=[{"pennies": 5}, {"players": 2}])).variants
    fewer = [tp.Options(size, pennies=5, reshuffles=1) for size in (3, 4)]
    assert found == (*fewer, tp.Options(2, reshuffles=1))
    assert used(variants=[{"pennies": 5}]).players == (2,)


def test_weights_come_from_a_recipe_or_from_flags():
    Path("r.toml").write_text("[opponents]\nself = 3\nexpert = 0.5\n")
    assert load_recipe("r.toml").opponents == {"self": 3, "expert": 0.5}
    save_model(load_network("novice"), "lr=0.1")
    named = ["self=3", "lr=0.1", "greedy", "greedy=0.5"]
    assert main(["train", *FLAGS, "--rounds=1", "--out=run", "--opponents", *named]) == 0
    assert stored("run")["opponents"] == {"self": 3, "lr=0.1": 1, "greedy": 1.5}
    for weight in (-1, 0, float("nan"), "3"):
        with pytest.raises(ValueError, match="weight"):
            Settings(opponents={"self": weight})


def test_an_attempt_that_died_passes_on_what_was_asked_and_nothing_else():
    with pytest.raises(ZeroDivisionError):
        train(Settings(**TINY, players=3), "run", callback=Hooks(step=lambda _: 1 / 0))
    assert (stored("run", "asked")["players"], "teacher" in stored("run", "asked")) == ([3], False)
    assert used(out="run", resume=True).players == (3,)
    assert used(out="run", resume=True, init="master") == used(init="master")
    assert used(out="run") == used()


def test_init_goes_on_with_its_own_game_also_through_a_saved_copy():
    game = {"players": (3, 4), "pennies": 5, "reward": "money", "gamma": 0.9}
    train(Settings(**TINY, **game, opponents={"Expert": 1, "self": 2}, rank_width=4), "first")
    save_model(load_network("first"), "copy.safetensors")
    for init in ("first", "copy.safetensors"):
        heir = used(init=init)
        assert vars(heir).items() >= (game | {"rounds": (1,), "rank_width": 4}).items()
        assert heir.opponents == {"Expert": 1, "self": 2}
    changed = used(init="first", players=2, rounds=[2])
    assert (changed.players, changed.rounds, changed.pennies) == ((2,), (2,), 5)


def test_what_is_given_wins_over_inits_variants():
    train(Settings(**TINY, variants=[{"players": 3}, {"pennies": 5}]), "first")
    assert used(init="first").variants == used(out="first", resume=True).variants
    found = used(init="first", players=4).variants
    assert [(each.players, each.pennies) for each in found] == [(4, 10), (4, 5)]


@pytest.mark.parametrize("opponent", ["rival.safetensors", "greedy"])
def test_an_opponent_of_the_users_does_not_become_another(opponent):
    save_model(load_network("novice"), "rival.safetensors")
    loader = (lambda _: "random") if opponent == "greedy" else None
    train(Settings(**TINY, opponents=opponent), "first", load_opponent=loader)
    with pytest.raises(ValueError, match=f"{opponent}.*Give the opponents"):
        used(init="first")
    assert used(init="first", opponents="self").opponents == ("self",)
    if loader:
        with pytest.raises(ValueError, match="load_opponent"):
            used(out="first", resume=True)


def test_exploit_keeps_the_table_that_it_was_asked_about():
    flags = [*FLAGS, "--init=master", "--rounds=1", "--eval-games=2", "--out=run"]
    assert main(["exploit", "novice", *flags, "--pennies=3"]) == 0
    assert main(["exploit", "novice", "--resume", "--steps=256", "--games=0", "--out=run"]) == 0
    assert [stored("run")[name] for name in ("players", "pennies", "steps")] == [[2], 3, 256]


def test_a_run_says_what_it_does_and_ends_on_its_own_game(capsys):
    game = {"players": 3, "pennies": 5, "opponents": {"self": 3, "novice": 1}}
    train(Settings(**TINY, **game, gamma=0.9), "run", games=3)
    lines = capsys.readouterr().out.splitlines()
    assert lines[:3] == [
        "Game: 3 seats with rounds=(1,) pennies=5 reshuffles=0",
        "Opponents: novice 25%, self 75%",
        "Reward: score, discounted by 0.9",
    ]
    assert [line.split(":")[0] for line in lines[3:6]] == ["Network", "Cores", "Chosen for you"]
    again = tp.evaluate("run", "novice", players=3, games=3, rounds=[1], pennies=5, reshuffles=0)
    assert lines[-1].startswith("Against 'novice' at 3 seats")
    assert lines[-1].endswith(f"mean score of {again.mean_score:.0f}.")


def test_the_defaults_mean_the_built_in_agent_in_a_run_of_that_name():
    for steps in (128, 256):
        train(Settings(**TINY | {"steps": steps}, eval_games=2), "greedy", resume=True, games=2)
    assert stored("greedy", "agents") == {}


def test_a_run_is_its_own_recipe_whatever_became_of_its_files():
    for name in ("start", "rival"):
        save_model(load_network("novice"), name)
    first = Settings(**TINY, init="start", opponents="rival", critic_warmup=0, eval_games=2)
    train(first, "run")
    save_model(load_network("strong"), "start")
    Path("rival").unlink()
    assert main(["train", "--recipe=run", "--games=0", "--out=again"]) == 0
    assert (weights("again") == weights("run")).all()
    assert used(load_recipe("run", seed=3)) == replace(used(recipe="run"), seed=3)


def test_a_copy_needs_leave_to_import_and_its_objects_again():
    train(Settings(**TINY, opponents="evaluation_agents:Lowest"), "named")
    with pytest.raises(ValueError, match=r"Lowest.*allow_code"):
        used(recipe="named")
    assert used(recipe="named", allow_code=True).opponents == ("evaluation_agents:Lowest",)
    objects = {"network": Plain, "callback": Hooks(), "shape_reward": lambda step: -step.rewards}
    train(Settings(**TINY), "run", **objects)
    for left_out in objects:
        others = {kind: each for kind, each in objects.items() if kind != left_out}
        with pytest.raises(ValueError, match=f"given a {left_out}"):
            train(load_recipe("run"), "again", allow_code=True, **others)
    train(load_recipe("run"), "again", **objects)
    assert (weights("again") == weights("run")).all()
    with pytest.raises(ValueError, match=r"Give the shape_reward again"):
        train(Settings(steps=256), "run", resume=True, network=Plain)


def test_a_run_that_has_a_shipped_recipes_name_is_not_passed_over():
    train(Settings(**TINY), "sprint")
    with pytest.raises(ValueError, match=r"Write \./sprint"):
        load_recipe("sprint")
    assert used(load_recipe("./sprint")).tables == 8
