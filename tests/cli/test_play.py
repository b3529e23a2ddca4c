"""`tenpennies play` and `tenpennies replay`."""

import io
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.render.picture import scene_picture
from tenpennies_env.render.scene import moments

HEADS_UP = Path(__file__).parents[1] / "releases" / "1" / "records" / "heads_up.json"
# Seat 0 is dealt 2C 2H 4C 6S 8D 8H JH AC AD AH AS, and is asked second about QS.
PLAY = ("play", "--against", "greedy", "--seed", "7", "--save", "game.json")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder with these lines typed, and returns all that it wrote."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, typed=(), code=0):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        assert main([str(argument) for argument in arguments]) == code
        return "".join(capsys.readouterr())

    return run


def moves_of_seat_0(record):
    arrays = record.arrays()
    return [tp.action_name(action) for action in arrays["actions"][arrays["seats"] == 0]]


def test_a_whole_game_in_two_sittings(run):
    stored = tp.load_record(HEADS_UP)
    typed = moves_of_seat_0(stored)
    assert "play --resume game.json" in run(*PLAY, typed=[*typed[:100], "quit", "buy"])
    screen = run("play", "--resume", "game.json", typed=typed[100:])
    record = tp.load_record("game.json")
    assert (record.moves, record.names) == (stored.moves, ("you", "greedy"))
    assert re.search(r"greedy +25 +5 +0 +5 +200 +10 +135 +380\n", screen)
    assert "you won with 10 points" in screen
    assert "greedy drew a card" in screen
    assert not re.search(r"greedy.* drew (?!a card|2 cards)", screen)
    assert not re.search(r"greedy +cards.*\n(    sets.*\n)?    hand", screen)
    assert "is over" in run("play", "--resume", "game.json", code=2)


def test_a_resumed_opponent_has_not_forgotten_the_game(run, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("diarist.py").write_text(
        "class Bot:\n"
        "    asked = 0\n"
        "    def choose(self, view):\n"
        "        self.asked += 1\n"
        "        print('decision', self.asked)\n"
        "        return view.moves[-1]\n"
    )
    against = ("--against", "diarist:Bot")
    run("play", "--seed", "7", "--save", "game.json", *against, typed=["draw"])
    screen = run("play", "--resume", "game.json", *against, typed=["discard 2c"])
    decisions = tp.load_record("game.json").arrays()["seats"].tolist().count(1)
    assert decisions > 3
    assert re.findall(r"decision (\d+)", screen)[-1] == str(decisions)


def test_a_refused_move_gets_its_reason_and_changes_nothing(run):
    screen = run(*PLAY, typed=["discard 2c", "bye", "", "help", "scores", "table", "moves"])
    assert "Refused: the discard is on offer on another player's turn" in screen
    assert "Did you mean 'buy'?" in screen
    assert "pass, buy\n" in screen
    assert tp.load_record("game.json").moves == (tp.action_id("draw"),)


def test_the_rules_are_those_of_this_game(run):
    screen = run(*PLAY, "--pennies", 4, typed=["ruels", "rules"])
    assert "Did you mean 'rules'?" in screen
    assert tp.rules_text(tp.Options(players=2, pennies=4)) in screen


def test_the_default_opponent_and_the_hint_are_the_adviser(run):
    screen = run("play", "--seed", "7", typed=["hint"])
    record = tp.load_record("tenpennies-1.json")
    assert record.names == ("you", "adviser")
    chances = tp.load_agent("adviser").probabilities(record.game().observe())
    assert f"would: {tp.action_name(chances.argmax())} {chances.max():.0%}" in screen


def test_ctrl_c_saves(run, monkeypatch):
    answers = iter(["pass"])

    def interrupt_second_prompt(_):
        for answer in answers:
            return answer
        raise KeyboardInterrupt

    monkeypatch.setattr("builtins.input", interrupt_second_prompt)
    run(*PLAY)
    assert moves_of_seat_0(tp.load_record("game.json")) == ["pass"]


def test_no_save_is_overwritten(run):
    run(*PLAY, typed=["pass"])
    saved = Path("game.json").read_text()
    assert "--resume" in run(*PLAY, code=2)
    for _ in range(2):
        run("play", "--against", "greedy")
    other_game = ("--resume", "tenpennies-2.json")
    assert "already exists" in run("play", *other_game, "--save", "game.json", code=2)
    run("play", "--resume", "game.json", "--save", "fork.json", typed=["draw"])
    assert Path("game.json").read_text() == saved
    assert moves_of_seat_0(tp.load_record("fork.json")) == ["pass", "draw"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--against greedy --save nowhere/game.json", "no folder"),
        ("--against greedy --seat 2", "--seat must be from 0 to 1"),
        ("--against greedy random --players 4", "2 agents for 3"),
        ("--resume", "--resume FILE"),
        ("--resume absent.json", "no record"),
        ("--resume old.json --players 3", "another value of players"),
        ("--resume old.json", "name the opponents with --against"),
    ],
)
def test_mistakes_stop_before_the_game(run, tmp_path, arguments, message):
    tp.Record(tp.Options(2), 0, names=["you", "bots:make"]).save("old.json")
    assert message in run("play", *arguments.split(), code=2)
    assert [path.name for path in tmp_path.iterdir()] == ["old.json"]


@pytest.mark.parametrize(
    ("encoding", "environment", "has_colour", "card"),
    [
        ("utf-8", {}, True, "Q♠"),
        ("utf-8", {"NO_COLOR": "1"}, False, "Q♠"),
        ("utf-8", {"LC_ALL": "C"}, True, "QS"),
        ("ascii", {"TERM": "dumb"}, False, "QS"),
    ],
)
def test_output_suits_the_terminal(run, monkeypatch, encoding, environment, has_colour, card):
    usual = {"NO_COLOR": "", "LC_ALL": "", "LANG": "C.UTF-8", "TERM": "xterm"}
    for name, value in (usual | environment).items():
        monkeypatch.setenv(name, value)
    terminal = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    terminal.isatty = lambda: True
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", terminal)
        run(*PLAY, typed=["née"])
    screen = terminal.buffer.getvalue().decode(encoding)
    assert ("\x1b[" in screen) == has_colour
    assert card in screen


def test_replay_steps_both_ways(run):
    screen = run("replay", HEADS_UP, typed=["", "b", "r", "442", "q"])
    visited = [int(number) for number in re.findall(r"move (\d+) of 442>", screen)]
    assert visited[:3] == [0, 2, 0]
    assert tp.load_record(HEADS_UP).game(visited[3]).scores == [0, 25]
    assert visited[4:] == [442]


def test_replay_prints_one_seats_view_of_a_round(run):
    screen = run("replay", HEADS_UP, "--all", "--seat", 1, "--rounds", 2)
    assert set(re.findall(r"Round (\d):", screen)) == {"2"}
    assert "round 2 is over" in screen
    assert set(re.findall(r"greedy (\d) drew (?!a card)", screen)) == {"1"}


def test_replay_makes_a_faithful_gif_and_keeps_an_old_one(run):
    record = tp.load_record(HEADS_UP)
    short = tp.Record(record.options, record.seed, record.moves[:12])
    short.save("short.json")
    run("replay", "short.json", "--gif", "game.gif")
    scenes = [moment.scene for moment in moments(short, None, None, recap=True)]
    with Image.open("game.gif") as gif:
        assert gif.n_frames == len(scenes) > 5
        gif.seek(len(scenes) - 1)
        error = np.array(gif.convert("RGB"), int) - np.array(scene_picture(scenes[-1]))
    assert np.abs(error).max() < 64
    assert np.abs(error).mean() < 2
    assert "--overwrite" in run("replay", "short.json", "--gif", "game.gif", code=2)
    assert ".gif" in run("replay", "short.json", "--gif", "short.json", "--overwrite", code=2)
    assert "only round(s) 1" in run("replay", "short.json", "--rounds", 3, code=2)
