"""What other libraries and their users do to an environment takes effect, or is refused."""

import copy
import pickle
import threading
from collections import Counter

import gymnasium
import numpy as np
import pytest
from evaluation_agents import Lowest
from scenes import Scene, Wanderer, play_out, started
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecMonitor

import tenpennies_env as tp
from tenpennies_env import machine
from tenpennies_env.records.move_log import MoveLog
from tenpennies_env.training import TableVecEnv

ONE_ROUND = {"rounds": (2,), "reshuffles": 0}


class Counted(Lowest):
    def __init__(self):
        self.moves = 0

    def act(self, obs):
        self.moves += 1
        return super().act(obs)


def play(env, steps):
    return [env.step(np.stack(env.env_method("action_masks")).argmax(axis=1)) for _ in range(steps)]


@pytest.mark.parametrize(
    "change",
    [
        lambda env, new: env.set_attr("opponents", new),
        lambda env, new: env.env_method("set_opponents", [new]),
        lambda env, new: env.env_method("set_wrapper_attr", "opponents", new),
    ],
)
@pytest.mark.parametrize(
    "make",
    [
        lambda old: TableVecEnv(1, 2, old, seed=0, **ONE_ROUND),
        lambda old: make_vec_env(lambda: tp.SoloEnv(2, old, **ONE_ROUND), seed=0),
        lambda old: make_vec_env(
            "tenpennies/TenPenniesSolo-v0",
            seed=0,
            env_kwargs={"players": 2, "opponents": old, **ONE_ROUND},
        ),
    ],
)
def test_new_opponents_sit_down_for_the_next_game(make, change):
    old, new = Counted(), Counted()
    env = make(old)
    env.reset()
    change(env, new)
    while not play(env, 1)[0][2][0]:
        assert new.moves == 0
    moves = old.moves
    play(env, 50)
    assert (old.moves, new.moves > 0) == (moves, True)


def test_replaced_opponents_are_let_go():
    env = TableVecEnv(2, 2, seed=0, **ONE_ROUND)
    env.reset()
    for _ in range(30):
        env.opponents = Counted
        play(env, 20)
    assert len(env._arena.pool.entrants) <= 3


@pytest.mark.parametrize("name", ["reward", "players", "opponent", "render_mode"])
def test_an_attribute_that_would_do_nothing_is_refused(name):
    with pytest.raises(ValueError, match="no effect"):
        TableVecEnv(2).set_attr(name, "score")


def test_bad_opponents_or_only_some_tables_change_nothing():
    env, solo = TableVecEnv(2), tp.SoloEnv()
    with pytest.raises(ValueError, match="all of them"):
        env.set_attr("opponents", "random", [0])
    for each in (env, solo):
        with pytest.raises(ValueError, match="Did you mean"):
            each.opponents = "randon"
        assert each.opponents == "greedy"


def test_set_options_starts_the_tables_from_a_position_once():
    env = TableVecEnv(3, players=2, seed=0, decks=4, rounds=(1,))
    env.set_options({"position": Scene("5C 9S 9H", "6C 7C 8C", stock="3C").start})
    assert (tp.observation_blocks(env.reset())["hand"].sum(axis=1) == 3).all()
    assert (tp.observation_blocks(env.reset())["hand"].sum(axis=1) >= 11).all()
    with pytest.raises(ValueError, match="bad position"):
        env.set_options({"position": {}})


def test_options_that_would_do_nothing_are_refused_or_warned_of():
    with pytest.raises(ValueError, match="'players' has no effect"):
        TableVecEnv(2).set_options({"players": 3})
    for env in (tp.env(), tp.SoloEnv()):
        for key in ("postion", "players", "Rounds", "penies", "reward", "opponents", "seed"):
            with pytest.raises(ValueError, match=f"'{key}' has no effect"):
                env.reset(options={key: 3})
        with pytest.warns(UserWarning, match="'weather' has no effect"):
            env.reset(options={"weather": "for a wrapper"})


def test_a_finished_table_reports_its_episode_and_last_observation():
    env = TableVecEnv(3, players=3, seed=0, reward="score", rounds=(1, 2), reshuffles=0)
    env.reset()
    paid, steps, games = np.zeros(3), np.zeros(3), 0
    for _, rewards, done, infos in play(env, 300):
        paid, steps, games = paid + rewards, steps + 1, games + done.sum()
        for table in done.nonzero()[0]:
            info = infos[table]
            assert info["episode"]["r"] == pytest.approx(paid[table], abs=1e-5)
            assert info["episode"]["l"] == steps[table]
            last = tp.observation_blocks(info["terminal_observation"])
            assert last["phase"].tolist() == [0, 0, 1]
            assert last["scores"][:3].tolist() == np.roll(info["scores"], -info["seat"]).tolist()
            paid[table] = steps[table] = 0
    assert games > 3


@pytest.mark.parametrize("dtype", ["float32", np.float32])
def test_every_environment_gives_floats_if_asked(dtype):
    def first_observations(**more):
        env, solo, vector = started(**more), tp.SoloEnv(**more), TableVecEnv(2, seed=0, **more)
        batches = [tp.BatchEnv(2, seed=0, reuse_arrays=reuse, **more) for reuse in (False, True)]
        found = [
            env.last()[0]["observation"],
            solo.reset(seed=0)[0],
            vector.reset()[0],
            env.state(),
        ]
        spaces = [
            env.observation_space("player_0")["observation"],
            solo.observation_space,
            vector.observation_space,
            env.state_space,
        ]
        assert all(
            space.contains(each) and space.dtype == each.dtype
            for space, each in zip(spaces, found, strict=True)
        )
        return found + [batch.reset().observation for batch in batches]

    for floats, plain in zip(
        first_observations(observation_dtype=dtype),
        first_observations(observation_dtype="int8"),
        strict=True,
    ):
        assert (floats.dtype, plain.dtype) == (np.float32, np.int8)
        assert np.array_equal(floats, plain)


@pytest.mark.parametrize("make", [tp.env, tp.SoloEnv, tp.BatchEnv, TableVecEnv])
@pytest.mark.parametrize("dtype", ["float64", "real", None, 4])
def test_another_dtype_is_refused(make, dtype):
    with pytest.raises(ValueError, match="observation_dtype"):
        make(observation_dtype=dtype)


def test_gymnasium_samples_with_the_mask_in_info():
    env = gymnasium.make("tenpennies/TenPenniesSolo-v0", players=2, **ONE_ROUND)
    (_, info), over = env.reset(seed=0), False
    while not over:
        *_, over, _, info = env.step(env.action_space.sample(info["action_mask"]))
    assert not info["action_mask"].any()


def test_a_render_mode_costs_nothing_until_something_is_rendered(monkeypatch):
    eager, lazy = (started(render_mode="ansi") for _ in range(2))
    with monkeypatch.context() as patch:
        patch.delattr(MoveLog, "_catch_up")
        actions = play_out(lazy, Wanderer(0), limit=400)
    for action in actions:
        eager.step(action)
        shown = eager.render()
    assert lazy.render() == shown


def test_last_goes_through_observe():
    class Counting(tp.raw_env):
        def observe(self, agent):
            return agent

    env = Counting(players=2)
    env.reset(seed=0)
    assert env.last()[0] == env.agent_selection


@pytest.mark.parametrize("whom", ["all", "the actor"])
def test_a_wrappers_truncation_ends_the_game_for_everyone(whom):
    env, left = started(players=3), []
    for turn, agent in enumerate(env.agent_iter(100)):
        if turn == 10:
            env.truncations |= dict.fromkeys(env.agents if whom == "all" else [agent], True)
        obs, _, terminated, truncated, _ = env.last()
        left += [agent] * truncated
        assert not terminated
        env.step(None if truncated else obs["action_mask"].argmax())
    assert (sorted(left), env.agents) == (env.possible_agents, [])


def test_a_loop_that_never_steps_is_stopped_but_one_that_retries_is_not():
    env = started()
    with pytest.raises(ValueError, match=r"must call step\(\)"):
        list(env.agent_iter())
    for _ in env.agent_iter(3):
        with pytest.raises(tp.IllegalActionError):
            env.step(303)


@pytest.mark.parametrize("threads", [1, 2])
def test_two_threads_cannot_corrupt_a_batch(threads):
    batch = tp.BatchEnv(512, players=2, seed=0, threads=threads)
    latest, refusals = [batch.reset()], []

    def step_on():
        for _ in range(200):
            try:
                latest[0] = batch.step(303 - latest[0].action_mask[:, ::-1].argmax(axis=1))
            except tp.IllegalActionError as error:
                refusals.append(error)

    players = [threading.Thread(target=step_on) for _ in range(2)]
    for each in players:
        each.start()
    for each in players:
        each.join()
    assert len(refusals) < 400
    for table in range(0, 512, 4):
        tp.Game(batch.options, position=batch.position(table))


@pytest.mark.parametrize("make", [tp.BatchEnv, TableVecEnv])
def test_more_tables_than_fit_in_memory_are_refused_at_once(make, monkeypatch):
    monkeypatch.setattr(machine, "total_memory", lambda: 2**30)
    with pytest.raises(ValueError, match=r"1,000,000 tables would need about \d+\.\d GB"):
        make(1_000_000)


def test_opponents_set_on_a_wrapper_reach_the_game_or_are_refused():
    class Mine(gymnasium.Wrapper):
        def reset(self, **how):
            return self.begin(how)

        def begin(self, how):
            return self.env.reset(**how)

    featured, own = (make_vec_env(tp.SoloEnv, wrapper_class=w) for w in (tp.with_features, Mine))
    monitored = VecMonitor(TableVecEnv(2))
    for env in (featured, own):
        env.set_attr("opponents", "random")
    featured.reset()
    monitored.reset()
    monitored.opponents = "random"
    play(monitored, 1)
    assert featured.envs[0].unwrapped.opponents == monitored.unwrapped.opponents == "random"
    with pytest.raises(ValueError, match="set on Mine, which does not reach the game"):
        own.reset()


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)
def test_a_copy_keeps_its_arguments(copied):
    for dtype in ("int8", "float32"):
        batch = tp.BatchEnv(4, players=2, seed=0, reuse_arrays=True, observation_dtype=dtype)
        first = (batch := copied(batch)).reset()
        assert first.observation.dtype == dtype
        assert np.shares_memory(first.observation, batch.step([0] * 4).observation)
    given = {"players": 3, "on_illegal": "forfeit", "reward": "money", "render_mode": "ansi"}
    for env in (tp.env(**given), tp.SoloEnv(**given)):
        twin = copied(tp.with_features(env))
        twin.reset(seed=0)
        twin.step(113)
        assert (twin.render_mode, twin.unwrapped.position()["phase"]) == ("ansi", "over")


def test_a_wrapped_environment_is_made_again_from_its_spec():
    env = tp.with_features(gymnasium.make("tenpennies/TenPenniesSolo-v0", players=3))
    again = gymnasium.make(env.spec)
    assert again.action_space == env.action_space
    assert len(again.reset(seed=0)[0]["action_mask"]) == 114
    assert len(again.unwrapped.position()["hands"]) == 3


def test_opponents_are_drawn_by_their_weights():
    def drawn(name):
        class Noted(Lowest):
            def reset(self, seed):
                games[name] += 1

        return Noted

    weights = {drawn("often"): 3, drawn("seldom"): 1.0, drawn("never"): 0}
    solo, tables = tp.SoloEnv(2, weights), TableVecEnv(400, 2, seed=0)
    tables.env_method("set_opponents", weights)
    for start in (lambda: [solo.reset(seed=seed) for seed in range(400)], tables.reset):
        games = Counter()
        start()
        assert games.keys() == {"often", "seldom"}
        assert games["often"] / games.total() == pytest.approx(0.75, abs=0.06)


@pytest.mark.parametrize("weight", [-1, 0, float("nan"), float("inf"), "2", True, None])
def test_a_bad_weight_is_refused(weight):
    for make in (tp.SoloEnv, TableVecEnv):
        with pytest.raises(ValueError, match="weight"):
            make(opponents={"greedy": weight})


def test_an_earlier_set_attr_never_undoes_a_later_set_opponents():
    env = make_vec_env(tp.SoloEnv)
    env.set_attr("opponents", "random")
    env.env_method("set_opponents", "expert")
    with pytest.raises(ValueError, match="does not reach the game"):
        env.reset()
    with pytest.raises(ValueError, match="too many values"):
        TableVecEnv(1).env_method("set_opponents", "expert", "random")
