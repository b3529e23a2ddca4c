"""Agents and networks with a `history` play, learn and teach wherever others do."""

import dataclasses

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from torch import nn

import tenpennies_env as tp
from tenpennies_env.agents.network.inputs import packed_histories, unpacked_histories
from tenpennies_env.training import (
    RankPolicy,
    Settings,
    TableVecEnv,
    TorchAgent,
    load_network,
    save_model,
    train,
)

SHORT = {"rounds": [1, 2], "reshuffles": 0}
TINY = {"tables": 16, "rollout": 512, "batch": 128, **SHORT}
GREEDY = tp.load_agent("greedy")
DEAL, BUY, DRAW, MELD, LAY_OFF, DISCARD = 2, 4, 5, 6, 7, 8


def check(observation, history):
    """A whole history, of the right seat, accounts for its hand."""
    kind, seat, card, _ = history[np.flatnonzero(history[:, 0] == 1)[-1] :].T
    signs = np.isin(kind, (DEAL, BUY, DRAW)) * 1 - np.isin(kind, (MELD, LAY_OFF, DISCARD))
    hand = np.bincount(card, signs * (seat == 1), 54)[1:]
    assert np.array_equal(hand, tp.observation_blocks(observation)["hand"])


class OneByOne:
    history = 1024

    def act(self, obs):
        assert obs["history"].shape == (self.history, 4)
        check(obs["observation"], obs["history"])
        return GREEDY.act(obs)


class InBatches:
    history = 2048

    def act_batch(self, observations, masks, histories):
        assert histories.shape == (len(masks), self.history, 4)
        for row in zip(observations, histories, strict=True):
            check(*row)
        return GREEDY.act_batch(observations, masks)


class Net(nn.Module):
    history = 12

    def __init__(self):
        super().__init__()
        self.kinds, self.out = nn.Embedding(14, 8), nn.Linear(96 + 8 * self.history, 115)

    def forward(self, ranks, table, hidden, history):
        assert (history.dtype, history.shape[1:]) == (torch.int64, (self.history, 4))
        outputs = self.out(torch.cat([table, self.kinds(history[..., 0]).flatten(1)], 1))
        return outputs[:, 1:], outputs[:, 0]


@pytest.mark.parametrize("bot", [OneByOne, InBatches])
def test_an_agent_is_given_its_history_wherever_it_plays(bot, tmp_path):
    how = {"games": 6, "players": 3, "workers": 1, **SHORT}
    assert tp.evaluate(bot, **how).win_rate == tp.evaluate("greedy", **how).win_rate
    tp.evaluate(bot, concurrent=2, records=tmp_path / "games", **how)
    tp.diagnose(bot, "greedy", reference=TorchAgent(Net()), games=2, workers=1, **SHORT)
    assert "InBatches" in str(tp.tournament([bot, InBatches, "random"], **how))
    record = tp.load_record(min((tmp_path / "games").glob("*.json")))
    assert "<html" in dataclasses.replace(record, moves=record.moves[:40]).html(bot)
    solo = tp.SoloEnv(3, bot, **SHORT)
    (obs, info), over = solo.reset(seed=0), False
    while not over:
        obs, _, over, _, info = solo.step(GREEDY.act({"observation": obs} | info))
    tables = TableVecEnv(3, 2, seed=0, history=4, **SHORT)
    obs = tables.reset()
    tables.set_opponents(bot)
    for _ in range(200):
        obs, *_ = tables.step(GREEDY.act_batch(obs["observation"], tables.action_masks()))
    settings = Settings(steps=512, opponents=["bot", "self"], teacher="bot", players=[2, 3], **TINY)
    train(settings, tmp_path / "run", load_opponent=lambda name: bot)


@pytest.mark.parametrize("own", [[], None])
def test_a_history_of_an_agents_own_is_left_alone(own):
    class Diarist:
        history = own
        act = staticmethod(GREEDY.act)

        def act_batch(self, observations, masks, quietly=True):
            assert quietly is True
            return GREEDY.act_batch(observations, masks)

    assert tp.evaluate(Diarist, games=2, **SHORT).win_rate == 0.5


def test_a_network_learns_meets_its_past_resumes_and_plays(tmp_path):
    run = tmp_path / "run"
    settings = Settings(
        steps=1536, opponents=["past"], past_every=512, eval_every=512, eval_games=2, **TINY
    )
    model = train(settings, run, network=Net)
    model.learn(512)
    train(Settings(init=run, steps=512, eval_games=2, **TINY), tmp_path / "heir", network=Net)
    save_model(load_network(run, network=Net), tmp_path / "copy.safetensors")
    agent = tp.load_agent(tmp_path / "copy.safetensors", network=Net)
    assert agent.history == 12
    for player in (agent, tp.SB3Agent(model)):
        tp.evaluate(player, games=2, records=tmp_path / player.name.replace("/", ""), **SHORT)
    assert "<html" in tp.Record(tp.Options(2), 7, ["buy", "discard QS", "buy"]).html(agent)

    exact, longer, none = (tp.env(players=2, history=length) for length in (12, 500, None))
    for env in (exact, longer, none):
        env.reset(seed=0)
    assert np.array_equal(*(agent.probabilities(env.last()[0]) for env in (exact, longer)))
    with pytest.raises(ValueError, match="history=12"):
        agent.act(none.last()[0])
    with pytest.raises(ValueError, match="unscaled"):
        agent.act(exact.last()[0] | {"history": np.full((12, 4), 99)})
    with pytest.raises(ValueError, match="worlds that it guesses have none"):
        tp.GrandmasterAgent(network=agent)


def test_stock_maskable_ppo_takes_it(tmp_path):
    how = {"n_steps": 8, "batch_size": 16, "n_epochs": 1}
    tables = TableVecEnv(4, 2, history=12, **SHORT)
    for policy, named in [(RankPolicy, {"network": Net}), ("MultiInputPolicy", {})]:
        model = MaskablePPO(policy, tables, policy_kwargs=named, **how).learn(32)
        assert tp.evaluate(tp.SB3Agent(model), games=2, **SHORT).games == 2
    with pytest.raises(ValueError, match="make it with history=12"):
        MaskablePPO(RankPolicy, TableVecEnv(4, 2), policy_kwargs={"network": Net})


def test_a_network_that_forgot_its_length_is_told(tmp_path):
    class Forgetful(Net):
        history = 0

    with pytest.raises(ValueError, match="history = 64"):
        train(Settings(steps=512, **TINY), tmp_path / "run", network=Forgetful)


def optional(self, ranks, table, events=None):
    return self.heard(events)


def before_hidden(self, ranks, table, past, hidden=None):
    return self.heard(past, hidden)


def after_hidden(self, ranks, table, hidden, memory=None):
    return self.heard(memory, hidden)


def starred(self, *inputs, hidden):
    return self.heard(inputs[2], hidden)


def with_forward(forward, **attributes):
    def heard(self, history, *hidden):
        shapes.add(tuple(each.shape[1:] for each in (history, *hidden)))
        return torch.zeros(len(history), 114), torch.zeros(len(history))

    shapes = set()
    parts = {"forward": forward, "heard": heard, "history": 5} | attributes
    return type("Mine", (nn.Module,), parts)(), shapes


@pytest.mark.parametrize("forward", [optional, before_hidden, after_hidden, starred])
def test_a_network_gets_its_history_whatever_the_parameter_is_called(forward):
    network, shapes = with_forward(forward)
    env = tp.env(players=2, history=5)
    env.reset(seed=0)
    TorchAgent(network).act(env.last()[0])
    assert shapes == {((5, 4),) if forward is optional else ((5, 4), (48,))}


@pytest.mark.parametrize(
    ("forward", "attributes", "cause"),
    [
        (lambda self, ranks, table: 0, {}, r"called as forward\(ranks, table, history\).*rename"),
        (lambda self, ranks, table, hidden: 0, {}, "too many positional"),
        (lambda self, ranks, table, *, history: 0, {}, "comes after the other inputs"),
        (lambda self, ranks, table, scale=1, history=None: 0, {}, "in another place"),
        (optional, {"history": 5.5}, "history must be a whole number"),
        (optional, {"history": 10**6}, "history must be from"),
        (optional, {"inputs": ("features", "observation")}, "ranks, table, observation, history"),
        (optional, {"inputs": ("observation", "features")}, "inputs must be"),
    ],
)
def test_a_network_that_could_not_get_what_it_asks_for_is_refused(forward, attributes, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        TorchAgent(with_forward(forward, **attributes)[0])


class Both(Net):
    inputs = ("features", "observation")

    def forward(self, ranks, table, observation, history):
        seen = tp.features(observation.numpy(), np.ones((len(table), 304), np.int8))
        assert np.array_equal(seen.ranks, ranks)
        assert np.array_equal(seen.table, table)
        return super().forward(ranks, table, None, history)


def test_a_network_may_read_the_features_the_observation_and_a_history(tmp_path):
    model = train(Settings(steps=512, precision="fp32", **TINY), tmp_path, network=Both)
    for agent in (tp.load_agent(tmp_path, network=Both), tp.SB3Agent(model)):
        assert tp.evaluate(agent, games=2, **SHORT).games == 2


def test_packing_loses_nothing():
    rows = np.random.default_rng(0).integers([14, 9, 54, 2**15], size=(5, 7, 4)).astype(np.int16)
    assert packed_histories(rows).nbytes == 4 * 5 * 7
    assert np.array_equal(unpacked_histories(packed_histories(rows)), rows)


def test_a_dataset_has_each_movers_history(tmp_path):
    tp.evaluate("greedy", games=3, players=3, records=tmp_path, **SHORT)
    for row in tp.Dataset(tmp_path, None, history=1024, skip_forced=True):
        check(row["observations"], row["histories"])


def last_own_discard_was_red(histories):
    is_own = (histories[..., 0] == DISCARD) & (histories[..., 1] == 1)
    last = histories.shape[1] - 1 - is_own[:, ::-1].argmax(1)
    suits = (histories[np.arange(len(last)), last, 2] - 1) % 4
    return is_own.any(1) & np.isin(suits, (1, 2))


class Superstitious:
    """Buys after it has discarded a red card. The features know neither suits nor order."""

    history = 6

    def act_batch(self, observations, masks, histories):
        buy, moves = tp.action_id("buy"), GREEDY.act_batch(observations, masks)
        offer = np.where(last_own_discard_was_red(histories), buy, masks.argmax(1))
        return np.where(masks[:, buy], offer, moves)


class Listener(nn.Module):
    history, hears = 6, True

    def __init__(self):
        super().__init__()
        self.rows, self.out = nn.EmbeddingBag(14 * 3 * 54, 2, mode="sum"), nn.Linear(96, 115)

    def forward(self, ranks, table, history):
        kind, seat, card, _ = history.unbind(2)
        outputs = self.out(table)
        offer = outputs[:, :2] + self.hears * self.rows((kind * 3 + seat) * 54 + card)
        return torch.cat([offer, outputs[:, 2:114]], 1), outputs[:, 114]


class Deaf(Listener):
    hears = False


def test_what_only_the_history_shows_is_learned_only_from_it(tmp_path):
    rules = {"rounds": [1], "pennies": None}
    settings = Settings(
        steps=49_152,
        teacher="bot",
        teacher_weight=50,
        optimizer="adam",
        learning_rate=0.1,
        tables=64,
        rollout=4096,
        learn_from=1,
        **rules,
    )
    agreement = {}
    for network in (Listener, Deaf):
        run = tmp_path / network.__name__
        train(
            settings,
            run,
            network=network,
            load_opponent={"bot": Superstitious(), "greedy": GREEDY}.get,
        )
        agent = tp.load_agent(run, network=network, deterministic=True)
        batch, same = tp.BatchEnv(64, 2, seed=1, history=6, **rules), []
        step = batch.reset()
        for _ in range(60):
            seen = step.observation, step.action_mask, batch.history()
            taught = Superstitious().act_batch(*seen)
            same += [*(agent.act_batch(*seen) == taught)[step.action_mask[:, 2] == 1]]
            step = batch.step(taught)
        agreement[network] = np.mean(same)
    assert agreement[Listener] > 0.9 > 0.75 > agreement[Deaf]
