"""The commands `evaluate`, `tournament` and `agents`, and the files that they write."""

import csv
import io
import json
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import BUILT_IN
from tenpennies_env.cli import main

QUICK = "--games 6 --rounds 1,2 --reshuffles 0"
AWKWARD_NAMES = ["<script>alert(1)</script>", '=SUM(1,2)"', " @home", "$\\frac{$ 王 \x1b[2J\r"]


@pytest.fixture
def run(capfd, in_a_scratch_folder):
    """Runs a command in an empty folder, and returns its exit code, output and errors."""
    return lambda command: (main(command.split()), *capfd.readouterr())


@pytest.fixture(scope="module")
def awkward():
    return tp.tournament(dict.fromkeys(AWKWARD_NAMES, "random"), games=4, rounds=(2,))


def test_json_alone_is_on_standard_output_and_repeats_the_result(run):
    code, output, errors = run(f"evaluate evaluation_agents:Chatty --players 4 {QUICK} --json")
    data = json.loads(output)
    assert (code, data["games"], data["format"]) == (0, 8, 1)
    assert all(text in errors for text in ("thinking\n", "thinking in C", "0/8"))
    assert data["versions"]["tenpennies_env"] == tp.__version__
    again = tp.evaluate(
        sys.modules["evaluation_agents"].Chatty, games=8, seed=data["seed"], **data["options"]
    )
    assert again.to_dict() | {"agent": data["agent"]} == data


def test_a_single_deal_gives_valid_json_tables_and_report(run):
    data = json.loads(run("evaluate random --games 1 --json")[1], parse_constant=pytest.fail)
    assert (data["win_rate_ci"], data["mean_score_ci"]) == ([0, 1], [None, None])
    assert "unknown" in run("tournament random --games 1")[1]
    assert "nan" not in Path("tournament.html").read_text("utf-8").split("base64")[0]


def test_a_factory_is_found_in_the_current_folder(run):
    Path("my_local_bot.py").write_text(
        "import tenpennies_env as tp\ndef make(): return tp.load_agent('greedy')"
    )
    _, output, _ = run(f"evaluate my_local_bot:make {QUICK}")
    assert "my_local_bot:make against greedy: 6 games on 3 deals" in output
    assert "50.0%" in output


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate gredy", "Did you mean 'greedy'"),
        ("evaluate no_such_module:make", "no module 'no_such_module'"),
        ("evaluate evaluation_agents:absent", "has no 'absent'"),
        ("evaluate evaluation_agents:broken_factory", "raised ZeroDivisionError"),
        ("evaluate builtins:dict", "object with act(obs) or choose(view), not {}"),
        ("evaluate bots/mine.py:make", "module:factory"),
        ("evaluate evaluation_agents:Raises", "no plan for a joker"),
        ("evaluate search:many-more", "number of play-outs"),
        ("evaluate search:0", "playouts must be"),
        ("evaluate absent.zip --allow-code", "no model file"),
        ("evaluate greedy --games 0", "games must be"),
        ("evaluate greedy --csv nowhere/results.csv", "no folder"),
        ("tournament greedy", "besides greedy"),
        ("tournament random --report same --csv same", "same file"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_no_file(run, command, message):
    code, output, errors = run(command)
    assert (code, output) == (2, "")
    assert message in errors
    assert not list(Path().iterdir())


def test_search_takes_a_budget(run):
    data = json.loads(run("evaluate search:8 --games 2 --rounds 2 --reshuffles 0 --json")[1])
    same = tp.evaluate(tp.SearchAgent(playouts=8), games=2, rounds=(2,), reshuffles=0)
    assert same.to_dict() | {"agent": "search:8"} == data


def test_an_sb3_file_loads_only_behind_its_flag(run):
    sb3_contrib = pytest.importorskip("sb3_contrib")
    sb3_contrib.MaskablePPO("MlpPolicy", tp.SoloEnv(players=2), seed=0).save("model.zip")
    code, _, errors = run(f"evaluate model.zip {QUICK}")
    assert code == 2
    assert "can run any code" in errors
    _, output, _ = run(f"evaluate model.zip --allow-code --deterministic {QUICK} --json")
    assert json.loads(output)["agent"] == "model.zip (deterministic)"
    Path("model.zip").write_text("damaged")
    assert "not a saved MaskablePPO" in run("evaluate model.zip --allow-code")[2]


def test_no_file_is_replaced_by_accident(run):
    for name in ("tournament.html", "results.csv"):
        Path(name).write_text("mine")
    assert "--overwrite" in run("tournament random --report tournament.html")[2]
    assert "--overwrite" in run("evaluate random --csv results.csv")[2]
    assert Path("results.csv").read_text() == "mine"
    assert run(f"tournament random {QUICK} --csv results.csv --overwrite")[0] == 0
    assert Path("tournament.html").read_text() == "mine"
    assert "Cross table" in Path("tournament-2.html").read_text("utf-8")
    assert "elo_ci_low" in Path("results.csv").read_text()


def test_csv_agrees_with_json(run):
    _, output, _ = run(f"evaluate greedy --compare random {QUICK} --seed 5 --json --csv both.csv")
    data = json.loads(output)
    first, second = csv.DictReader(io.StringIO(Path("both.csv").read_text()))
    assert float(first["win_rate_difference_ci_low"]) == data["win_rate_difference_ci"][0]
    assert float(second["score_margin"]) == data["second"]["score_margin"]
    assert float(second["round_2_points"]) == data["second"]["rounds"][1]["points"]
    repeats = (second["rounds"], second["seed"], second["tenpennies_env_version"])
    assert repeats == ("1 2", "5", tp.__version__)


def test_names_stay_text_in_a_spreadsheet_and_a_terminal(awkward):
    names = {row["against"] for row in csv.DictReader(io.StringIO(awkward.to_csv()))}
    assert {"'=SUM(1,2)\"", "' @home"} < names
    for text in (awkward.to_csv(), str(awkward), str(awkward.matches[-1])):
        assert text.replace("\n", "").isprintable()


def test_the_report_needs_no_other_file_and_its_names_stay_text(awkward):
    tags, addresses, texts = [], [], []

    class Reader(HTMLParser):
        handle_data = staticmethod(texts.append)

        def handle_starttag(self, tag, attributes):
            tags.append(tag)
            addresses.extend(value for key, value in attributes if key in ("src", "href"))

    Reader().feed(awkward.to_html())
    assert "script" not in tags
    assert tags.count("img") == 4
    assert all(address.startswith("data:") for address in addresses)
    assert set(AWKWARD_NAMES[:3]) < set(texts)


def test_agents_lists_each_built_in_one(run):
    lines = [line.split(maxsplit=1) for line in run("agents")[1].splitlines()]
    assert all([name, description] in lines for name, description in BUILT_IN.items())


def test_an_unknown_flag_is_refused_with_the_nearest_known_one(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["evaluate", "model.zip", "--allow-pickle"])
    assert "Did you mean '--allow-code'?" in capsys.readouterr().err
