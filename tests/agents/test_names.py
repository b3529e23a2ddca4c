"""One grammar names an agent, wherever one is taken."""

import os
import shutil
from pathlib import Path

import pytest
from evaluation_agents import Lowest

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import model_path
from tenpennies_env.training import Settings, TableVecEnv, train

SHORT = {"rounds": (2,), "reshuffles": 0}
NAMES = ["expert", "Novice", "SEARCH:8", "mine.safetensors", "evaluation_agents:Lowest"]


@pytest.fixture(autouse=True)
def with_a_model_file(in_a_scratch_folder):
    shutil.copy(model_path("novice"), "mine.safetensors")


@pytest.mark.parametrize(
    "agent",
    [*NAMES, Path("mine.safetensors"), Lowest, Lowest(), lambda: Lowest()],
    ids=lambda a: a if isinstance(a, str) else type(a).__name__,
)
def test_every_function_takes_every_form(agent):
    assert tp.load_agent(agent, seed=0).act(tp.Game(seed=0).observe()) in (0, 2)
    assert tp.evaluate(agent, agent, games=2, **SHORT).games == 2
    assert tp.SoloEnv(2, agent, seat=1).reset(seed=0)[1]["action_mask"].any()
    assert TableVecEnv(2, 2, [agent]).reset().shape == (2, 1068)


def test_settings_take_every_name():
    settings = Settings(
        opponents=[*NAMES, "Self"],
        teacher="search:1",
        steps=1,
        tables=4,
        rollout=64,
        batch=64,
        **SHORT,
    )
    assert settings.opponents[-1] == "self"
    assert train(settings, "run").num_timesteps == 64


def test_words_come_in_any_letter_case_but_a_path_that_exists_wins():
    assert tp.evaluate("GREEDY", "Search:1", games=2, **SHORT).against == "search:1"
    assert Settings(teacher="None", init="NONE") == Settings(teacher=None)
    shutil.copy("mine.safetensors", "Random")
    assert hasattr(tp.load_agent("Random"), "probabilities")
    assert not hasattr(tp.load_agent("random"), "probabilities")


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("greedy:5", {}, "takes no budget"),
        ("search:", {}, "needs a number of play-outs"),
        ("search:-1", {}, "needs a number of play-outs"),
        ("bots/mine.py", {}, "module:factory"),
        ("~nobody_at_all/model", {}, "unknown here" if os.name == "posix" else "no model file"),
        ("expert", {"network": dict}, "for a model file"),
        (Lowest(), {"deterministic": True}, "by its name"),
    ],
)
def test_a_name_or_an_argument_that_means_nothing_is_refused(name, arguments, cause):
    with pytest.raises((ValueError, FileNotFoundError), match=cause):
        tp.load_agent(name, **arguments)


def test_a_subclass_of_a_built_in_agent_has_its_own_name():
    class Deeper(tp.SearchAgent):
        pass

    result = tp.evaluate(Deeper(playouts=1), tp.SearchAgent(playouts=1), games=2, **SHORT)
    assert (result.agent, result.against) == ("Deeper", "search")


@pytest.mark.parametrize("later", ["master", "legend"])
def test_a_run_folder_keeps_a_name_that_release_1_did_not_have(later, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (later, "champion"):
        (tmp_path / name).mkdir()
        shutil.copy(model_path("novice"), tmp_path / name / "model.safetensors")
    with pytest.warns(UserWarning, match="your run folder"):
        assert model_path(later) == Path(later, "model.safetensors")
    assert model_path("champion").name == "champion.safetensors"
    assert tp.load_agent("grandmaster").name == "grandmaster"
