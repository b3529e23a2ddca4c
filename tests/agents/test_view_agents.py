"""An agent with `choose(view)` plays wherever any agent does, and recalls its whole game."""

import io
import sys

import numpy as np
import pytest

import tenpennies_env as tp
from tenpennies_env.cli import main

SHORT = {"rounds": (1, 2), "reshuffles": 0}
GREEDY = tp.load_agent("greedy")


class Talker:
    """Plays as greedy does, in a language model's words, and checks what it is shown."""

    decisions = 0

    def choose(self, view):
        type(self).decisions += 1
        blocks = tp.observation_blocks(view.obs["observation"])
        assert view.actor == view.seat
        assert sorted(map(tp.card_id, view.hand)) == np.repeat(range(53), blocks["hand"]).tolist()
        assert view.stock_size == blocks["stock_size"]
        return f'"{tp.action_name(GREEDY.act(view.obs)).capitalize()}."'


class Historian(Talker):
    def choose(self, view):
        assert [event.number for event in view.events if event.kind == "round"][0] == 1  # noqa: RUF015
        assert len(view.events[1].drawn) == 11
        return super().choose(view)


def test_it_is_evaluated_as_the_agent_that_it_follows():
    found = tp.evaluate(Historian, ["expert", Historian()], players=3, games=6, **SHORT)
    expected = tp.evaluate("greedy", ["expert", "greedy"], players=3, games=6, **SHORT)
    assert (found.mean_score, found.rounds) == (expected.mean_score, expected.rounds)


def test_it_is_an_opponent_in_one_game_and_in_a_batch():
    from tenpennies_env.training import TableVecEnv

    def shown(opponent):
        solo, tables = (
            tp.SoloEnv(3, opponent, **SHORT),
            TableVecEnv(2, 3, opponent, seed=0, **SHORT),
        )
        solo.reset(seed=0)
        tables.reset()
        seen, ended = [], 0
        while ended < 3:
            observation, _, over, _, _ = solo.step(solo.action_masks().argmax())
            observations, _, done, _ = tables.step(tables.action_masks().argmax(axis=1))
            seen += [observation.tolist(), observations.tolist()]
            ended += done.sum()
            if over:
                solo.reset()
        return seen

    class Silent:
        def act(self, obs):
            return GREEDY.act(obs)

    assert shown(Historian) == shown(Silent)


def test_it_teaches_and_opposes_a_learner(tmp_path):
    from tenpennies_env.training import Settings, train

    class Opponent(Talker):
        decisions = 0

    class Teacher(Talker):
        decisions = 0

    sizes = {"tables": 4, "rollout": 256, "batch": 64, "rank_width": 4, "table_width": 4}
    settings = Settings(steps=512, opponents=["a"], teacher="b", late_starts=0.5, **sizes, **SHORT)
    train(settings, tmp_path, load_opponent={"a": Opponent, "b": Teacher}.get)
    assert min(Opponent.decisions, Teacher.decisions) > 100


def test_it_plays_in_the_terminal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    bot = "class Bot:\n    def choose(self, view):\n        return view.moves[-1]\n"
    (tmp_path / "last_mover.py").write_text(bot)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    assert main(["play", "--against", "last_mover:Bot", "--seed", "7", "--save", "g.json"]) == 0
    assert tp.action_name(tp.load_record("g.json").moves[0]) == "buy"


class Answers:
    def __init__(self, answer):
        self.answer = answer

    def choose(self, view):
        return self.answer(view)


@pytest.mark.parametrize(
    "seated", [tp.evaluate, lambda bot: tp.SoloEnv(2, bot, seat=0).reset(seed=7)]
)
@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (lambda view: "meld 3d 4d 5d", "illegal move: 'meld 3d 4d 5d': .* no runs"),
        (lambda view: view.parse("hello"), "illegal move: 'hello' is not a move"),
        (lambda view: None, "illegal move"),
        (lambda view: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_its_faults_are_named(seated, answer, problem):
    with pytest.raises(tp.AgentError, match=problem):
        seated(Answers(answer))


def test_an_agent_with_act_may_have_a_helper_called_choose():
    class Old:
        def act(self, obs):
            return self.choose(obs["action_mask"].nonzero()[0])

        def choose(self, legal):
            return legal[-1]

    assert tp.evaluate(Old, games=2, **SHORT).games == 2
