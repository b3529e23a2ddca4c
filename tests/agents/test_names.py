"""One grammar names an agent, wherever one is taken."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from evaluation_agents import Lowest

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import model_path
from tenpennies_env.cli import main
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
    assert tp.evaluate(agent, games=2, **SHORT).games == 2
    assert tp.SoloEnv(2, agent, seat=1).reset(seed=0)[1]["action_mask"].any()
    assert TableVecEnv(1, 2, [agent]).reset().shape == (1, 1068)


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


def test_words_come_in_any_letter_case():
    assert tp.evaluate("GREEDY", "Search:1", games=2, **SHORT).against == "search:1"
    assert Settings(teacher="None", init="NONE") == Settings(teacher=None, init=None)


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


def run_folder(name):
    Path(name).mkdir(parents=True)
    shutil.copy("mine.safetensors", Path(name, "model.safetensors"))


@pytest.mark.parametrize("name", ["legend", "strong", "greedy", "Expert", "search"])
def test_a_name_that_is_also_a_run_folder_here_is_refused(name):
    Path(name).mkdir()
    assert tp.load_agent(name).name == name.lower()
    Path(name).rmdir()
    run_folder(name)
    with pytest.raises(ValueError, match=rf"Write \./{name} for yours"):
        tp.load_agent(name)
    assert tp.load_agent(f"./{name}").name == tp.load_agent(Path(name)).name == f"./{name}"


def test_so_is_one_that_is_a_model_file_or_a_folder_of_seeds_but_not_any_other_file():
    shutil.copy("mine.safetensors", "novice")
    run_folder("strong/seed-0")
    Path("random").write_text("notes")
    for name in ("novice", "strong"):
        with pytest.raises(ValueError, match="both a built-in agent and"):
            tp.evaluate(name)
    assert tp.load_agent("random").name == "random"


def test_the_packages_defaults_mean_its_own_agents_in_any_folder(capsys):
    def results():
        env = tp.SoloEnv()
        env.reset(seed=0)
        assert main(["evaluate", "random", "--games=2", "--rounds=2"]) == 0
        return [
            capsys.readouterr().out,
            env.position(),
            TableVecEnv(2, seed=0).reset().tolist(),
            tp.diagnose("random", games=2, **SHORT),
            tp.compare("random", "novice", games=2, **SHORT),
            tp.tournament(["random"], games=2, **SHORT),
            tp.scorecard("novice", games=1),
            tp.GrandmasterAgent(0, 200).act(tp.Game(seed=0).observe()),
        ]

    expected = results()
    for name in ("greedy", "expert", "champion", "master", "legend"):
        run_folder(name)
    assert results() == expected


def test_an_array_of_names_is_a_pool_and_what_has_no_order_is_refused():
    env = tp.SoloEnv(opponents=np.array(["greedy", "expert"]))
    assert env.opponents == ("greedy", "expert")
    assert env.reset(seed=0)[1]["action_mask"].any()
    for unordered in ({"greedy", "expert"}, iter(["greedy"])):
        with pytest.raises(TypeError, match="in a list"):
            tp.SoloEnv(opponents=unordered)
    with pytest.raises(TypeError, match="in a list"):
        tp.evaluate("greedy", against={"greedy": 2})
