"""The review page's content. test_browser.py uses it."""

import base64
import gzip
import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest
from played_games import played

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.evaluation import move_costs
from tenpennies_env.render import scene
from tenpennies_env.web import review

HEADS_UP = Path(__file__).parents[1] / "releases/1/records/heads_up.json"


@pytest.fixture(scope="module")
def record():
    return played(tp.Options(3, rounds=[1]))


def data_of(page):
    packed = re.search(r'<script id="game".*?>(.*?)</script>', page)[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def played_row(frame):
    (row,) = [row for row in frame["opinion"] if row["wasPlayed"]]
    return row


def test_a_whole_game_is_small_and_needs_no_network(tmp_path):
    assert main(["replay", str(HEADS_UP), "--html", str(tmp_path / "game.html")]) == 0
    page = (tmp_path / "game.html").read_text(encoding="utf-8")
    assert len(page) < 1_000_000
    assert not re.search(r'(src|href)="(?!data:)|url\((?!data:)|from "\.', page)
    assert sum("opinion" in frame for frame in data_of(page)["frames"]) == len(
        tp.load_record(HEADS_UP).moves
    )


def test_each_move_has_each_agents_chance(record):
    legend, seen = tp.load_agent("legend"), []

    class Watcher:
        def choose(self, view):
            seen.append(view.seat)
            return view.moves[-1]

    data = data_of(record.html(["legend", "greedy", Watcher]))
    assert data["agents"] == ["legend", "greedy", "Watcher"]
    assert seen == record.arrays()["seats"].tolist()
    shown = [frame["verdict"] for frame in data["frames"] if "verdict" in frame]
    measured = tp.review(record, [0], progress=False).decisions
    assert [(v["chance"], v["cost"]) for v in shown] == [(d.chance, d.cost) for d in measured]
    for frame in data["frames"][:-1:5]:
        obs, action = record.game(frame["moves"]).observe(), record.moves[frame["moves"]]
        by_legend, by_greedy, _ = played_row(frame)["chances"]
        assert by_greedy == 1
        assert by_legend >= legend.probabilities(obs)[action] - 0.001
        totals = np.sum([row["chances"] for row in frame["opinion"]], axis=0)
        assert (totals < 1.01).all()


def test_one_seats_page_holds_what_the_open_page_shows_of_that_seat(record):
    everything = data_of(record.html())["frames"]
    for seat in range(3):
        own = data_of(record.html("greedy", seat))["frames"]
        for frame, whole in zip(own, everything, strict=True):
            assert frame["news"] == whole["newsBySeat"].get(str(seat), whole["publicNews"])
            assert ("opinion" in frame) == (frame.get("mover") == seat)
            expected = [
                each["cards" if n == seat else "seen"] for n, each in enumerate(whole["seats"])
            ]
            assert [each["cards"] for each in frame["seats"]] == expected
            assert "publicNews" not in frame


def test_a_game_without_moves_has_a_page():
    assert len(data_of(tp.Record(tp.Options(2), 0).html())["frames"]) == 1


def test_bad_input_is_refused(record, tmp_path, capsys, monkeypatch):
    class Vague:
        def act(self, obs):
            return 0

        def probabilities(self, obs):
            return np.ones(304)

    with pytest.raises(ValueError, match="must add up to 1"):
        record.html(Vague())
    with pytest.raises(ValueError, match="seat must be from 0 to 2"):
        record.html(seat=3)
    monkeypatch.chdir(tmp_path)
    record.save("game.json")
    for flags, reason in [
        ("--agents expert", "add --html"),
        ("--html game.json", "already exists"),
        ("--html game.json --overwrite", "the record itself"),
        ("--html out.html --agents nobody", "unknown agent"),
    ]:
        assert main(["replay", "game.json", *flags.split()]) == 2
        assert reason in capsys.readouterr().err
    assert [file.name for file in tmp_path.iterdir()] == ["game.json"]
    monkeypatch.setattr(scene, "MAX_MOVES", 10)
    monkeypatch.delattr(review, "judged")  # nothing is measured first
    for flags in ("--html out.html --seats 1", "--gif out.gif"):
        assert main(["replay", "game.json", *flags.split()]) == 2
        assert "up to 10 moves" in capsys.readouterr().err
    with pytest.raises(ValueError, match="up to 10 moves"):
        record.html()


def test_a_review_that_failed_half_way_is_not_passed_off_as_whole(record, monkeypatch):
    def failing_once(*arguments):
        if next(calls) == 3:
            raise MemoryError
        return usual(*arguments)

    whole = review.ReviewJob(record, seat=0).result()
    calls, usual = itertools.count(), move_costs.chances_after
    monkeypatch.setattr(move_costs, "chances_after", failing_once)
    job = review.ReviewJob(record, seat=0)
    with pytest.raises(MemoryError):
        job.result()
    assert job.result() == whole
