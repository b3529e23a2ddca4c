"""What holds for every built-in agent."""

import random

import numpy as np
import pytest
from referee import without
from scenes import Wanderer, moves, started

import tenpennies_env as tp
from tenpennies_env.agents.by_name.names import BUILT_IN, SCRIPTED

OPTIONS = [
    {"players": 2},
    {"players": 3, "rounds": (1, 6), "pennies": None, "buy_own_discard": False},
    {"players": 4, "rounds": (3, 7), "decks": 1, "reshuffles": 5},
    {"players": 5, "rounds": (2,), "pennies": 0, "reshuffles": 0},
    {"players": 2, "rounds": (5,), "decks": 8, "pennies": 1000},
    {"players": 8, "rounds": (7,)},
]


def quick(name, seed=0):
    return tp.load_agent(
        {"search": "search:24", "grandmaster": "grandmaster:60"}.get(name, name), seed
    )


def with_hidden_cards_shuffled(position, shuffler):
    """The same position for its actor, with other cards in the other hands and the stock."""
    others = [seat for seat in range(len(position["hands"])) if seat != position["actor"]]
    hidden = {seat: without(position["hands"][seat], position["known"][seat]) for seat in others}
    cards = position["stock"] + [card for hand in hidden.values() for card in hand]
    shuffler.shuffle(cards)
    hands = list(position["hands"])
    for seat, hand in hidden.items():
        hands[seat] = position["known"][seat] + [cards.pop() for _ in hand]
    return position | {"hands": hands, "stock": cards}


@pytest.mark.parametrize("name", BUILT_IN)
def test_no_move_changes_when_the_hidden_cards_do(name):
    agent, shuffler, compared = quick(name), random.Random(0), 0
    options = {"players": 3, "rounds": (1, 4, 7)}
    env, twin = started(5, **options), tp.env(**options)
    for step, _ in enumerate(moves(env, Wanderer(5))):
        position = env.position()
        if step % 7 or position["phase"] == "over":
            continue
        twin.reset(options={"position": with_hidden_cards_shuffled(position, shuffler)})
        compared += twin.position()["hands"] != position["hands"]
        chosen = set()
        for table in (env, twin):
            agent.reset(step)
            chosen.add(agent.act(table.last()[0]))
        assert len(chosen) == 1
    assert compared >= 30


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("name", ["expert", "search", "grandmaster"])
def test_play_is_legal_under_any_options(name, options):
    game, agent, others = tp.Game(tp.Options(**options), 1), quick(name), Wanderer(1)
    while not game.over:
        obs = game.observe()
        action = (agent if game.actor == 0 else others).act(obs)
        assert obs["action_mask"][action]
        game.step(action)


@pytest.mark.parametrize("name", [*SCRIPTED, "grandmaster"])
def test_a_narrowed_mask_is_obeyed(name):
    game, agent = tp.Game(tp.Options(players=2, rounds=(5,)), 2), quick(name)
    while not game.over:
        obs = game.observe()
        favourite = agent.act(obs)
        if obs["action_mask"].sum() > 2:
            obs["action_mask"][favourite] = 0
            assert obs["action_mask"][agent.act(obs)]
        game.step(favourite)


@pytest.mark.parametrize("name", ["expert", "search", "grandmaster"])
def test_damaged_observations_give_a_legal_move_or_a_value_error(name):
    env, agent, damage = started(4, players=3, rounds=(1, 5)), quick(name), np.random.default_rng(0)
    highest = env.observation_space("player_0")["observation"].high.astype(int)
    for _ in moves(env, Wanderer(4), limit=300):
        obs = env.last()[0]
        places = damage.integers(len(highest), size=damage.choice([1, 5, 200]))
        obs["observation"][places] = damage.integers(highest[places] + 1)
        try:
            action = agent.act(obs)
        except ValueError:
            continue
        assert obs["action_mask"][action]
