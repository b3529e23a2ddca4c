"""The adviser: which of its networks plays, and the checksum that stands for its play."""

import csv
import io

import numpy as np
import pytest
from scenes import decisions

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import model_path
from tenpennies_env.evaluation import scorecard

SHORT = {"rounds": [2], "reshuffles": 0, "games": 2}
FOR_SHORT = model_path("adviser")
FOR_LONG = FOR_SHORT.with_stem("adviser-long")


@pytest.mark.parametrize("deterministic", [False, True])
def test_the_number_of_rounds_decides_which_network_plays(deterministic):
    for rounds, name in (([1, 2, 3, 4], FOR_LONG), ([5, 6, 7], FOR_SHORT), ([1], FOR_SHORT)):
        ours, theirs = (
            tp.evaluate(tp.load_agent(each, deterministic=deterministic), games=2, rounds=rounds)
            for each in ("adviser", name)
        )
        assert ours.rounds == theirs.rounds


def test_it_beats_the_legend_in_one_round_and_agrees_with_it_in_whole_games():
    assert tp.evaluate("adviser", "legend", rounds=[1], games=60).win_rate > 0.75
    ours, theirs = (
        tp.load_agent(name, deterministic=True).act_batch(*decisions(steps=200))
        for name in ("adviser", "legend")
    )
    assert np.mean(ours == theirs) > 0.97


def test_a_batch_may_mix_long_and_short_games():
    rows, masks = map(
        np.concatenate, zip(decisions(steps=4), decisions(steps=4, rounds=[1]), strict=True)
    )
    half = len(rows) // 2
    adviser, long, short = (
        tp.load_agent(name, deterministic=True) for name in ("adviser", FOR_LONG, FOR_SHORT)
    )
    parts = (long, slice(half)), (short, slice(half, None))
    actions, (_, wins) = adviser.act_batch(rows, masks), adviser.assess(rows, masks)
    for network, part in parts:
        assert (actions[part] == network.act_batch(rows[part], masks[part])).all()
        assert wins[part] == pytest.approx(network.assess(rows[part], masks[part])[1], abs=1e-5)
    for row in (0, -1):
        assert adviser.act({"observation": rows[row], "action_mask": masks[row]}) == actions[row]
    with pytest.raises(TypeError, match="takes a dict"):
        adviser.act(rows[0])


def test_every_result_that_it_had_a_part_in_records_its_checksum(monkeypatch):
    assert "adviser" not in {test.against for test in scorecard.PROTOCOL}
    monkeypatch.setattr(scorecard, "PROTOCOL", scorecard.PROTOCOL[:1])
    checksum = tp.evaluate("greedy", "adviser", **SHORT).checksums["adviser"]
    assert tp.review(tp.Record(tp.Options(2), 0)).checksum == checksum
    assert "checksums" not in tp.evaluate("legend", **SHORT).to_dict()
    assert tp.evaluate(tp.GrandmasterAgent(positions=1, network="adviser"), **SHORT).checksums
    for result in (
        tp.compare("random", "adviser", **SHORT),
        tp.tournament(["random", "adviser"], **SHORT),
        tp.diagnose("random", reference="adviser", **SHORT),
        tp.scorecard("adviser", games=2),
        tp.scorecard({"a": "random", "b": "adviser"}, games=2),
    ):
        assert all(checksum in shown for shown in (str(result), str(result.to_dict())))
        assert checksum in str(list(csv.DictReader(io.StringIO(result.to_csv()))))
