"""Stored files of the formats that came after release 1. If this fails, mend the code."""

import json
import shutil
from pathlib import Path

import make_files
import numpy as np
import pytest
from networks import Plain

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.training.checkpoint import read_checkpoint

STORED = Path(__file__).parent / "2"
HEADS_UP = Path(__file__).parent / "1" / "records" / "heads_up.json"


@pytest.mark.parametrize(("name", "network"), [("run", None), ("own_network", Plain)])
def test_a_run_of_format_2_plays_and_resumes(name, network, tmp_path):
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


def test_a_view_has_the_json_that_it_had():
    view = tp.load_record(HEADS_UP).view(1, 150)
    assert json.loads(json.dumps(view.to_dict())) == json.loads((STORED / "view.json").read_text())


@pytest.mark.parametrize("name", ["master", "grandmaster"])
def test_a_later_opponent_keeps_its_play(name):
    stored = json.loads((STORED / "opponents.json").read_text())
    assert make_files.opponents_results(name) == stored[name]
