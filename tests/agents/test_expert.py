"""The expert's judgement, a behaviour at a time."""

import numpy as np
import pytest
from scenes import Scene

import tenpennies_env as tp

SEVENS = "7C 7D 7H"
CONTRACTS = [(0, "3C 3D 3H"), (0, "4C 4D 4H"), (1, "5C 5D 5H"), (1, "6C 6D 6H")]


def choice(*hands, **scene):
    env = Scene(*hands, **{"decks": 1} | scene).env
    return tp.action_name(tp.load_agent("expert").act(env.last()[0]))


def turn_of(*hands, **scene):
    """The expert's moves up to its discard, or to the end of the round."""
    table, expert, played = Scene(*hands, **{"decks": 1} | scene), tp.load_agent("expert"), []
    while table.phase == "play":
        played.append(tp.action_name(expert.act(table.env.last()[0])))
        table.play(played[-1])
    return played


def test_it_gives_up_the_pair_whose_other_suits_are_gone():
    hand = "7C 7D 8C 8D JK"
    assert choice(hand, "KS", round=2, discards="7H 7S QS").startswith("discard 7")
    assert choice(hand, "KS", round=2, discards="8H 8S QS").startswith("discard 8")


def test_it_buys_the_card_that_makes_its_contract_and_not_a_stray():
    hand = f"{SEVENS} JK JK 3C 4D 5H 9S TC KD"
    assert choice(hand, "KS", round=6, phase="offer", discards="7S") == "buy"
    assert choice(hand, "KS", round=6, phase="offer", discards="QS") == "draw"


def test_it_saves_its_last_penny_for_the_rounds_to_come():
    hand = "7C 7D 3C 4D 5H 6S 8C 9S TC JD KD"
    offer = {"round": 2, "phase": "offer", "discards": "7S", "pennies_left": [1, 1]}
    assert choice(hand, "KS", rounds=(2,), **offer) == "buy"
    assert choice(hand, "KS", rounds=(2, 3, 4, 5, 6, 7), **offer) == "draw"


@pytest.mark.parametrize(("fits", "safe"), [("8S", "9S"), ("9S", "8S")])
def test_it_does_not_feed_a_player_who_is_down(fits, safe):
    laid = [(1, " ".join(fits[0] + suit for suit in "CDH")), (1, "6C 6D 6H")]
    gone = " ".join(safe[0] + suit for suit in "CDH")
    hand = "8S 9S 7C 7D 4C 4D"
    assert choice(hand, "KS QD JH 3C", sets=laid, discards=gone) == f"discard {safe}"


@pytest.mark.parametrize(("bought", "safe"), [("8C", "9S"), ("9C", "8S")])
def test_it_does_not_feed_a_rank_that_it_saw_bought(bought, safe):
    scene = Scene("8S 9S 7C 7D", "8C 9C KS", decks=1)
    scene.env.reset(options={"position": scene.start | {"known": [[], [bought]]}})
    action = tp.load_agent("expert").act(scene.env.last()[0])
    assert tp.action_name(action) == f"discard {safe}"


def test_it_sheds_points_when_a_player_is_about_to_go_out():
    hand = "AC AD 3S 7H 8S 9D"
    assert not choice(hand, "KS QD JH 9C 8C 7C").startswith("discard A")
    assert choice(hand, "KS", sets=CONTRACTS[2:]).startswith("discard A")


def test_it_holds_a_wild_back_until_the_round_may_end():
    hand = "JK 8C 9D KH"
    assert turn_of(hand, "KS QD JH", sets=CONTRACTS[:2]) == ["discard KH"]
    assert turn_of(hand, "KS", sets=CONTRACTS)[0] == "lay off JK"


def test_it_holds_back_a_set_that_would_let_a_stuck_player_out():
    full = [(0, "3C 3D 3H 3S JK"), (0, "4C 4D 4H 4S"), (1, "5C 5D 5H 5S JK"), (1, "6C 6D 6H 6S")]
    hand = f"{SEVENS} KC QD"
    assert turn_of(hand, "9S", sets=full)[0].startswith("discard")
    assert turn_of(hand, "9S", sets=full[:2])[0] == f"meld {SEVENS}"


def test_it_holds_nothing_back_when_it_can_go_out():
    laid = [(0, "5C 5D 5H 5S JK 2C")]
    played = turn_of(f"{SEVENS} 7S 9C 9D AC KH AD AH QS", "3S", round=6, sets=laid, discards="4C")
    assert [name.split()[0] for name in played] == ["meld", "lay", "meld", "meld", "discard"]


def test_a_batch_gets_the_moves_of_single_observations_whatever_the_seed():
    batch, expert = tp.BatchEnv(tables=8, players=3, seed=0), tp.load_agent("expert", seed=1)
    step, other = batch.reset(), tp.load_agent("expert", seed=2)
    for _ in range(200):
        actions = expert.act_batch(step.observation, step.action_mask)
        rows = zip(step.observation, step.action_mask, strict=True)
        singly = [other.act({"observation": row, "action_mask": mask}) for row, mask in rows]
        assert np.array_equal(actions, singly)
        step = batch.step(actions)


def test_it_outscores_greedy():
    assert tp.evaluate("expert", against="greedy", games=200, seed=0).win_rate > 0.55
