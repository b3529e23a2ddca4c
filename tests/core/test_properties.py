"""What holds in every game, under any options and any legal play."""

import json
import random
from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from referee import full_pack, without
from scenes import Wanderer, is_over, moves, play_out, started

import tenpennies_env as tp

seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**64)


@st.composite
def game_options(draw):
    players = draw(st.integers(2, 8))
    return {
        "players": players,
        "rounds": sorted(draw(st.sets(st.integers(1, 7), min_size=1, max_size=3))),
        "pennies": draw(st.sampled_from([10, None, 0, 1, 1000])),
        "reshuffles": draw(st.integers(0, 4)),
        "decks": draw(st.none() | st.integers(1 if players <= 4 else 2, 8)),
        "buy_own_discard": draw(st.booleans()),
    }


wanderers = st.builds(Wanderer, seeds, st.sampled_from([0.1, 1]), st.sampled_from([0.05, 0.6]))


def stops(env, player):
    """Play up to 600 moves, and stop to look at some of them and at the last."""
    for count, _ in enumerate(moves(env, player, limit=600)):
        if count % 47 == 0 or is_over(env):
            yield env.position()


@seeded
@given(game_options(), seeds, wanderers)
def test_cards_are_conserved(options, seed, player):
    pack = Counter(full_pack(tp.Options(**options).deck_count))
    for position in stops(started(seed, **options), player):
        sets = [laid["cards"] for laid in position["sets"]]
        places = [*position["hands"], position["stock"], position["discards"], *sets]
        assert Counter(card for place in places for card in place) == pack


@seeded
@given(game_options(), seeds, wanderers)
def test_the_pot_is_the_buys_and_the_cards_left_and_is_paid_out_in_full(options, seed, player):
    options["rounds"] = options["rounds"][:1]
    env = started(seed, reward="money", **options)
    buys, actor = Counter(), env.agent_selection
    for action in moves(env, player):
        buys[actor] += action == tp.action_id("buy")
        actor = env.agent_selection
    position = env.position()
    for seat, agent in enumerate(env.possible_agents):
        assert position["paid"][seat] == buys[agent] + len(position["hands"][seat])
        if options["pennies"] is not None:
            assert position["pennies"][seat] == options["pennies"] - buys[agent] >= 0
    assert abs(sum(env.rewards.values())) < 1e-9


@seeded
@given(game_options(), seeds, st.sampled_from(["random", "first", "last"]))
def test_no_mask_is_empty_and_every_game_ends(options, seed, style):
    # A turn takes a card from the stock, and a stock is at most the whole pack.
    pack = 54 * tp.Options(**options).deck_count
    turns = len(options["rounds"]) * (options["reshuffles"] + 1) * pack
    game = tp.Game(tp.Options(**options), seed)
    choose = {"random": random.Random(seed).choice, "first": min, "last": max}[style]
    for _ in range(turns * (options["players"] + 2)):
        if game.over:
            break
        assert game.legal_actions()
        game.step(choose(game.legal_actions()))
    assert game.over
    assert not game.legal_actions()


def shuffle_unseen(position, seat, chance):
    """A position that `seat` cannot tell from this one."""
    known, hands = position["known"], position["hands"]
    others = [other for other in range(len(hands)) if other != seat]
    # One who is halfway through a contract must keep the means to finish it.
    if position["turn"] in others and half_laid(position):
        others.remove(position["turn"])
    unseen = position["stock"] + [card for o in others for card in without(hands[o], known[o])]
    chance.shuffle(unseen)
    hands, recycled = list(hands), list(position["recycled"])
    for other in others:
        count = len(hands[other]) - len(known[other])
        hands[other] = known[other] + [unseen.pop() for _ in range(count)]
        recycled[other] = []  # it shows what they have drawn
    return position | {"hands": hands, "stock": unseen, "recycled": recycled}


def half_laid(position):
    owned = sum(laid["owner"] == position["turn"] for laid in position["sets"])
    return position["round"] in (1, 3, 5) and owned == 1


@seeded
@given(game_options(), seeds, wanderers)
def test_shuffling_what_a_seat_cannot_see_changes_nothing_that_it_gets(options, seed, player):
    env, twin, chance = started(seed, **options), tp.env(**options), random.Random(seed)
    for position in stops(env, player):
        for seat in {position["actor"], chance.randrange(options["players"])}:
            twin.reset(seed=seed + 1, options={"position": shuffle_unseen(position, seat, chance)})
            agent = f"player_{seat}"
            for key, values in env.observe(agent).items():
                assert np.array_equal(values, twin.observe(agent)[key])
            assert env.infos[agent] == twin.infos[agent]


@seeded
@given(game_options(), seeds, wanderers)
def test_a_position_survives_json_and_shows_every_seat_the_same(options, seed, player):
    env, twin = started(seed, **options), tp.env(**options)
    for position in stops(env, player):
        twin.reset(options={"position": json.loads(json.dumps(position))})
        assert twin.position() == position
        assert (twin.agent_selection, is_over(twin)) == (env.agent_selection, is_over(env))
        for agent in env.possible_agents:
            for key, values in env.observe(agent).items():
                assert np.array_equal(values, twin.observe(agent)[key])


@seeded
@given(game_options(), seeds, st.integers(0, 60))
def test_a_position_loaded_under_the_same_seed_plays_on_the_same(options, seed, depth):
    env, twin = started(seed, **options), tp.env(**options)
    play_out(env, Wanderer(seed), limit=depth)
    twin.reset(seed=seed, options={"position": env.position()})
    for action in moves(env, Wanderer(seed, buying=0.3), limit=300):
        twin.step(action)
    assert twin.position() == env.position()
