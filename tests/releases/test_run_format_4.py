"""A folder of seeds, with a run and a model of format 4, opens and goes on as it was."""

import shutil
from pathlib import Path

from runs import used, weights

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import seed_folders
from tenpennies_env.training import Settings, train

STUDY = Path(__file__).parent / "4" / "study"


def test_it_plays_resumes_and_serves_as_a_recipe_and_an_init(tmp_path):
    (stored,) = seed_folders(STUDY)
    assert tp.evaluate(stored, games=2, rounds=[1]).games == 2
    run = shutil.copytree(stored, tmp_path / "run")
    for settings in (used(out=run, resume=True), used(recipe=run), used(init=run)):
        assert (settings.opponents, settings.gamma) == ({"self": 3, "expert": 0.5}, 0.99)
        assert settings.variants == (tp.Options(2, rounds=[1], pennies=5),)
    assert train(Settings(steps=512), run, resume=True).num_timesteps == 512
    assert (weights(run) != weights(stored)).any()
