"""What release 3 stored opens whole, and goes on as it did there. See `make_files_3.py`."""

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
from sb3_contrib import MaskablePPO

import tenpennies_env as tp
from tenpennies_env import training
from tenpennies_env.cli import main

STORED = Path(__file__).parent / "3"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture
def pickled(monkeypatch):
    if np.__version__ < "2":
        pytest.skip("NumPy 2 wrote these pickles")
    if os.name == "nt":  # they hold paths from Linux, which Python refuses to make here
        monkeypatch.setattr(pathlib, "PosixPath", Path)
    return pickle.loads(gzip.decompress((STORED / "objects.pickle.gz").read_bytes()))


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
    view = pickled["environments"]["watched"].view("player_0")
    assert json.loads(json.dumps(view.to_dict())) == EXPECTED["view"]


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
    view, record = pickled["view"], pickled["record"]
    assert tp.action_name(view.parse(view.moves[0])) == view.moves[0]
    assert record == tp.load_record(STORED / "unasked.json")
    assert callable(record.html)
    assert str(pickled["review"]) == EXPECTED["review"]
    assert pickled["failure"].agent == "bot"
    assert pickled["with features"].reset(seed=0)[0]["history"].shape == (8, 4)
    later = dataclasses.replace(pickled["settings"], steps=1024)
    assert (later.init, later.entropy) == ("novice", 0.02)


@pytest.mark.parametrize("name", ["trained", "stock"])
def test_an_archive_plays_and_learns_on(name, pickled):
    assert tp.evaluate(tp.load_agent(STORED / f"{name}.zip", allow_code=True), games=2).games == 2
    tables = training.TableVecEnv(4, players=2, observation_dtype="int8")
    model = MaskablePPO.load(STORED / f"{name}.zip", tables)
    assert make_files.likeliest_moves(model) == EXPECTED[name]
    before = int(model.policy.optimizer.state_dict()["state"][0]["step"])
    assert model.learn(1).policy.optimizer.state_dict()["state"][0]["step"] > before


def test_a_run_of_format_3_plays_and_resumes(tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    assert json.loads((run / "run.json").read_text())["format"] == 3
    assert tp.evaluate(run, games=2, rounds=[1]).games == 2
    before = (run / "model.safetensors").read_bytes()
    assert main(["train", "--resume", "--steps", "512", "--games", "0", "--out", str(run)]) == 0
    assert (run / "model.safetensors").read_bytes() != before
