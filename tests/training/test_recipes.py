"""Recipes, as people type and save them."""

import pytest

from tenpennies_env.training import Settings, load_recipe
from tenpennies_env.training.recipes import shipped_recipes

RECIPE = '# café\nplayers = [2, 4]\nsteps = 1e6\nLearning-Rate = 0.001\npennies = "none"\n'
MEANT = Settings(players=(2, 4), steps=1_000_000, learning_rate=0.001, pennies=None)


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
