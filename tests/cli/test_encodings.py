"""Suit signs, names and files where neither the console nor the default encoding is UTF-8."""

import json
import os
import subprocess
import sys

import tenpennies_env as tp

SESSION = """
import io, sys
from tenpennies_env.cli import main
for line in (
    "replay game.json --all",
    "replay game.json",
    "replay game.json --html game.html --agents greedy",
    "play --resume game.json --against greedy --save later.json",
):
    sys.stdin = io.TextIOWrapper(io.BytesIO(bytes([255]) + b"\\nq\\n"))
    assert main(line.split()) == 0, line
"""


def test_a_game_is_shown_and_saved_in_any_encoding(tmp_path):
    record = {"format": 1, "options": {"players": 2}, "seed": 7, "names": ["王", "you"]}
    text = json.dumps(record | {"moves": ["draw", "pass", "discard 3♥"]}, ensure_ascii=False)
    (tmp_path / "game.json").write_text(text, encoding="utf-8")
    ascii_files = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [sys.executable, "-c", SESSION],
        cwd=tmp_path,
        env=os.environ | ascii_files | {"PYTHONIOENCODING": "cp437"},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    assert b"3H" in done.stdout
    assert tp.load_record(tmp_path / "later.json").moves[2] == tp.action_id("discard 3H")
    page = (tmp_path / "game.html").read_text(encoding="utf-8")
    assert "王" in page or "\\u738b" in page
