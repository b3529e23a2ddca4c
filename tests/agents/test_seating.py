"""An agent that remembers never sits in two seats at once, and any agent can be copied."""

import copy
import pickle
import threading
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import tenpennies_env as tp
from tenpennies_env.agents.copying import copy_for_another_seat, fresh_agent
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
    env.reset()
    games = 0
    for _ in range(steps):
        games += env.step(np.stack(env.env_method("action_masks")).argmax(axis=1))[2].sum()
    assert games


@pytest.mark.parametrize(
    "given", [OneSeat, OneSeat(), "test_seating:OneSeat"], ids=["class", "object", "name"]
)
@pytest.mark.parametrize("place", ["solos", "tables", "evaluation"])
def test_no_object_is_in_two_seats(place, given):
    before = OneSeat.moves
    if place == "solos":
        arguments = {"players": 3, "opponents": given, **ONE_ROUND}
        play_vector(make_vec_env(tp.SoloEnv, 3, seed=0, env_kwargs=arguments))
    elif place == "tables":
        play_vector(TableVecEnv(6, 3, [given, given], seed=0, **ONE_ROUND))
    else:
        tp.evaluate(given, given, players=4, games=4, **ONE_ROUND)
    assert OneSeat.moves > before


def test_a_teacher_and_an_opponent_may_be_one_object_that_remembers(tmp_path):
    one, before = OneSeat(), OneSeat.moves
    sizes = {"steps": 512, "tables": 4, "rollout": 256, "batch": 64, **ONE_ROUND}
    settings = Settings(players=3, opponents=["self", "mine"], teacher="mine", **sizes)
    train(settings, tmp_path, load_opponent=lambda _: one)
    assert OneSeat.moves > before + 512


def test_in_a_solo_env_the_first_seat_gets_the_very_object_and_the_others_their_own_seeds():
    bot = OneSeat()
    env = tp.SoloEnv(players=4, opponents=bot, seat=0, **ONE_ROUND)
    for seed in (0, None):
        env.reset(seed=seed)
        agents = [seat.agent for seat in env._driver.seats[0].values()]
        assert agents[0] is bot
        assert len({agent.seed for agent in agents}) == 3


def test_an_evaluation_in_mid_game_leaves_the_seated_memory_alone():
    bot = OneSeat()
    env = tp.SoloEnv(players=2, opponents=bot, **ONE_ROUND)
    env.reset(seed=0)
    twin = pickle.loads(pickle.dumps(env))
    env.step(env.action_masks().argmax())
    twin.step(twin.action_masks().argmax())
    tp.evaluate(bot, games=2, **ONE_ROUND)
    assert env._driver.seats[0][1 - env.seat].agent.memory == twin.opponents.memory


def test_what_cannot_be_copied_is_shared_and_the_memory_is_not():
    bot = OneSeat()
    bot.tools = {"lock": threading.Lock()}
    with pytest.warns(UserWarning, match="lock that is not copied"):
        play_vector(TableVecEnv(2, 3, bot, seed=0, **ONE_ROUND))


def test_seats_share_weights_but_not_a_recurrent_state():
    bot = OneSeat()
    bot.network = torch.nn.Linear(2, 2)
    bot.network.state = bot.network(torch.ones(2))
    twin = copy_for_another_seat(bot, "bot")
    assert twin.network.weight is bot.network.weight
    twin.network.state += 1
    assert torch.allclose(twin.network.state, bot.network.state + 1)
    never_reset = SimpleNamespace(network=bot.network)
    assert fresh_agent(never_reset).network.weight is not bot.network.weight


def test_an_agent_may_hold_the_model_that_is_learning_at_its_own_table():
    bot = OneSeat()
    env = TableVecEnv(2, players=3, opponents=bot, **ONE_ROUND)
    model = MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1)
    bot.model, bot.policy, bot.wrapped = model, model.policy, tp.SB3Agent(model)
    assert model.learn(512).ep_info_buffer
    assert copy.deepcopy(bot.wrapped).act(tp.Game(seed=0).observe()) in (0, 2)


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


def test_an_agent_that_is_never_reset_shares_its_large_tables_and_nothing_else():
    class Tabular:
        def __init__(self):
            self.values, self.counts, self.seen = np.zeros(10**5), dict.fromkeys(range(10**4)), []

    bot = Tabular()
    with pytest.warns(UserWarning, match="pass the agent's class"):
        twin = copy_for_another_seat(bot, "bot")
    assert (twin.values is bot.values, twin.counts is bot.counts, twin.seen is bot.seen) == (
        True,
        True,
        False,
    )


def test_a_factory_makes_every_object_that_cannot_be_copied(recwarn):
    class Locked(OneSeat):
        def __init__(self):
            self.lock = threading.Lock()

    env = TableVecEnv(12, 2, Locked, seed=0)
    env.reset()
    locks = {
        id(seat.agent.lock)
        for table in env._arena._driver.seats.values()
        for seat in table.values()
    }
    assert (len(locks), len(recwarn)) == (12, 0)


def with_a_memory(kind):
    class Bot:
        def __init__(self):
            hands = []
            self.memory = {
                "array": np.zeros((78, 53)),
                "tensor": torch.zeros(5000),
                "list": [0] * 5000,
                "closure": lambda hand: hands.append(hand),
                "method": hands.append,
            }[kind]

        def act(self, obs):
            return int(obs["action_mask"].argmax())

    return Bot


@pytest.mark.parametrize("kind", ["array", "tensor", "list", "closure", "method"])
def test_seats_that_share_a_memory_say_so_and_a_class_gives_each_its_own(kind, recwarn):
    env = TableVecEnv(6, 3, with_a_memory(kind), seed=0)
    env.reset()
    seats = [seat for table in env._arena._driver.seats.values() for seat in table.values()]
    assert (len({id(seat.agent.memory) for seat in seats}), len(recwarn)) == (12, 0)
    with pytest.warns(UserWarning, match="one object plays several seats"):
        tp.SoloEnv(players=3, opponents=with_a_memory(kind)()).reset(seed=0)


def test_an_evaluation_copies_a_large_table_and_so_has_nothing_to_warn_of(recwarn):
    tp.evaluate("greedy", with_a_memory("array")(), players=3, games=3, **ONE_ROUND)
    assert not recwarn
