"""Mixed tables, rows for games, illegal moves, and agents that wait."""

import csv
import dataclasses
import io
import itertools
import json
import pickle
import threading
from collections import Counter

import numpy as np
import pytest

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.evaluation.playing.deals import seatings

SHORT = {"rounds": (1, 2), "reshuffles": 0}
GREEDY = tp.load_agent("greedy")


class Singly:
    name = "=singly"

    def act(self, obs):
        return GREEDY.act(obs)


@pytest.mark.parametrize("players", [3, 4, 8])
def test_everyone_plays_every_hand_and_no_neighbour_is_favoured(players):
    deals = 2 * (players - 1)
    tables = np.concatenate([seatings(deal, 1, players, True) for deal in range(deals)])
    assert np.array_equal(tables, seatings(0, deals, players, True))
    assert (np.sort(tables, axis=1) == np.arange(players)[:, None]).all()
    assert (np.sort(tables, axis=2) == np.arange(players)).all()
    neighbours = Counter(zip(tables.ravel(), np.roll(tables, 1, axis=2).ravel(), strict=True))
    assert len({neighbours[0, other] for other in range(1, players)}) == 1
    for first, second in itertools.combinations(range(players), 2):
        assert neighbours[first, second] == neighbours[second, first]


@pytest.mark.parametrize("third", ["greedy", Singly])
def test_each_agents_figures_and_rows_are_those_of_the_recorded_games(third, tmp_path):
    against = ["random", third, "novice"]
    result = tp.evaluate("expert", against, players=4, games=24, records=tmp_path, **SHORT)
    records = [tp.load_record(path) for path in sorted(tmp_path.iterdir())]
    rows = list(result.game_rows())
    for place, figures in enumerate([result, *result.opponents]):
        prefix, scores, wins = f"opponent_{place}_" if place else "", [], []
        for record, row in zip(records, rows, strict=True):
            seat, final = record.names.index(figures.agent), record.game().scores
            scores.append(final[seat])
            wins.append((final[seat] == min(final)) / final.count(min(final)))
            found = [row[prefix + key] for key in ("seat", "score", "win")]
            assert (row["deal_seed"], *found) == (record.seed, seat, scores[-1], wins[-1])
        assert (figures.mean_score, figures.win_rate) == pytest.approx(np.mean([scores, wins], 1))
        assert f"\n{figures.agent} " in str(result)
    assert result.to_dict()["opponents"][0]["agent"] == "random"
    assert next(csv.DictReader(io.StringIO(result.to_csv())))["opponent_3_agent"] == "novice"


def test_games_are_written_as_rows_in_which_names_stay_text(tmp_path, capsys):
    rows = list(csv.DictReader(io.StringIO(tp.evaluate(Singly, games=2, **SHORT).games_to_csv())))
    assert [(row["agent"], row["seat"]) for row in rows] == [("'=singly", "0"), ("'=singly", "1")]
    flags = ["evaluate", "expert", "--games=4", "--rounds=1", f"--games-csv={tmp_path / 'g.csv'}"]
    assert main([*flags, f"--csv={tmp_path / 'g.csv'}"]) == 2
    assert "name the same file" in capsys.readouterr().err
    assert main([*flags, "--compare=random"]) == 0
    rows = csv.DictReader(io.StringIO((tmp_path / "g.csv").read_text()))
    assert Counter(row["agent"] for row in rows) == {"expert": 4, "random": 4}


def test_the_kept_games_are_not_among_a_results_fields():
    result = tp.evaluate("greedy", games=2, **SHORT)
    assert json.loads(json.dumps(dataclasses.asdict(result)))["games"] == 2
    assert list(pickle.loads(pickle.dumps(result)).game_rows()) == list(result.game_rows())


class Buyer:
    def act(self, obs):
        return tp.action_id("buy")


class BuyerInBatches(Buyer):
    def act_batch(self, observations, masks):
        return np.full(len(masks), tp.action_id("buy"))


class BuyerInWords:
    def choose(self, view):
        return "Buy!"


@pytest.mark.parametrize("agent", [Buyer, BuyerInBatches, BuyerInWords])
def test_illegal_moves_can_be_replaced_and_are_then_counted(agent, tmp_path):
    result = tp.evaluate(agent, games=4, on_illegal="random", records=tmp_path, **SHORT)
    own = []
    for path in tmp_path.iterdir():
        record = tp.load_record(path)
        arrays = record.arrays()
        is_own = arrays["seats"] == int(path.stem[-1])
        assert record.replaced == tuple(np.flatnonzero(is_own & (arrays["actions"] != 2)))
        own += arrays["actions"][is_own].tolist()
    replaced = len(own) - own.count(tp.action_id("buy"))
    expected = {"moves": replaced, "decisions": len(own), "games": 4, "opponent_moves": 0}
    assert result.to_dict()["illegal"] == expected
    assert sum(row["illegal_moves"] for row in result.game_rows()) == replaced > 0
    assert f"{replaced} of {agent.__name__}'s {len(own)}" in str(result)
    (chosen,) = tp.Dataset(tmp_path, 10_000, agent=agent.__name__)
    assert chosen["actions"].tolist() == [2] * own.count(2)
    assert result == tp.evaluate(agent, games=4, on_illegal="random", **SHORT)


def test_every_report_tells_of_illegal_moves():
    how = {"games": 2, "on_illegal": "random", **SHORT}
    ladder = tp.tournament([Buyer], **how)
    assert ladder.match("greedy", "Buyer").illegal.opponent_moves > 0
    for text in (
        ladder,
        ladder.to_html(),
        tp.compare("greedy", Buyer, **how),
        tp.diagnose(Buyer, **how),
    ):
        assert "Illegal moves, replaced by random ones: " in str(text)
    assert "illegal_moves" in ladder.to_csv()


def test_an_exception_is_no_illegal_move():
    class Broken:
        def choose(self, view):
            raise ConnectionError("no answer")

    for concurrent in (1, 3):
        with pytest.raises(tp.AgentError, match="no answer"):
            tp.evaluate(Broken, games=40, on_illegal="random", concurrent=concurrent)


def test_agents_that_wait_play_several_games_at_once_with_the_same_result():
    meeting = threading.Barrier(6, timeout=60)

    class Waiting:
        waits = False

        def reset(self, seed):
            self.random, self.moves, self.seed = np.random.default_rng(seed), 0, seed

        def choose(self, view):
            if not self.moves and self.waits:
                meeting.wait()  # which only six games at once can pass
            self.moves += 1
            return self.random.choice(view.moves)

    alone = tp.evaluate(Waiting, "novice", games=12, workers=1, **SHORT)
    Waiting.waits = True
    together = tp.evaluate(Waiting, "novice", games=12, concurrent=6, **SHORT)
    assert list(together.game_rows()) == list(alone.game_rows())


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"on_illegal": "forfeit"}, "on_illegal"),
        ({"concurrent": 0}, "concurrent"),
        ({"concurrent": 2, "workers": 2}, "one process"),
    ],
)
def test_bad_settings_are_refused(given, message):
    with pytest.raises(ValueError, match=message):
        tp.evaluate("greedy", **given)
