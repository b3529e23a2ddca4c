"""An evaluation or a tournament that was cut short goes on to the unbroken one's result."""

import dataclasses
import json
import random
import shutil
from functools import partial

import pytest
from evaluation_agents import Lowest, Raises

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import model_path
from tenpennies_env.cli import main
from tenpennies_env.evaluation.playing.chunks import Job

SHORT = {"rounds": (2,), "reshuffles": 0}
pytestmark = [
    pytest.mark.usefixtures("in_a_scratch_folder"),
    pytest.mark.filterwarnings("ignore:illegal moves"),
]


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("concurrent", [1, 3])
@pytest.mark.parametrize("against", [["novice"], ["novice", "random"]])
def test_only_the_missing_games_are_played_and_the_result_is_the_same(
    concurrent, against, tmp_path
):
    class Paid:
        """Makes illegal moves, and loses its connection in one game."""

        def __init__(self, games, failing_game):
            self.games, self.failing_game = games, failing_game

        def reset(self, seed):
            self.games.append(game := object())
            self.number = self.games.index(game) + 1
            self.random = random if concurrent == 1 else random.Random(seed)

        def choose(self, view):
            if self.number == self.failing_game:
                raise ConnectionError
            return self.random.choice([*view.moves, "fold"])

    def play(folder, games, failing_game=None, **more):
        agent = partial(Paid, games, failing_game)
        how = {"players": len(against) + 1, "on_illegal": "random", "concurrent": concurrent}
        return tp.evaluate(agent, against, games=12, records=folder, **how, **more, **SHORT)

    unbroken = play(tmp_path / "whole", [])
    with pytest.raises(tp.AgentError):
        play(tmp_path / "cut", [], failing_game=6)
    resumed = play(tmp_path / "cut", games := [], resume=True)
    assert resumed.games_from_records == 12 - len(games) >= 6 - concurrent
    assert f"{resumed.games_from_records} of the games came from the folder" in str(resumed)
    assert resumed == unbroken
    assert resumed.illegal.moves > 0
    assert list(resumed.game_rows()) == list(unbroken.game_rows())
    assert files_in(tmp_path / "cut") == files_in(tmp_path / "whole")


def test_games_that_were_played_together_resume_alike(tmp_path):
    unbroken = tp.evaluate("novice", "random", games=8, records=tmp_path, **SHORT)
    files = files_in(tmp_path)
    (tmp_path / "deal-2-seat-1.json").unlink()
    (tmp_path / ".lock").touch()  # as a killed job leaves it
    for kept in (7, 8):
        resumed = tp.evaluate("novice", "random", games=8, records=tmp_path, resume=True, **SHORT)
        assert (resumed, resumed.games_from_records, files_in(tmp_path)) == (unbroken, kept, files)


def test_more_games_are_added_to_a_finished_folder(capsys):
    command = ["evaluate", "evaluation_agents:Lowest", "--rounds=2", "--json"]
    found = []
    for flags in (
        "--games=4 --records=a --resume",
        "--games=22 --records=a --resume",
        "--games=22",
    ):
        assert main([*command, *flags.split()]) == 0
        found.append(json.loads(capsys.readouterr().out))
    assert [each.pop("games_from_records", None) for each in found] == [0, 4, None]
    assert found[1] == found[2]
    assert len(tp.Dataset("a").files) == 22


def other_weights(folder):
    shutil.copy(model_path("strong"), "mine.safetensors")


def without_checksums(folder):
    path = min(folder.iterdir())
    dataclasses.replace(tp.load_record(path), checksums=()).save(path)


def cut_short(folder):
    path = min(folder.iterdir())
    dataclasses.replace(record := tp.load_record(path), moves=record.moves[:5]).save(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "another seed"),
        ({"pennies": 3}, "other options"),
        ({"players": 3}, "other options"),
        ({"against": "expert"}, "was played by"),
        ({"games": 2}, "more games"),
        ({"on_illegal": "raise"}, "on_illegal='random'"),
        ({"resume": False}, "add --resume"),
        ({"records": None}, "needs records"),
        (other_weights, "'mine.safetensors' with other weights"),
        (without_checksums, "which weights"),
        (cut_short, "not a finished game"),
        (lambda folder: (folder / "notes.txt").touch(), "not a record"),
    ],
)
def test_a_folder_of_another_job_is_refused_and_left_alone(change, cause, tmp_path):
    class Buyer:
        def act(self, obs):
            return 2

    folder = tmp_path / "games"
    shutil.copy(model_path("novice"), "mine.safetensors")
    job = {"against": "mine.safetensors", "games": 4, "on_illegal": "random", **SHORT}
    job |= {"records": folder, "resume": True}
    tp.evaluate(Buyer, **job)
    job |= (change(folder) or {}) if callable(change) else change
    files = files_in(folder)
    with pytest.raises(ValueError, match=cause):
        tp.evaluate(Buyer, **job)
    assert files_in(folder) == files


def test_a_resumed_tournament_plays_changed_networks_and_all_of_the_users_code_again(monkeypatch):
    def play(network, last, **more):
        played.clear()
        field = {"net": tp.load_agent(network), "own": Lowest, "greedy": "greedy", "last": last}
        return tp.tournament(field, games=8, rounds=[1], **more)

    def noted(job, chunk):
        played.add(" ".join(entrant.name for entrant in job.lineups[chunk.match]))
        return usual(job, chunk)

    played, usual = set(), Job.play
    monkeypatch.setattr(Job, "play", noted)
    for network, is_kept in (("novice", True), ("champion", False)):
        with pytest.raises(tp.AgentError):
            play("novice", Raises, keep_in=network)
        resumed = play(network, "random", keep_in=network, resume=True)
        assert ("net greedy" not in played, "net own" in played) == (is_kept, True)
        assert resumed == play(network, "random")
