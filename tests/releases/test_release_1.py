"""What release 1 stored opens whole, and goes on as it did there. See `make_files.py`."""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import make_files
import numpy as np
import pytest
from sb3_contrib import MaskablePPO

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.older_releases.names import MOVED
from tenpennies_env.training import Settings, TableVecEnv, train
from tenpennies_env.training.run_folders.checkpoint import read_checkpoint

STORED = Path(__file__).parent / "1"
EXPECTED = json.loads((STORED / "expected.json").read_text())

needs_numpy_2 = pytest.mark.skipif(np.__version__ < "2", reason="NumPy 2 wrote these pickles")


@pytest.fixture
def pickled():
    return pickle.loads(gzip.decompress((STORED / "objects.pickle.gz").read_bytes()))


def test_seeded_environments_show_what_they_showed():
    shown = {name: make_files.play_on(env, 25) for name, env in make_files.environments().items()}
    assert shown == EXPECTED["from the start"]


@needs_numpy_2
@pytest.mark.parametrize("name", EXPECTED["from the pickle"])
def test_a_pickled_game_or_environment_plays_on(name, pickled):
    again = pickle.loads(pickle.dumps(pickled[name]))
    for each in (pickled[name], again):
        assert make_files.play_on(each) == EXPECTED["from the pickle"][name]


@needs_numpy_2
def test_other_pickled_objects_open_whole(pickled):
    stored, found = json.loads((STORED / "tournament.json").read_text()), pickled["tournament"]
    assert isinstance(found, tp.Tournament)
    assert found.to_dict() | {"versions": stored["versions"]} == stored
    assert "Cross table" in found.to_html()
    assert pickled["record"] == tp.Record(tp.Options(players=2), 7, ["draw"])
    assert isinstance(pickled["refusal"], tp.IllegalActionError)
    assert pickled["failure"].position["format"] == 1
    assert pickled["sb3"].act(tp.Game(seed=0).observe()) in (0, 2)
    settings = pickled["settings"]
    assert (settings.rank_width, settings.optimizer, settings.learn_from) == (4, "adam", 1.0)


def test_a_result_has_the_json_that_it_had():
    def nearly(number):  # SciPy's versions differ in the ninth digit of a t quantile
        return pytest.approx(float(number), rel=1e-7)

    stored = json.loads((STORED / "tournament.json").read_text(), parse_float=nearly)
    found = tp.tournament(["random"], games=4, **make_files.SHORT).to_dict()
    assert found["matches"] == stored["matches"]
    assert found.keys() == stored.keys()


@needs_numpy_2
def test_an_archive_of_a_trained_model_plays_and_learns_on():
    model = MaskablePPO.load(
        STORED / "trained.zip", TableVecEnv(4, players=2, observation_dtype="int8")
    )
    assert make_files.likeliest_moves(model) == EXPECTED["trained"]
    model.learn(1)
    assert model.policy.optimizer.state_dict()["state"][0]["step"] == 8 + 4


def test_the_program_that_began_a_run_resumes_it_as_it_began(tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    league = {"opponents": ("self", "past", "greedy"), "past_size": 1, "past_every": 4096}
    sizes = {"rank_width": 4, "table_width": 4, "blocks": 2, "tables": 16, "rollout": 512}
    for steps in (10752, 11264):
        given = Settings(**league, **sizes, batch=256, rounds=(1,), learning_rate=0.02, steps=steps)
        model = train(given, run, resume=True)
        assert (model.learn_from, model.gae_lambda) == (1.0, 0.9)
    assert read_checkpoint(run / "checkpoint.safetensors").optimizer["0/exp_avg"].any()


def test_every_old_module_name_leads_somewhere():
    for old, new in MOVED.items():
        found = pickle.loads("ctenpennies_env.{}\n{}\n.".format(*old.split(":")).encode())
        assert found.__name__ == (new if ":" in new else old).partition(":")[2]


def test_a_run_whose_opponent_is_not_found_from_here_says_how_to_go_on(tmp_path, capsys):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    (run / "run.json").write_text((run / "run.json").read_text().replace('"greedy"', '"runs/old"'))
    assert main(["train", "--resume", "--steps=20000", f"--out={run}"]) == 2
    assert "from the folder in which it began" in capsys.readouterr().err
