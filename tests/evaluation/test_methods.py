"""Methods: several training seeds in the place of one agent, and intervals that cover them."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import model_path
from tenpennies_env.cli import main
from tenpennies_env.evaluation import scorecard
from tenpennies_env.evaluation.statistics import intervals

SHORT = {"rounds": (2,), "reshuffles": 0, "games": 20}
pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")


def folder_of(name, *models):
    for seed, model in enumerate(models):
        Path(name, f"seed-{seed}").mkdir(parents=True)
        shutil.copy(model_path(model), Path(name, f"seed-{seed}", "model.safetensors"))
    return name


def simulated(random, seeds, spread, mean, luck):
    """Wins of a method whose seeds differ by `spread`, on deals that favour it by `luck`."""
    chances = mean + spread * random.normal(size=(seeds, 1, 1)) + luck
    return (random.random((seeds, len(luck), 2)) < chances).astype(float)


@pytest.mark.parametrize("seeds", [(2, 2), (3, 3), (2, 8), (5, 3), (10, 10), (4, 1)], ids=str)
@pytest.mark.parametrize(
    ("spreads", "own_luck"), [((0, 0), 0), ((0.1, 0.1), 0), ((0.12, 0), 0), ((0.01, 0), 0.15)]
)
def test_the_interval_of_a_difference_covers_it(seeds, spreads, own_luck):
    """Some deals suit both methods, and with `own_luck` some suit all the seeds of one."""
    random, trials, covered, covered_by_deals = np.random.default_rng(sum(seeds)), 300, 0, 0
    for _ in range(trials):
        shared, own = random.normal(size=(2, 100, 1))
        first = simulated(random, seeds[0], spreads[0], 0.55, 0.08 * shared + own_luck * own)
        second = simulated(random, seeds[1], spreads[1] * (seeds[1] > 1), 0.5, 0.08 * shared)
        low, high = intervals.rate_difference_interval_over_agents(first, second)
        covered += low <= 0.05 <= high
        low, high = intervals.rate_difference_interval(first.mean(axis=0), second.mean(axis=0))
        covered_by_deals += low <= 0.05 <= high
    assert covered / trials >= 0.93
    if seeds == (10, 10) and spreads[0] > 0.01:
        assert covered_by_deals / trials < 0.9 < covered / trials < 0.995


@pytest.mark.parametrize(("spread", "own_luck", "advice"), [(0.1, 0, "seeds"), (0, 0.3, "games")])
def test_the_advice_names_the_larger_source_of_doubt(spread, own_luck, advice):
    random = np.random.default_rng(0)
    first = simulated(random, 12, spread, 0.5, own_luck * random.normal(size=(200, 1)))
    second = simulated(random, 12, spread, 0.5, np.zeros((200, 1)))
    assert intervals.what_narrows_most(first, second) == advice


def test_a_method_has_the_mean_of_its_seeds_as_a_folder_or_as_a_list():
    alone = [tp.evaluate(name, **SHORT) for name in ("novice", "strong")]
    listed = tp.evaluate(["novice", "strong"], **SHORT)
    found = tp.evaluate(folder_of("runs", "novice", "strong"), **SHORT)
    assert (found.agent, found.agents) == ("runs", tuple(str(Path(f"runs/seed-{n}")) for n in "01"))
    assert found.win_rates == listed.win_rates == tuple(each.win_rate for each in alone)
    assert found.mean_score == pytest.approx(np.mean([each.mean_score for each in alone]))
    assert found.win_rate_ci[0] < min(each.win_rate_ci[0] for each in alone)
    assert (found.games, len(list(found.game_rows()))) == (20, 40)
    assert "the mean of 2 seeds" in str(found)
    assert tp.evaluate(["novice"], **SHORT) == alone[0]


def test_a_comparison_of_methods_gives_its_verdict_in_a_sentence(capsys):
    good, bad = folder_of("good", *["champion"] * 3), ["random"] * 2
    both = tp.compare(good, bad, games=20)
    assert both.win_rate_difference == pytest.approx(both.first.win_rate - both.second.win_rate)
    assert "The difference is real: good wins more often, and more " in str(both)
    mixed = tp.compare("greedy", folder_of("mixed", "novice", "master"), "expert", games=40)
    assert "do not show which wins more often, and more seeds would narrow" in str(mixed)
    first, second = csv.DictReader(io.StringIO(mixed.to_csv()))
    assert (first["win_rates"], len(second["win_rates"].split())) == ("", 2)
    assert main(["evaluate", "mixed", "--compare=good", "--games=4", "--rounds=2", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["second"]["agents"]) == 3


def test_a_methods_records_go_into_a_folder_for_each_seed_and_resume():
    method = folder_of("runs", "novice", "strong")
    unbroken = tp.evaluate(method, records="games", **SHORT)
    shutil.rmtree("games/agent-1")
    with pytest.raises(ValueError, match="was played by"):
        tp.evaluate(["greedy"] * 3, records="games", resume=True, **SHORT)
    resumed = tp.evaluate(method, records="games", resume=True, **SHORT)
    assert (resumed, resumed.games_from_records, len(tp.Dataset("games").files)) == (
        unbroken,
        20,
        40,
    )
    tp.evaluate("novice", records="one", **SHORT)
    with pytest.raises(ValueError, match="other agents"):
        tp.evaluate(method, records="one", resume=True, **SHORT)


def test_a_folder_of_seeds_is_refused_where_it_is_incomplete_or_one_agent_is_needed():
    folder_of("runs", "novice", "strong")
    with pytest.raises(ValueError, match=r"Name one of them, such as 'runs.+seed-0'"):
        tp.evaluate("greedy", against="runs")
    Path("runs/seeds.json").write_text('{"format": 1, "seeds": [0, 1, 2]}')
    with pytest.raises(ValueError, match="seed-2' has not finished"):
        tp.evaluate("runs")


def test_a_scorecard_has_a_column_for_each_method(monkeypatch):
    monkeypatch.setattr(scorecard, "PROTOCOL", scorecard.PROTOCOL[::7])
    methods = {"=a|b": folder_of("runs", "novice", "strong"), "script": "expert"}
    cards = tp.scorecard(methods, games=4)
    assert cards.methods == {name: tp.scorecard(each, games=4) for name, each in methods.items()}
    script = cards.methods["script"].rows[1]
    assert str(cards).splitlines()[2].split() == ["against", "seats", "options", "=a|b", "script"]
    assert f"| {script.win_rate:.1%} (" in cards.to_markdown().splitlines()[5]
    assert r"| =a\|b | script |" in cards.to_markdown()
    row = list(csv.DictReader(io.StringIO(cards.to_csv())))[1]
    assert (row["decks"], float(row["win_rate:script"])) == ("2", script.win_rate)
    assert len(row["win_rates:=a|b"].split()) == 2
    data = json.loads(json.dumps(cards.to_dict()))
    assert data["methods"]["script"]["rows"][1]["win_rate_ci"] == list(script.win_rate_ci)
