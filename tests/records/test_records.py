"""Records: the stored games that pin the engine, the JSON form, and the export to arrays."""

import dataclasses
import hashlib
import json
import os
from pathlib import Path

import numpy as np
import pytest

import tenpennies_env as tp

RECORDS = Path(__file__).parents[1] / "releases" / "1" / "records"


def digest(array):
    return hashlib.sha256(array.tobytes()).hexdigest()[:12]


@pytest.mark.parametrize(
    ("name", "scores", "masks", "observations"),
    [
        ("heads_up", [10, 380], "05edd780430b", "cb836560c3a7"),
        ("eight_seats", [85, 15, 20, 70, 155, 0, 170, 190], "f13a6d004c63", "2ee6e848521f"),
        ("from_position", [75, 270, 280], "c8954508eee4", "84d086a4dc82"),
    ],
)
def test_a_stored_game_plays_out_as_it_always_has(name, scores, masks, observations, tmp_path):
    record = tp.load_record(RECORDS / f"{name}.json")
    assert record.game().over
    assert record.game().scores == scores
    arrays = record.arrays()
    assert (digest(arrays["masks"]), digest(arrays["observations"])) == (masks, observations)
    record.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (RECORDS / f"{name}.json").read_text()


@pytest.mark.parametrize("reward", ["win", "score", "money"])
def test_arrays_are_what_the_environment_shows_and_pays(reward):
    record = tp.load_record(RECORDS / "heads_up.json")
    arrays = record.arrays(reward)
    env = tp.env(players=2, reward=reward)
    env.reset(seed=record.seed)
    paid = []
    for row, action in enumerate(arrays["actions"]):
        obs = env.last()[0]
        assert env.agent_selection == f"player_{arrays['seats'][row]}"
        assert np.array_equal(obs["observation"], arrays["observations"][row])
        assert np.array_equal(obs["action_mask"], arrays["masks"][row])
        env.step(action)
        paid.append(list(env.rewards.values()))
    expected = [sum(step[seat] for step in paid[row:]) for row, seat in enumerate(arrays["seats"])]
    assert arrays["returns"] == pytest.approx(expected)
    assert arrays["returns"].any()


def test_a_record_without_moves_saves_loads_and_exports(tmp_path):
    record = tp.Record(tp.Options(3), seed=1)
    record.save(tmp_path / "game.json")
    assert tp.load_record(tmp_path / "game.json") == record
    assert record.arrays()["masks"].shape == (0, 304)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_record_that_was_retyped_on_windows_loads(encoding, tmp_path):
    text = (RECORDS / "heads_up.json").read_text()
    text = text.replace("discard TH", "Discard 10♥").replace("lay off", "lay-off")
    assert "♥" in text
    (tmp_path / "game.json").write_text(text, encoding, newline="\r\n")
    assert tp.load_record(tmp_path / "game.json") == tp.load_record(RECORDS / "heads_up.json")


GOOD = {"format": 1, "options": {"players": 2}, "seed": 7, "moves": ["draw", "pass"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD | {"moves": ["draw", "draw"]}, r"move 2 \('draw'\).*illegal.*buy or pass"),
        (GOOD | {"moves": ["draw", "pas"]}, "move 2 .*Did you mean 'pass'"),
        (GOOD | {"moves": [None]}, "move 1 "),
        (GOOD | {"moves": "draw"}, "moves must be a list"),
        (GOOD | {"format": 2, "clock": 1}, "has format 2"),
        (GOOD | {"seed": None}, "seed must be a whole number"),
        (GOOD | {"sead": 1}, "Did you mean 'seed'"),
        (GOOD | {"options": {"player": 2}}, "Did you mean 'players'"),
        (GOOD | {"options": {"players": 9}}, "players must be from 2 to 8"),
        (GOOD | {"names": ["a"]}, "names has 1 entries"),
        (GOOD | {"position": {"round": 1}}, "bad position"),
        ({"format": 1}, "lacks 'options', 'seed', 'moves'"),
        ([], "must be a JSON object"),
        (b'{"seed": 1, "seed": 2}', "'seed' appears twice"),
        (b'{\n"seed": 1,}', "line 2"),
        (b'{\n"names": ["Zo\xeb"]}', "line 2 is not UTF-8"),
        (b"", "empty"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_record_is_refused_with_the_place_at_fault(content, message, tmp_path):
    path = tmp_path / "game.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(ValueError, match=f"game.json.*{message}"):
        tp.load_record(path)


def test_a_failed_save_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    path = tmp_path / "game.json"
    path.write_text("old")

    def fail(*_):
        raise OSError("the disk failed")

    monkeypatch.setattr(os, "replace", fail)
    with pytest.raises(OSError, match="the disk failed"):
        tp.Record(tp.Options(), 0).save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_passes_that_the_page_made_are_kept_in_format_2_and_only_then(tmp_path):
    stored = Path(__file__).parents[1] / "releases" / "3" / "unasked.json"
    record = tp.load_record(stored)
    assert record.unasked == (1,)
    record.save(tmp_path / "game.json")
    assert (tmp_path / "game.json").read_text() == stored.read_text()
    dataclasses.replace(record, moves=record.moves[:1]).save(tmp_path / "game.json")
    assert '"format": 1' in (tmp_path / "game.json").read_text()


@pytest.mark.skipif(os.name != "posix", reason="uses permission bits")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_a_file_that_is_saved_again_keeps_its_permissions(mode, tmp_path):
    record, path = tp.Record(tp.Options(2), seed=1), tmp_path / "game.json"
    record.save(path)
    path.chmod(mode)
    record.save(path)
    assert path.stat().st_mode & 0o777 == mode
