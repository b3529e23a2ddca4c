"""Worker processes change no result, and never leave the caller hanging."""

import importlib.util
import multiprocessing
import os
import signal
import subprocess
import sys

import pytest
from evaluation_agents import (
    Crashes,
    GlobalGenerators,
    Lowest,
    LowestInBatches,
    OwnGenerator,
    Raises,
    Unpicklable,
)

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.evaluation.playing import workers

SHORT = {"rounds": (2,), "reshuffles": 0}


def test_results_do_not_depend_on_the_number_of_workers():
    class Local(Lowest):
        pass

    agents = ["random", OwnGenerator(), GlobalGenerators(), Local()]
    alone, shared = (tp.tournament(agents, games=18, workers=n, **SHORT) for n in (1, 2))
    assert alone == shared


def test_an_agent_that_cannot_be_pickled_plays_in_this_process():
    alone, shared = (tp.evaluate(Unpicklable(), games=18, workers=n, **SHORT) for n in (1, 2))
    assert alone == shared


def test_an_agent_that_a_worker_cannot_import_plays_in_this_process(tmp_path, monkeypatch):
    source = tmp_path / "off_the_path.py"
    source.write_text("class Bot:\n    def act(self, obs): return obs['action_mask'].argmax()")
    spec = importlib.util.spec_from_file_location(source.stem, source)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    monkeypatch.setitem(sys.modules, source.stem, module)
    result = tp.evaluate(module.Bot(), games=18, workers=2, **SHORT)
    assert result.rounds == tp.evaluate(Lowest(), games=18, **SHORT).rounds


def test_an_agents_error_comes_back_whole_from_a_worker():
    messages = set()
    for count in (1, 2):
        with pytest.raises(tp.AgentError) as caught:
            tp.evaluate(Raises(), games=200, workers=count)
        assert isinstance(caught.value.__cause__, KeyError)
        messages.add(str(caught.value))
    assert len(messages) == 1


def test_a_worker_that_dies_is_reported():
    with pytest.raises(ChildProcessError, match="'Crashes' and 'greedy'"):
        tp.evaluate(Crashes(), games=32, workers=2)
    assert not multiprocessing.active_children()


STUCK_SCRIPT = """
import os, signal, time
import tenpennies_env as tp

# A shell's background job starts with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

class Stuck:
    def act(self, obs):
        os.write(1, b"%d\\n" % os.getpid())
        time.sleep(600)

try:
    tp.evaluate(Stuck(), workers=2)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("ending", ["ctrl-c", "killed"])
def test_workers_of_a_script_without_a_main_guard_end_with_it(ending, tmp_path):
    (tmp_path / "script.py").write_text(STUCK_SCRIPT)
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as script:
        try:
            worker = int(script.stdout.readline())
            assert worker != script.pid
            if ending == "ctrl-c":
                os.killpg(script.pid, signal.SIGINT)
            else:
                script.kill()
            # The pipes close only when every worker, which shares them, has gone too.
            output, errors = script.communicate(timeout=120)
        finally:
            script.kill()
    if ending == "ctrl-c":
        assert (output.split()[-1], errors) == ("interrupted", "")
    assert script.returncode == (0 if ending == "ctrl-c" else -signal.SIGKILL)


LOADED_BY_A_SCRIPT = """
import tenpennies_env as tp
MODEL = {}
class Bot:
    def reset(self, seed): MODEL.reset(seed)
    def act(self, obs): return MODEL.act(obs)
"""


@pytest.mark.parametrize("at_import", ["None", "tp.load_agent('random')"])
def test_what_a_script_loads_into_a_module_is_never_lost(at_import, tmp_path, monkeypatch):
    (tmp_path / "loaded_bot.py").write_text(LOADED_BY_A_SCRIPT.format(at_import))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "loaded_bot", raising=False)
    importlib.import_module("loaded_bot").MODEL = tp.load_agent("expert")
    alone = tp.evaluate("loaded_bot:Bot", games=40, workers=1, **SHORT)
    with pytest.warns(UserWarning, match="play on in this process alone"):
        assert tp.evaluate("loaded_bot:Bot", games=40, workers=2, **SHORT) == alone


def test_an_agent_that_learns_from_game_to_game_has_its_result_with_any_workers():
    class Tiring(Lowest):
        games = 0

        def reset(self, seed):
            self.games += 1

        def act(self, obs):
            return int(obs["action_mask"].nonzero()[0][-(self.games > 8)])

    alone = tp.evaluate(Tiring(), games=40, workers=1, **SHORT)
    with pytest.warns(UserWarning, match="earlier games"):
        assert tp.evaluate(Tiring(), games=40, workers=2, **SHORT) == alone


def test_unasked_only_the_packages_own_agents_leave_the_process(monkeypatch):
    def in_pool(job, chunks, count):
        sent.append(job.lineups[0][0].name)
        yield from ()
        return 0

    sent = []
    monkeypatch.setattr(workers, "START_SECONDS", 1e-9)
    monkeypatch.setattr(workers, "most_workers", lambda _: 2)
    monkeypatch.setattr(workers, "_play_in_pool", in_pool)
    for agent in (LowestInBatches, "evaluation_agents:LowestInBatches", tp.load_agent("novice")):
        tp.evaluate(agent, games=800, **SHORT)
    assert sent == ["novice"]
    assert main(["evaluate", "evaluation_agents:Lowest", "--games=40", "--rounds=2"]) == 0
    assert sent[1:] == ["evaluation_agents:Lowest"]
