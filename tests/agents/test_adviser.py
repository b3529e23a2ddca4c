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


@pytest.mark.parametrize("deterministic", [False, True])
def test_it_plays_long_games_as_the_legend_and_short_ones_as_its_own_network(deterministic):
    own = model_path("adviser")
    for rounds, name in (([1, 2, 3, 4], "legend"), ([5, 6, 7], own), ([1], own)):
        ours, theirs = (
            tp.evaluate(tp.load_agent(each, deterministic=deterministic), games=2, rounds=rounds)
            for each in ("adviser", name)
        )
        assert ours.rounds == theirs.rounds


def test_a_batch_may_mix_long_and_short_games():
    rows, masks = map(
        np.concatenate, zip(decisions(steps=4), decisions(steps=4, rounds=[1]), strict=True)
    )
    half = len(rows) // 2
    adviser, legend, own = (
        tp.load_agent(name, deterministic=True)
        for name in ("adviser", "legend", model_path("adviser"))
    )
    parts = (legend, slice(half)), (own, slice(half, None))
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
