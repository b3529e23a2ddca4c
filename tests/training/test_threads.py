"""The threads that share a run."""

import gc
import os
import threading
import time

import pytest

from tenpennies_env.training.compute.threads import Threads


@pytest.mark.parametrize("can_stay_awake", [True, False])
def test_each_thread_works_once_whether_it_has_slept_or_not(can_stay_awake, monkeypatch):
    if not can_stay_awake:
        monkeypatch.delattr(os, "sched_yield")
    threads = Threads(3)
    for pause in (0, 0, 0.05, 0):
        time.sleep(pause)
        numbers, names = zip(*threads.each(lambda n: (n, threading.get_ident())), strict=True)
        assert (numbers, len(set(names)), names[0]) == ((0, 1, 2), 3, threading.get_ident())
    assert threads.each(str, 2) == ["0", "1"]


@pytest.mark.parametrize("failing", [0, 1])
def test_an_error_reaches_the_caller_once_all_have_finished(failing):
    threads, finished = Threads(3), []

    def work(number):
        if number == failing:
            raise KeyError(number)
        time.sleep(0.02)
        finished.append(number)

    with pytest.raises(KeyError):
        threads.each(work)
    assert len(finished) == 2
    assert threads.each(str) == ["0", "1", "2"]


def test_the_threads_end_with_their_owner():
    before, threads = set(threading.enumerate()), Threads(3)
    started = set(threading.enumerate()) - before
    threads.each(lambda _, owner=threads: owner.count)
    del threads
    gc.collect()
    for thread in started:
        thread.join(10)
    assert [thread.is_alive() for thread in started] == [False, False]


def test_a_forked_process_starts_its_own_threads(monkeypatch):
    threads = Threads(2)
    before = threads.each(lambda _: threading.current_thread())
    monkeypatch.setattr(os, "getpid", lambda: -1)
    assert threads.each(lambda _: threading.current_thread())[1] is not before[1]
