"""What release 2 stored opens whole, and goes on as it did there. See `make_files_2.py`."""

import dataclasses
import gzip
import json
import os
import pathlib
import pickle
import shutil
from pathlib import Path

import make_files
import make_files_2
import numpy as np
import pytest
from networks import Plain
from runs import used
from sb3_contrib import MaskablePPO

import tenpennies_env as tp
from tenpennies_env import training
from tenpennies_env.cli import main
from tenpennies_env.training import Settings, TableVecEnv, load_recipe, train
from tenpennies_env.training.run_folders.checkpoint import read_checkpoint
from tenpennies_env.training.settings import SHAPE_SETTINGS

STORED = Path(__file__).parent / "2"
HEADS_UP = Path(__file__).parent / "1" / "records" / "heads_up.json"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture
def pickled(monkeypatch):
    if np.__version__ < "2":
        pytest.skip("NumPy 2 wrote these pickles")
    if os.name == "nt":  # they hold paths from Linux, which Python refuses to make here
        monkeypatch.setattr(pathlib, "PosixPath", Path)
    return pickle.loads(gzip.decompress((STORED / "objects.pickle.gz").read_bytes()))


def as_json(value):
    return json.loads(json.dumps(value))


def test_every_name_is_still_there():
    assert set(EXPECTED["public"]) <= {*tp.__all__, *training.__all__}
    for name in EXPECTED["names"]:
        assert callable(pickle.loads("c{}\n{}\n.".format(*name.split()).encode()))


@pytest.mark.parametrize("name", EXPECTED["environments"])
def test_a_pickled_game_or_environment_plays_on(name, pickled):
    found = pickled["environments"][name]
    for each in (pickle.loads(pickle.dumps(found)), found):
        assert make_files.play_on(each) == EXPECTED["environments"][name]


def test_a_pickled_environment_remembers_its_game(pickled):
    assert (
        as_json(pickled["environments"]["watched"].view("player_0").to_dict()) == EXPECTED["view"]
    )


@pytest.mark.parametrize("name", EXPECTED["agents"])
def test_a_pickled_agent_plays_on_and_can_be_evaluated(name, pickled):
    agent = pickled["agents"][name]
    assert make_files_2.moves_of(agent) == EXPECTED["agents"][name]
    assert tp.evaluate(agent, games=2, rounds=[2], reshuffles=0).games == 2


@pytest.mark.parametrize("name", EXPECTED["results"])
def test_a_pickled_result_opens_whole(name, pickled):
    found, stored = pickled["results"][name], EXPECTED["results"][name]
    assert found.to_dict() | {"versions": stored["versions"]} == stored
    assert "greedy" in str(found)
    assert "greedy" in found.to_csv()


def test_other_pickled_objects_open_whole(pickled):
    view, settings = pickled["view"], pickled["settings"]
    assert tp.action_name(view.parse(view.moves[0])) == view.moves[0]
    assert (
        view.array(64).tolist()
        == pickled["environments"]["solo with views"].view().array(64).tolist()
    )
    assert (pickled["features"].choices >= 0).sum() == len(view.moves)
    assert len(list(pickled["results"]["evaluation"].game_rows())) == 3
    observation, _, _, _, _, _ = pickled["step"]
    assert observation.shape == (2, 1068)
    assert pickled["with features"].reset(seed=0)[0]["ranks"].shape == (14, 32)
    later = dataclasses.replace(settings, steps=1024)
    assert (later.init, later.opponents, later.learning_rate) == ("novice", ("greedy",), 0.005)


def test_an_archive_of_a_trained_model_plays_and_learns_on(pickled):
    model = MaskablePPO.load(
        STORED / "trained.zip", TableVecEnv(4, players=2, observation_dtype="int8")
    )
    assert make_files.likeliest_moves(model) == EXPECTED["trained"]
    before = model.policy.optimizer.state_dict()["state"][0]["step"]
    assert model.learn(1).policy.optimizer.state_dict()["state"][0]["step"] == before + 4


@pytest.mark.parametrize("name", EXPECTED["recipes"])
def test_a_shipped_recipe_means_what_it_meant(name):
    # An `init` that is not shipped is not at hand, and `master` brings as much with it.
    meant, recipe = dict(EXPECTED["recipes"][name]), load_recipe(name)
    if recipe.init and "/" in recipe.init:
        meant, recipe = meant | {"init": "master"}, dataclasses.replace(recipe, init="master")
    if name.startswith("master"):  # these were for each of two processes
        meant |= {size: 2 * meant[size] for size in ("tables", "rollout", "batch")}
    found = as_json(dataclasses.asdict(used(recipe)))
    if recipe.init:  # whose widths these now are
        found |= {name: meant[name] for name in SHAPE_SETTINGS}
    assert found.items() >= meant.items()


@pytest.mark.parametrize(("name", "network"), [("run", None), ("own_network", Plain)])
def test_a_run_plays_and_resumes(name, network, tmp_path):
    chances = tp.load_agent(STORED / name, network=network).probabilities(
        tp.load_record(HEADS_UP).view(0, 5).obs
    )
    stored = json.loads((STORED / "probabilities.json").read_text())[name]
    np.testing.assert_allclose(chances[chances > 0], stored, atol=1e-5)

    run = shutil.copytree(STORED / name, tmp_path / "run")
    before = read_checkpoint(run / "checkpoint.safetensors")
    flags = [f"--steps={before.progress.steps + 512}", "--games=0", "--allow-code", f"--out={run}"]
    assert main(["train", "--resume", *flags]) == 0
    after = read_checkpoint(run / "checkpoint.safetensors")
    assert after.optimizer["0/step"] > before.optimizer["0/step"] > 1


def test_the_program_that_continued_a_model_resumes_as_it_began(tmp_path):
    run = shutil.copytree(STORED / "continued", tmp_path / "run")
    began = json.loads((run / "run.json").read_text())["settings"]
    for steps in (768, 1024):
        train(Settings(steps=steps, **make_files_2.CONTINUED), run, resume=True)
    now = json.loads((run / "run.json").read_text())["settings"]
    # Release 2 noted the default widths, and not those of the network that it trained.
    assert now.items() >= (began | {"steps": 1024, "rank_width": 4, "table_width": 4}).items()


def test_a_run_of_a_wrapped_network_plays_and_resumes(tmp_path):
    run = shutil.copytree(STORED / "wrapped", tmp_path / "run")
    agent = tp.load_agent(run, seed=1, network=make_files_2.wrapped)
    assert make_files_2.moves_of(agent) == EXPECTED["agents"]["own"]
    settings, network = (
        Settings(steps=768, **make_files_2.SIZES),
        make_files_2.partial(make_files_2.wrapped),
    )
    assert train(settings, run, network=network, resume=True).num_timesteps == 768


def test_a_view_has_the_json_that_it_had():
    view = tp.load_record(HEADS_UP).view(1, 150)
    assert as_json(view.to_dict()) == json.loads((STORED / "view.json").read_text())
