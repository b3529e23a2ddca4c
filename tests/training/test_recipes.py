"""Recipes, as people type and save them."""

import dataclasses
import re

import pytest
from runs import used

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.training import Settings, load_recipe, train
from tenpennies_env.training.recipes import shipped_recipes

RECIPE = '# café\nplayers = [2, 4]\nsteps = 1e6\nLearning-Rate = 0.001\npennies = "none"\n'
MEANT = Settings(players=(2, 4), steps=1_000_000, minutes=None, learning_rate=0.001, pennies=None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_recipe_reads_the_same_however_it_was_saved(encoding, newline, tmp_path):
    (tmp_path / "r.toml").write_text(RECIPE, encoding, newline=newline)
    assert load_recipe(tmp_path / "r.toml") == MEANT


def test_overrides_win_and_a_budget_replaces_the_other_kind(tmp_path):
    (tmp_path / "r.toml").write_text(RECIPE, "utf-8")
    settings = load_recipe(tmp_path / "r.toml", minutes=2, players=3)
    assert (settings.minutes, settings.steps, settings.players) == (2, None, (3,))
    assert settings.learning_rate == 0.001


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("entrpy = 0.1", "Did you mean 'entropy'"),
        ('entropy = "high"', "entropy must be a number"),
        ("entropy = 0,1", "line 1"),
        ('init = "C:\\Users\\run"', "backslashes"),
        ('init = "runs\\best"', "backslash"),
        ("[ppo]\nclip = 0.1", "section"),
        ("past-size = 1\npast_size = 2", "twice"),
        ("# only a comment", "no settings"),
    ],
)
def test_a_faulty_recipe_is_refused_with_its_cause(text, cause, tmp_path):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(ValueError, match=cause):
        load_recipe(tmp_path / "r.toml")


def test_the_shipped_recipes_load_by_name():
    assert "champion" in shipped_recipes()
    assert all(load_recipe(name).steps for name in shipped_recipes())
    with pytest.raises(FileNotFoundError, match="Did you mean 'champion'"):
        load_recipe("champoin")


VARIANTS = """
steps = 512
[[variants]]
players = 2
rounds = [2]
[[variants]]
Players = 2
rounds = [2]
pennies = "none"
"""


def test_tables_take_the_variants_in_rotation_and_each_is_evaluated(tmp_path, capsys):
    (tmp_path / "r.toml").write_text(VARIANTS)
    meant = (tp.Options(2, rounds=[2]), tp.Options(2, rounds=[2], pennies=None))
    settings = load_recipe(tmp_path / "r.toml", tables=4, rollout=512, eval_every=512, eval_games=2)
    assert used(settings).variants == meant
    games = train(settings, tmp_path / "run").env._arena.games
    assert games["penny_limit"].tolist() == [10, -1, 10, -1]
    assert (tmp_path / "run/evaluations.csv").read_text().count("pennies=None") == 1
    resume = ["train", "--resume", "--steps=1024", "--games=2", f"--out={tmp_path / 'run'}"]
    assert (
        main([*resume, "--variants", "players=2,rounds=[2]", "players=2,rounds=[2],pennies=none"])
        == 0
    )
    assert "at 2 seats with rounds=(2,) pennies=None" in capsys.readouterr().out
    assert main([*resume, "--variants", "players=3"]) == 2


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"variants": []}, "must not be empty"),
        ({"variants": [4]}, "must be a tp.Options"),
        ({"variants": [{"penies": 3}]}, "Did you mean 'pennies'"),
        ({"variants": [tp.Options(4)], "players": 2}, "in each of them"),
        ({"variants": [tp.Options(4)], "pennies": 5}, "in each of them"),
    ],
)
def test_bad_variants_are_refused(given, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        Settings(**given)


def test_every_setting_has_a_flag_and_the_help_starts_with_the_usual_ones(capsys):
    with pytest.raises(SystemExit):
        main(["train", "--help"])
    flags = re.findall(r"^  --([\w-]+)", capsys.readouterr().out, re.MULTILINE)
    assert flags[:5] == ["out", "minutes", "opponents", "init", "workers"]
    assert {setting.name.replace("_", "-") for setting in dataclasses.fields(Settings)} <= set(
        flags
    )
