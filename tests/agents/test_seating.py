"""An agent that remembers never sits in two seats at once, or carries a game into the next."""

import copy
import pickle
import threading
import time

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import tenpennies_env as tp
from tenpennies_env.training import Settings, TableVecEnv, train

ONE_ROUND = {"rounds": (2,), "reshuffles": 0}


class OneSeat:
    """Fails if it is shown two seats, or two games, between resets."""

    moves = 0

    def reset(self, seed):
        self.memory, self.seed = {"dealers": set(), "stock": 999}, seed

    def act(self, obs):
        seen = tp.observation_blocks(obs["observation"])
        self.memory["dealers"].add(int(seen["dealer"]))
        assert len(self.memory["dealers"]) == 1
        assert seen["stock_size"] <= self.memory["stock"]
        self.memory["stock"] = seen["stock_size"]
        OneSeat.moves += 1
        return int(obs["action_mask"].argmax())


def play_vector(env, steps=120):
    env.seed(0)  # which opponent sits at which table is drawn by chance
    env.reset()
    games = 0
    for _ in range(steps):
        games += env.step(np.stack(env.env_method("action_masks")).argmax(axis=1))[2].sum()
    assert games


class OneGame(OneSeat):
    """The same, with no `reset`."""

    reset = None

    def __init__(self):
        OneSeat.reset(self, 0)


class InBatches:
    def act_batch(self, observations, masks):
        return masks.argmax(axis=1)


def train_with(folder, given, **roles):
    sizes = {"steps": 256, "tables": 4, "rollout": 256, "batch": 64, **ONE_ROUND}
    train(Settings(players=3, **roles, **sizes), folder, load_opponent=lambda _: given)


SEVERAL_SEATS = {
    "solo": lambda given: play_vector(make_vec_env(lambda: tp.SoloEnv(3, given, **ONE_ROUND))),
    "solos": lambda given: play_vector(make_vec_env(lambda: tp.SoloEnv(2, given, **ONE_ROUND), 2)),
    "tables": lambda given: play_vector(TableVecEnv(2, 2, [given, "greedy", given], **ONE_ROUND)),
    "opponents": lambda given: tp.evaluate("greedy", given, players=3, games=6, **ONE_ROUND),
    "both sides": lambda given: tp.evaluate(given, given, games=4, **ONE_ROUND),
    "tournament": lambda given: tp.tournament([given], players=3, games=3, **ONE_ROUND),
    "diagnosis": lambda given: tp.diagnose(given, reference=given, games=2, **ONE_ROUND),
    "trainer": lambda given: train_with("a", given, opponents=["mine"], teacher=None),
    "teacher": lambda given: train_with("b", given, teacher="mine"),
}
in_several_seats = pytest.mark.parametrize("play", SEVERAL_SEATS.values(), ids=SEVERAL_SEATS)


@in_several_seats
@pytest.mark.usefixtures("in_a_scratch_folder")
@pytest.mark.parametrize("given", [OneSeat, OneGame, "test_seating:OneGame"])
def test_a_class_gives_each_seat_an_object_that_knows_only_its_game(play, given):
    before = OneSeat.moves
    play(given)
    assert OneSeat.moves > before


@in_several_seats
@pytest.mark.usefixtures("in_a_scratch_folder")
@pytest.mark.parametrize("kind", [OneSeat, OneGame])
@pytest.mark.parametrize("through_a_function", [False, True])
def test_one_object_is_refused_a_second_seat(play, kind, through_a_function):
    bot = kind()
    with pytest.raises(ValueError, match=r"`lambda: Bot\(weights\)`"):
        play((lambda: bot) if through_a_function else bot)


@in_several_seats
@pytest.mark.usefixtures("in_a_scratch_folder")
def test_an_object_with_act_batch_plays_every_seat_itself(play):
    class Only(InBatches):
        rows = 0

        def act_batch(self, observations, masks):
            assert self is bot
            self.rows += len(masks)
            return super().act_batch(observations, masks)

    play(bot := Only())
    assert bot.rows


def test_an_object_is_free_again_once_its_environment_is_closed_or_dropped():
    bot = OneSeat()
    for make in (lambda: tp.SoloEnv(2, bot, **ONE_ROUND), lambda: TableVecEnv(1, 2, bot)):
        (env := make()).reset()
        with pytest.raises(ValueError, match=r"close\(\)"):
            tp.evaluate(bot, games=2)
        twin = pickle.loads(pickle.dumps(env))
        env.close()
        assert tp.evaluate(bot, games=2, **ONE_ROUND).games == 2
        with pytest.raises(ValueError, match="call reset"):
            env.step(np.array(0))
        with pytest.raises(ValueError, match="two seats"):
            tp.evaluate(twin.opponents, games=2)
        env.reset()
        env.itself, env = env, None
        assert tp.evaluate(bot, games=2, **ONE_ROUND).games == 2


def test_an_object_is_free_again_after_it_has_failed():
    class Failing(OneSeat):
        def act(self, obs):
            raise KeyError

    bot, errors = Failing(), []
    for _ in range(2):
        with pytest.raises(tp.AgentError, match="KeyError") as caught:
            tp.evaluate(bot, games=2)
        errors.append(caught)  # as a notebook keeps the last one


def test_an_object_without_reset_plays_an_evaluation_as_copies_and_an_environment_as_itself():
    bot = OneGame()
    tp.evaluate(bot, games=4, **ONE_ROUND)
    assert not bot.memory["dealers"]
    tp.SoloEnv(2, bot, seat=0).reset(seed=7)
    assert bot.memory["dealers"]
    bot.lock = threading.Lock()
    with pytest.raises(ValueError, match=r"copying it raised TypeError.*Give it `reset"):
        tp.evaluate(bot, games=2)


def test_a_class_with_reset_is_made_once_for_each_seat_and_seeded_apart():
    made = []

    def make():
        made.append(OneSeat())
        return made[-1]

    tp.evaluate("greedy", make, players=4, games=12, **ONE_ROUND)
    assert len(made) == 3
    made.clear()
    env = tp.SoloEnv(4, make)
    for seed in range(5):
        env.reset(seed=seed)
    assert len(made) == len({bot.seed for bot in made}) == 3


def test_concurrent_games_take_turns_at_one_object_and_refuse_one_that_remembers():
    class Alone(InBatches):
        lock = threading.Lock()

        def act_batch(self, observations, masks):
            assert self.lock.acquire(blocking=False)
            time.sleep(1e-4)
            self.lock.release()
            return super().act_batch(observations, masks)

    assert tp.evaluate(Alone(), games=4, concurrent=4, **ONE_ROUND).games == 4
    with pytest.raises(ValueError, match="4 seats at once"):
        tp.evaluate(OneSeat(), concurrent=4)


def test_an_agent_of_a_model_that_has_just_learned_can_be_copied():
    model = MaskablePPO("MlpPolicy", TableVecEnv(2, **ONE_ROUND), n_steps=32, n_epochs=1).learn(64)
    assert copy.deepcopy(tp.SB3Agent(model)).act(tp.Game(seed=0).observe()) in (0, 2)


@pytest.mark.parametrize("method", ["reset", "act"])
def test_a_failure_is_blamed_alike_everywhere(method):
    def fail(self, _):
        raise KeyError("lost")

    broken = type("Broken", (OneSeat,), {method: fail})
    for sit in (
        lambda: tp.evaluate(broken, games=2),
        lambda: play_vector(TableVecEnv(2, 2, broken)),
        lambda: play_vector(make_vec_env(lambda: tp.SoloEnv(2, broken))),
    ):
        with pytest.raises(tp.AgentError, match="'Broken' raised KeyError") as caught:
            sit()
        assert isinstance(caught.value.__cause__, KeyError)


@pytest.mark.parametrize("name", ["random", "greedy", "expert", "search:1", "novice"])
def test_an_agent_drives_a_gymnasium_vector_past_a_games_end(name):
    envs = gymnasium.make_vec("tenpennies/TenPenniesSolo-v0", 2, players=2, **ONE_ROUND)
    agent, (rows, info), games = tp.load_agent(name, seed=0), envs.reset(seed=0), 0
    while games < 4:
        rows, _, ended, _, info = envs.step(agent.act_batch(rows, info["action_mask"]))
        games += ended.sum()
    assert rows.shape == (2, 1068)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda mask: np.where(mask, 0, -np.inf),
        lambda mask: mask * 2,
        lambda mask: mask - 1,
        lambda mask: mask / 2,
        lambda mask: mask.astype(int) * 257,
        lambda mask: np.where(mask, 1, np.nan),
        lambda mask: mask.astype(str),
    ],
)
def test_a_mask_that_is_not_zeros_and_ones_is_refused(spoil):
    obs, agent = tp.Game(seed=0).observe(), tp.load_agent("greedy")
    for kind in (bool, float, np.uint8):
        assert agent.act(obs | {"action_mask": obs["action_mask"].astype(kind)}) == agent.act(obs)
    with pytest.raises(ValueError, match="mask holds only ones"):
        agent.act(obs | {"action_mask": spoil(obs["action_mask"])})
