"""Worker processes change no result, and never leave the caller hanging."""

import multiprocessing
import os
import signal
import subprocess
import sys
from pathlib import Path

import evaluation_agents
import pytest
from evaluation_agents import (
    Lowest,
    LowestInBatches,
)

import tenpennies_env as tp
from tenpennies_env.cli import main
from tenpennies_env.evaluation.playing import workers

SHORT = {"rounds": (2,), "reshuffles": 0}


def test_results_do_not_depend_on_the_number_of_workers():
    agents = ["random", *(f"evaluation_agents:{n}" for n in ("OwnGenerator", "GlobalGenerators"))]
    alone, shared = (tp.tournament(agents, games=18, workers=n, **SHORT) for n in (1, 2))
    assert alone == shared


def test_an_agents_error_comes_back_whole_from_a_worker():
    messages = set()
    for count in (1, 2):
        with pytest.raises(tp.AgentError) as caught:
            tp.evaluate("evaluation_agents:Raises", games=200, workers=count)
        assert isinstance(caught.value.__cause__, KeyError)
        messages.add(str(caught.value))
    assert len(messages) == 1


def test_a_worker_that_dies_is_reported():
    with pytest.raises(ChildProcessError, match="Crashes' and 'greedy'"):
        tp.evaluate("evaluation_agents:Crashes", games=32, workers=2)
    assert not multiprocessing.active_children()


STUCK_SCRIPT = """
import signal
import tenpennies_env as tp

# A shell's background job starts with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

try:
    tp.evaluate("evaluation_agents:Stuck", workers=2)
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
        cwd=Path(evaluation_agents.__file__).parent,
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


def test_an_object_or_a_class_keeps_what_its_script_has_set_and_so_stays_here(monkeypatch):
    monkeypatch.setattr(Lowest, "act", lambda _, obs: obs["action_mask"].nonzero()[0][-1])
    alone = tp.evaluate(Lowest, games=18, **SHORT)
    for given in (Lowest, Lowest()):
        with pytest.warns(UserWarning, match="in this process alone"):
            assert tp.evaluate(given, games=18, workers=2, **SHORT) == alone


def test_unasked_only_the_packages_own_agents_leave_the_process(monkeypatch):
    def in_pool(job, chunks, count):
        sent.append(job.lineups[0][0].name)
        yield from map(job.play, chunks)

    sent = []
    monkeypatch.setattr(workers, "START_SECONDS", 1e-9)
    monkeypatch.setattr(workers, "most_workers", lambda _: 2)
    monkeypatch.setattr(workers, "_play_in_pool", in_pool)
    for agent in (LowestInBatches, "evaluation_agents:LowestInBatches", tp.load_agent("novice")):
        tp.evaluate(agent, games=800, **SHORT)
    assert sent == ["novice"]
    assert main(["evaluate", "evaluation_agents:Lowest", "--games=40", "--rounds=2"]) == 0
    assert sent[1:] == ["evaluation_agents:Lowest"]
