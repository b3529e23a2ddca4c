"""Worker processes change no result, and never leave the caller hanging."""

import importlib.util
import multiprocessing
import os
import signal
import subprocess
import sys

import pytest
from evaluation_agents import Crashes, GlobalGenerators, Lowest, OwnGenerator, Raises, Unpicklable

import tenpennies_env as tp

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
    for workers in (1, 2):
        with pytest.raises(tp.AgentError) as caught:
            tp.evaluate(Raises(), games=200, workers=workers)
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
