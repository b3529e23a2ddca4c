"""Files of the formats that came after release 2."""

import json
import shutil
from pathlib import Path

import tenpennies_env as tp
from tenpennies_env.cli import main

STORED = Path(__file__).parent / "3"


def test_a_run_of_format_3_plays_and_resumes(tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    assert json.loads((run / "run.json").read_text())["format"] == 3
    assert tp.evaluate(run, games=2, rounds=[1]).games == 2
    before = (run / "model.safetensors").read_bytes()
    assert main(["train", "--resume", "--steps", "512", "--games", "0", "--out", str(run)]) == 0
    assert (run / "model.safetensors").read_bytes() != before
