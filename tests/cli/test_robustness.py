"""Nothing that happens round a job costs its result, or passes for success."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import tenpennies_env as tp
from tenpennies_env import files
from tenpennies_env.cli import build_parser, main
from tenpennies_env.evaluation import matches

QUICK = "--games 4 --rounds 2 --reshuffles 0 --workers 1"
BOTS = """
import pathlib
class Lowest:
    def act(self, obs):
        return int(obs["action_mask"].argmax())
class Intruder(Lowest):
    def reset(self, seed):
        for name in ("out.csv", "out.html"):
            pathlib.Path(name).write_text("someone else's")
class Counted(Lowest):
    def reset(self, seed):
        with open("games.log", "a") as log:
            log.write(".")
class Fragile(Lowest):
    def reset(self, seed):
        assert pathlib.Path("mended").exists()
"""


@pytest.fixture
def run(capfd, in_a_scratch_folder, monkeypatch):
    monkeypatch.delitem(sys.modules, "some_bots", raising=False)
    Path("some_bots.py").write_text(BOTS)
    return lambda command: (main(command.split()), *capfd.readouterr())


def in_a_process(command, redirections="", **variables):
    line = f"{sys.executable} -m tenpennies_env {command} {redirections}"
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", line], env=os.environ | variables, capture_output=True
    )


def test_a_repeated_list_grows():
    train = (
        "train --out x --opponents a b --opponents c --players 2 --players 4 --rounds 3 --rounds 1"
    )
    found = build_parser().parse_args(train.split())
    assert (found.opponents, found.players, found.rounds) == (["a", "b", "c"], [(2,), (4,)], (1, 3))


@pytest.mark.parametrize(
    "flag", ["evaluate a --csv", "evaluate a --compare", "train --out x --teacher"]
)
def test_a_second_name_is_refused(flag, capsys):
    with pytest.raises(SystemExit):
        main([*flag.split(), "one", flag.split()[-1], "two"])
    assert "'one' and 'two'" in capsys.readouterr().err


def test_a_later_number_overrides_and_says_so(run):
    _, output, errors = run(f"evaluate greedy {QUICK} --games 2")
    assert ("2 games" in output, "--games 2 overrides" in errors) == (True, True)


@pytest.mark.parametrize(
    "words", ["expert --against random --against novice", "--against random novice expert"]
)
def test_each_opponent_gets_a_seat(words, run):
    assert run(f"evaluate {words} {QUICK} --records games")[0] == 0
    names = [tp.load_record(path).names for path in sorted(Path("games").iterdir())]
    assert names[:2] == [("expert", "random", "novice"), ("novice", "expert", "random")]
    assert "2 agents for 3 other" in run(f"evaluate {words} --players 4")[2]


def test_a_file_that_appears_meanwhile_is_kept_and_so_is_the_result(run):
    code, output, errors = run(
        f"tournament some_bots:Intruder {QUICK} --csv out.csv --report out.html"
    )
    assert {Path(name).read_text() for name in ("out.csv", "out.html")} == {"someone else's"}
    assert (code, "Elo" in output, "out-2.csv" in errors) == (2, True, True)
    assert "elo" in Path("out-2.csv").read_text()
    assert "Cross table" in Path("out-2.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("path", "cause"), [("folder/", "is a folder"), ("~nobody_at_all/x.csv", "unknown here")]
)
def test_a_path_that_is_no_file_is_refused_before_the_games(path, cause, run):
    code, _, errors = run(f"evaluate greedy --csv {path}")
    assert (code, cause in errors, Path("folder").exists()) == (2, True, False)


def test_a_tournament_goes_on_from_its_finished_matches(run):
    command = f"tournament random some_bots:Counted greedy some_bots:Fragile {QUICK} --json"
    code, _, errors = run(command)
    assert (code, "--resume" in errors, len(Path("games.log").read_text())) == (2, True, 4)
    assert len(list(Path("tournament-matches").iterdir())) == 1  # of random and greedy
    Path("mended").touch()
    code, resumed, _ = run(f"{command} --resume")
    # The user's own code plays all of its three matches again.
    assert (code, len(Path("games.log").read_text())) == (0, 4 + 12)
    assert not Path("tournament-matches").exists()
    assert json.loads(resumed) == json.loads(run(command)[1])


def test_a_kept_match_is_not_used_for_other_settings(run):
    command = f"tournament random greedy some_bots:Fragile {QUICK} --resume"
    for change, kept in (("", 1), ("", 1), ("--seed 1", 2), ("--pennies 3", 3)):
        assert run(f"{command} {change}")[0] == 2
        assert len(list(Path("tournament-matches").iterdir())) == kept


def test_an_internal_error_is_not_the_users_mistake(run, monkeypatch):
    monkeypatch.setattr(matches, "summarise", None)
    code, _, errors = run(f"evaluate greedy {QUICK}")
    assert (code, "Traceback" in errors, "internal error" in errors) == (1, True, True)


@pytest.mark.skipif(os.name != "posix", reason="uses a shell")
@pytest.mark.parametrize("redirections", ["2>&1 | true", "2>&- >&-", "2>/dev/full"])
def test_streams_that_fail_cost_no_result(redirections, run):
    done = in_a_process(f"evaluate greedy {QUICK} --csv out.csv", redirections)
    assert (done.returncode, "win_rate" in Path("out.csv").read_text()) == (0, True)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
def test_a_result_that_could_not_be_printed_is_no_success(run):
    assert in_a_process(f"evaluate greedy {QUICK}", ">/dev/full").returncode == 2


def test_neither_the_terminals_encoding_nor_matplotlibs_settings_cost_a_result(run):
    Path("王.py").write_text(BOTS)
    Path("matplotlibrc").write_text("text.usetex: True\nfont.size: 4000")
    done = in_a_process(
        f"tournament 王:Lowest {QUICK}", PYTHONIOENCODING="ascii", MPLBACKEND="absent"
    )
    assert (done.returncode, b"\\u738b:Lowest" in done.stdout) == (0, True)
    assert Path("tournament.html").read_text("utf-8").count("<img") == 4


def test_saving_waits_for_a_reader_that_holds_the_file_as_on_windows(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "in use")] * 2, os.replace

    def held_for_a_while(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", held_for_a_while)
    files.write_atomically(tmp_path / "model", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_a_record_names_code_only_if_that_is_allowed(run, monkeypatch):
    tp.Record(tp.Options(2), 0, names=["you", "some_bots:Lowest"]).save("old.json")
    monkeypatch.setattr("builtins.input", lambda _: "quit")
    assert "--allow-code" in run("play --resume old.json")[2]
    assert "some_bots" not in sys.modules
    assert run("play --resume old.json --allow-code")[0] == 0


@pytest.mark.parametrize("item", [b"{},", b"0,", b"[],"])
def test_a_huge_record_of_wrong_items_is_refused_unread(item, run):
    Path("huge.json").write_bytes(b'{"moves": [' + item * 5_000_000 + b"0]}")
    assert "more than any game needs" in run("replay huge.json")[2]


@pytest.mark.parametrize(
    "text", ["a = " + "[" * 5000, "a" + ".a" * 50_000 + " = 1"], ids=["lists", "keys"]
)
def test_a_deeply_nested_recipe_is_refused(text, run):
    Path("deep.toml").write_text(text)
    assert "nested too deeply" in run("train --recipe deep.toml --out run")[2]
