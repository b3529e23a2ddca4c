"""The scorecard's protocol, its intervals over training seeds, and its outputs."""

import csv
import io
import json

import numpy as np
import pytest

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.evaluation import scorecard
from tenpennies_env.evaluation.statistics import intervals


def test_version_1_of_the_protocol_never_changes():
    tests = [(test.against, *test.options.values()) for test in scorecard.PROTOCOL]
    assert (scorecard.PROTOCOL_VERSION, scorecard.PROTOCOL_GAMES) == (1, 1000)
    assert scorecard.PROTOCOL_SEED == 1010
    assert tests == [
        *(("greedy", 2), ("expert", 2), ("champion", 2)),
        *(("expert", 4), ("champion", 4), ("expert", 8), ("champion", 8)),
        *(("expert", 2, 2), ("expert", 2, 30), ("expert", 4, 5)),
    ]


def test_a_row_is_an_evaluation(capsys):
    assert main(["scorecard", "expert", "--games", "8", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["kind"], found["protocol"], found["is_standard"]) == ("scorecard", 1, False)
    for row in found["rows"][::3]:
        match = tp.evaluate("expert", row["against"], games=8, seed=1010, **row["options"])
        for key in ("win_rate", "win_rate_ci", "score_margin", "score_margin_ci", "games"):
            assert row[key] == pytest.approx(match.to_dict()[key])
        assert row["players"] == match.options.players


def test_several_agents_are_seeds_of_one_method_and_names_stay_text(monkeypatch):
    monkeypatch.setattr(scorecard, "PROTOCOL", scorecard.PROTOCOL[:1])
    odd = tp.load_agent("random")
    odd.name = "=a|[b](c)<i>\x1b"
    card = tp.scorecard([odd, "expert"], games=40)
    (row,) = card.rows
    assert row.win_rates == (0, tp.evaluate("expert", games=40, seed=1010).win_rate)
    assert row.win_rate == np.mean(row.win_rates)
    assert row.win_rate_ci == (0, 1)
    assert "not standard (40 games" in str(card)
    assert "\x1b" not in str(card)
    assert r"=a\|\[b\](c)\<i\>" in card.to_markdown()
    assert "\n| greedy | 2 | standard | " in card.to_markdown()
    (written,) = csv.DictReader(io.StringIO(card.to_csv()))
    assert (written["agents"][:3], float(written["win_rate"])) == ("'=a", row.win_rate)


@pytest.mark.parametrize("agents", [2, 3, 10])
@pytest.mark.parametrize(("spread", "luck"), [(0, 0.15), (0.02, 0.15), (0.08, 0.02), (0, 0)])
def test_the_intervals_cover_the_methods_mean(agents, spread, luck):
    """Training seeds differ by `spread`, and each deal favours all of them by `luck`."""
    random, covered, covered_by_pooling, trials = np.random.default_rng(agents), 0, 0, 400
    for _ in range(trials):
        chances = 0.6 + spread * random.normal(size=(agents, 1, 1))
        chances = chances + luck * random.normal(size=(200, 1))
        wins = (random.random((agents, 200, 2)) < chances).astype(float)
        low, high = intervals.rate_interval_over_agents(wins)
        covered += low <= 0.6 <= high
        low, high = intervals.rate_interval(np.concatenate(list(wins), axis=1))
        covered_by_pooling += low <= 0.6 <= high
    assert covered / trials >= 0.93
    if spread == 0.08:
        assert covered_by_pooling / trials < 0.7
    if agents == 10:
        assert covered / trials <= 0.99


def test_agents_that_never_win_still_get_an_interval():
    assert 0 < intervals.rate_interval_over_agents(np.zeros((3, 50, 2)))[1] < 0.1


def test_bad_input_is_refused_before_any_game(capsys):
    for flags, message in [
        ("greedy --games 0", "games"),
        ("greedy nobody", "nobody"),
        ("greedy --json --markdown", "choose one"),
    ]:
        assert main(["scorecard", *flags.split()]) == 2
        assert message in capsys.readouterr().err
    with pytest.raises(ValueError, match="1 to 200"):
        tp.scorecard([])
