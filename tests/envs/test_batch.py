"""`BatchEnv` against the single environment, and its threads and arrays."""

import copy
import multiprocessing
import pickle
import threading
import time

import numpy as np
import pytest
from scenes import is_over, started

import tenpennies_env as tp
from tenpennies_env.core.runtime.threads import Workers

SHORT = {"players": 2, "rounds": (1, 2), "reward": "score"}


def steps(batch, step, count):
    greedy = tp.load_agent("greedy")
    for _ in range(count):
        step = batch.step(greedy.act_batch(step.observation, step.action_mask))
        yield step


def history(batch, step, count=250):
    return [b"".join(array.tobytes() for array in each) for each in steps(batch, step, count)]


@pytest.mark.parametrize(
    "options",
    [
        SHORT,
        {"players": 3, "rounds": (5,), "pennies": None, "buy_own_discard": False, "decks": 1},
        {"players": 8, "rounds": (1,), "pennies": 1, "reshuffles": 0, "reward": "money"},
    ],
)
def test_table_zero_plays_the_games_of_the_environment_with_its_seed(options):
    batch, env = tp.BatchEnv(3, seed=9, **options), started(9, **options)
    step, greedy, games = batch.reset(), tp.load_agent("greedy"), 0
    while games < 3:
        obs = env.last()[0]
        assert np.array_equal(step.observation[0], obs["observation"])
        assert np.array_equal(step.action_mask[0], obs["action_mask"])
        assert np.array_equal(batch.state()[0], env.state())
        assert f"player_{step.seat[0]}" == env.agent_selection
        actions = greedy.act_batch(step.observation, step.action_mask)
        step = batch.step(actions)
        env.step(actions[0])
        assert step.rewards[0].tolist() == list(env.rewards.values())
        assert step.done[0] == is_over(env)
        if step.done[0]:
            assert step.final_scores[0].tolist() == env.position()["scores"]
            games += 1
            env.reset()
            assert batch.position(0) == env.position()
        else:
            assert not step.final_scores[0].any()


def test_every_row_belongs_to_its_own_table():
    batch = tp.BatchEnv(6, players=3, seed=0)
    *_, step = steps(batch, batch.reset(), 120)
    for table in range(6):
        game = tp.Game(batch.options, position=batch.position(table))
        assert np.array_equal(step.observation[table], game.observe()["observation"])
        assert np.array_equal(step.action_mask[table], game.observe()["action_mask"])
        assert np.array_equal(batch.state()[table], game.state())
        assert step.seat[table] == game.actor


def test_tables_differ_and_do_not_depend_on_how_many_there_are():
    few, many, other = (tp.BatchEnv(n, seed=seed) for n, seed in [(3, 0), (50, 0), (50, 1)])
    for batch in (few, many, other):
        batch.reset()
    assert np.array_equal(few.state(), many.state()[:3])
    assert len(np.unique(np.vstack([many.state(), other.state()]), axis=0)) == 100


def test_reset_moves_on_and_a_seed_goes_back():
    batch = tp.BatchEnv(4, seed=0, **SHORT)
    first = history(batch, batch.reset())
    assert history(batch, batch.reset()) != first
    assert history(batch, batch.reset(seed=0)) == first


@pytest.mark.parametrize("speed_up", [{"threads": 2}, {"threads": 9}, {"reuse_arrays": True}])
def test_threads_and_reused_arrays_change_no_result(speed_up):
    plain, fast = (tp.BatchEnv(7, seed=0, **SHORT, **more) for more in ({}, speed_up))
    assert history(fast, fast.reset()) == history(plain, plain.reset())


def test_a_step_waits_for_a_slow_thread_and_passes_on_its_error():
    finished = []

    def kernel(call, start, stop):
        if start:
            time.sleep(0.05)
            finished.append(call)
            if call == 1:
                raise IndexError("in a helper")

    workers = Workers(2)
    with pytest.raises(IndexError, match="in a helper"):
        workers.run(kernel, (1,), 2)
    workers.run(kernel, (2,), 2)
    assert finished == [1, 2]


def test_threads_end_with_their_batch():
    before = set(threading.enumerate())
    batch = tp.BatchEnv(4, seed=0, threads=3)
    batch.reset()
    helpers = set(threading.enumerate()) - before
    assert len(helpers) in (1, 2)  # the pool starts a thread only if none is idle
    del batch
    for helper in helpers:
        helper.join(60)
        assert not helper.is_alive()


@pytest.mark.parametrize("reuse", [False, True])
def test_arrays_are_new_unless_reuse_is_asked_for(reuse):
    batch = tp.BatchEnv(4, seed=0, reuse_arrays=reuse)
    first = batch.reset()
    for old, new in zip(first, next(steps(batch, first, 1)), strict=True):
        assert np.shares_memory(old, new) == reuse


def test_changing_a_returned_mask_makes_nothing_legal():
    batch = tp.BatchEnv(2, seed=0, reuse_arrays=True)
    batch.reset().action_mask[:] = 1
    with pytest.raises(tp.IllegalActionError):
        batch.step([303, 303])


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32, np.uint64])
def test_actions_may_be_any_kind_of_integer_array(dtype):
    batch = tp.BatchEnv(2, seed=0)
    batch.reset()
    batch.step(np.array([0, 99, 2, 99], dtype)[::2])
    assert [batch.position(table)["phase"] for table in (0, 1)] == ["offer", "play"]


def test_copies_go_on_identically():
    batch = tp.BatchEnv(4, seed=0, threads=2, **SHORT)
    *_, step = steps(batch, batch.reset(), 30)
    copies = [copy.deepcopy(batch), pickle.loads(pickle.dumps(batch))]
    expected = history(batch, step)
    assert [history(twin, step) for twin in copies] == [expected, expected]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_threaded_batch_works_after_fork():
    batch = tp.BatchEnv(4, seed=0, threads=2, **SHORT)
    step = next(steps(batch, batch.reset(), 1))
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(history(batch, step, 20)), daemon=True)
    child.start()
    assert ours.poll(60)
    assert ours.recv() == history(batch, step, 20)
    child.join()
