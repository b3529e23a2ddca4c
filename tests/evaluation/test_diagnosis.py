"""`diagnose` finds a flaw that was planted."""

import csv
import io
import json

import numpy as np
import pytest
from PIL import Image

import tenpennies_env as tp
from tenpennies_env.cli import main

GREEDY = tp.load_agent("greedy")
SHORT = {"rounds": (1, 2), "reshuffles": 0}
FIRST_DISCARD = tp.action_id("discard 2C")


def spoiled(flaw, observation, mask):
    """Greedy's move, but for one flaw."""
    action = GREEDY.act({"observation": observation, "action_mask": mask})
    discards = FIRST_DISCARD + np.flatnonzero(mask[FIRST_DISCARD:])
    is_laying = tp.action_id("buy") < action < FIRST_DISCARD
    if flaw == "buying" and mask[tp.action_id("buy")]:
        return tp.action_id("buy")
    if len(discards) and flaw == ("laying" if is_laying else "discarding"):
        return discards[0]
    if flaw == "round 2" and tp.observation_blocks(observation)["round"][1]:
        return np.flatnonzero(mask)[-1]
    return action


class Singly:
    def __init__(self, flaw):
        self.flaw = flaw

    def act(self, obs):
        return spoiled(self.flaw, obs["observation"], obs["action_mask"])


class InBatches(Singly):
    def act_batch(self, observations, masks):
        return [spoiled(self.flaw, *row) for row in zip(observations, masks, strict=True)]


class FromViews:
    def __init__(self, flaw):
        self.singly = Singly(flaw)

    def choose(self, view):
        return tp.action_name(self.singly.act(view.obs))


@pytest.mark.parametrize("flaw", ["buying", "laying", "discarding", "round 2"])
def test_only_the_flawed_decisions_gain_and_they_gain_everything(flaw):
    found = tp.diagnose(InBatches(flaw), "greedy", reference="greedy", games=16, workers=1, **SHORT)
    gains = {each.decisions: each.margin_gain for each in found.takeovers}
    assert list(gains) == ["buying", "laying", "discarding", "round 1", "round 2"]
    assert gains[flaw] == found.everything.margin_gain != 0
    kin = [name for name in gains if name != flaw and ("round" in name) == ("round" in flaw)]
    assert [gains[name] for name in kin] == [0] * len(kin)


@pytest.mark.parametrize("kind", [Singly, FromViews])
def test_any_kind_of_agent_gets_the_same_diagnosis(kind):
    how = {"against": "greedy", "reference": "expert", "games": 4, "workers": 1, **SHORT}
    expected = tp.diagnose(InBatches("discarding"), **how)
    assert tp.diagnose(kind("discarding"), **how).takeovers == expected.takeovers


def test_one_class_in_every_part_gives_each_its_own_object():
    class Loyal:
        def reset(self, seed):
            self.seat = None

        def choose(self, view):
            assert self.seat in (None, view.seat)
            self.seat = view.seat
            return GREEDY.act(view.obs)

    found = tp.diagnose(Loyal, Loyal, reference=Loyal, games=2, workers=1, **SHORT)
    assert {each.margin_gain for each in found.takeovers} == {0}


def test_the_command_prints_and_plots(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = ["diagnose", "random", "--against", "greedy", "--games", "20", "--rounds", "1"]
    assert main([*command, "--json", "--csv", "gains.csv"]) == 0
    found = json.loads(capsys.readouterr().out)
    for each in found["takeovers"]:
        assert each["gain_ci"][0] <= each["gain"] <= each["gain_ci"][1]
        assert each["gain"] == pytest.approx(each["win_rate"] - found["win_rate"])
    rows = list(csv.DictReader(io.StringIO((tmp_path / "gains.csv").read_text())))
    assert [row["decisions"] for row in rows][-2:] == ["round 1", "everything"]
    with Image.open("diagnosis.png") as plot:
        assert len(plot.convert("RGB").getcolors(10**6)) > 10
    assert main([*command, "--plot", "gains.svg"]) == 0
    assert "master takes over" in capsys.readouterr().out
    for name, message in [("gains.svg", "--overwrite"), ("gains.txt", ".png")]:
        assert main([*command, "--plot", name]) == 2
        assert message in capsys.readouterr().err


@pytest.mark.parametrize("method", ["choose", "act_batch"])
def test_discards_that_are_no_moves_are_taken_over_too(method):
    greedy, first_discard = tp.load_agent("greedy"), tp.action_id("discard 2C")

    def choose(_, view):
        action = greedy.act(view.obs)
        return action if action < first_discard else "throw something"

    def act_batch(_, observations, masks):
        actions = greedy.act_batch(observations, masks)
        return actions * (actions < first_discard)

    members = {"choose": choose} if method == "choose" else {"act": None, "act_batch": act_batch}
    bot = type("Bot", (), {name: member or greedy.act for name, member in members.items()})
    how = {"reference": "greedy", "games": 8, "rounds": [1], "on_illegal": "random"}
    found = tp.diagnose(bot, "greedy", **how)
    assert found.takeovers[2].margin_gain == found.everything.margin_gain != 0
