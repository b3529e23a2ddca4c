"""Loading positions: what may be left out, and what is refused."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from referee import comparable, without
from scenes import Scene, Wanderer, is_over, play_out, started

import tenpennies_env as tp

OPTIONS = {"players": 2, "decks": 4, "rounds": (1, 2)}
GOOD = Scene("5C 9S", "6C", sets=[(0, "3C 3D 3H"), (0, "4C 4D JK")], rounds=(1, 2)).start


def changed(**changes):
    """The good position with other values, and the stock making up the pack."""
    position = GOOD | changes
    if {"hands", "sets", "discards"} & changes.keys():
        position["stock"] = without(GOOD["stock"] + named(GOOD), named(position))
    return position


def named(position):
    places = [*position["hands"], position["discards"], *(s["cards"] for s in position["sets"])]
    return [card for place in places for card in place]


def with_sets(*sets):
    return changed(sets=[{"owner": 0, "cards": cards.split()} for cards in sets])


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ("position.json", "expected a dict"),
        ({}, "lacks 'format'"),
        ({key: GOOD[key] for key in GOOD if key != "stock"}, "lacks 'stock'"),
        (changed(format=2), "format 2"),
        (changed(round=8), "round must be from 1 to 7"),
        (changed(round=3), "not among the rounds"),
        (changed(dealer=2), "dealer"),
        (changed(turn=-1), "turn"),
        (changed(actor=1), "actor must be the turn player"),
        (changed(phase="draw"), "phase"),
        (changed(reshuffles_used=4), "reshuffles_used"),
        (changed(pennies=[11, 0]), r"pennies\[0\]"),
        (changed(pennies=None), "null exactly when"),
        (changed(paid=[0, -1]), r"paid\[1\]"),
        (changed(scores=[0]), "2 players"),
        (changed(scores=[0, 2**40]), r"scores\[1\]"),
        (changed(hands=[["5C"], ["6C"], ["7C"]]), "2 players"),
        (changed(hands=[["5C"], []]), r"hands\[1\] is empty"),
        (changed(hands=[["5X"], ["6C"]]), r"hands\[0\].*not a card"),
        (changed(hands=[[12], ["6C"]]), r"hands\[0\].*text"),
        (changed(stock="5C"), "stock must be a list"),
        (changed(stock=GOOD["stock"][1:]), "it has 3 of 2C"),
        (changed(stock=GOOD["stock"] + ["JK"] * 999), "it has 1007 of JK"),
        (changed(phase="offer", discards=[]), "no card can be on offer"),
        (changed(phase="offer", pennies=[0, 1]), "would not be offered"),
        (GOOD | {"sets": [["3C", "3D", "3H"]]}, "'owner' and 'cards'"),
        (changed(sets=[{"owner": 2, "cards": ["3C", "3D", "3H"]}]), "owner"),
        (with_sets("3C 3D 4H"), "one rank"),
        (with_sets("JK JK JK"), "one rank"),
        (with_sets("3C 3C 3H"), "identical"),
        (with_sets("3C 3D JK JK"), "limit of 1"),
        (with_sets("3C 3D"), "at least 3"),
        (with_sets("3C 3D 3H") | {"round": 2}, "contract and needs at least 4"),
        (with_sets("3C 3D 3H"), "half a contract"),
        (changed(known=[["6C"], []]), r"known\[0\]"),
        (changed(discarded=[["?"], []]), r"discarded\[0\]"),
        (changed(recycled=[["6C"], []]), "reshuffles_used is 0"),
        (changed(recycled=[["6C"] * 5, []], reshuffles_used=1), "more copies"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_position_is_refused_and_the_game_goes_on(position, cause):
    env, untouched = started(**OPTIONS), started(**OPTIONS)
    with pytest.raises((TypeError, ValueError), match=f"bad position: .*{cause}"):
        env.reset(seed=1, options={"position": position})
    assert env.position() == untouched.position()
    env.reset()
    untouched.reset()
    assert env.position() == untouched.position()


@pytest.mark.parametrize("key", ["note", "author", "action"])
def test_memories_are_optional_and_unknown_keys_are_ignored(key):
    given_position = GOOD | {key: "an endgame"}
    before = copy.deepcopy(given_position)
    loaded = tp.Game(tp.Options(**OPTIONS), position=given_position).position()
    assert comparable(loaded) == comparable(GOOD)
    assert loaded["known"] == loaded["discarded"] == loaded["recycled"] == [[], []]
    assert given_position == before


def test_cards_may_be_spelt_in_any_accepted_way():
    spelt = GOOD | {"hands": [["9♠", "5c"], ["6♣"]]}
    assert tp.Game(tp.Options(**OPTIONS), position=spelt).position()["hands"] == GOOD["hands"]


def test_a_finished_game_keeps_its_last_round_and_loads_as_finished():
    scene = Scene("5C", "6C", round=7).play("discard 5C")
    assert (scene.round, scene.dealer, scene.hands) == (7, 1, [[], ["6C"]])
    scene.env.reset(options={"position": scene.env.position()})
    assert is_over(scene.env)
    assert scene.rewards() == [0, 0]


def test_solo_refuses_a_position_in_which_the_learner_never_acts():
    env = tp.SoloEnv(players=2, seat=1, decks=4, rounds=(1,))
    with pytest.raises(ValueError, match="ends before seat 1 acts"):
        env.reset(options={"position": Scene("5C", "6C").start})


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.sampled_from(["5C", "JK", "offer", 2**70]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["owner", "cards"]), inner)
    ),
    max_leaves=5,
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.sampled_from([*GOOD, "known", "discarded", "recycled"]), json_values)
def test_a_damaged_position_is_refused_or_plays_to_the_end(key, value):
    env = tp.env(**OPTIONS)
    try:
        env.reset(seed=0, options={"position": GOOD | {key: value}})
    except (TypeError, ValueError) as error:
        refusal = str(error)
    else:
        refusal = None
        play_out(env, Wanderer(0))
    assert refusal.startswith("bad position") if refusal else is_over(env)


@pytest.mark.parametrize(
    ("key", "meant"),
    [("knwon", "known"), ("Discarded", "discarded"), ("recyled", "recycled"), ("score", "scores")],
)
def test_a_misspelt_key_is_refused_with_the_one_that_was_meant(key, meant):
    position = tp.Game(seed=0).position()
    with pytest.raises(ValueError, match=f"'{key}' is no key.*Did you mean '{meant}'"):
        tp.Game(position=position | {key: position[meant]})
