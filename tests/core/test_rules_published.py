"""An example for each sentence of the published game."""

from collections import Counter

import pytest
from referee import full_pack
from scenes import Scene, Wanderer, cards, moves, started

import tenpennies_env as tp

DOWN = [(0, "3C 3D 3H"), (0, "4C 4D 4H")]  # player 0 has laid round 1's contract


def deals(env, agent):
    """The first position of each round."""
    found = [env.position()]
    for _ in moves(env, agent):
        if (position := env.position())["round"] != found[-1]["round"]:
            found.append(position)
    return found


# Aim and cards


def test_a_game_has_seven_rounds():
    rounds = [deal["round"] for deal in deals(started(players=2), Wanderer(0))]
    assert rounds == [1, 2, 3, 4, 5, 6, 7]


def test_the_lowest_total_wins_even_if_another_player_went_out():
    scene = Scene("5C", "6C", "7C", scores=[100, 20, 50]).play("discard 5C")
    assert scene.scores == [100, 25, 55]
    assert scene.rewards() == [-0.5, 1, -0.5]


def test_the_winner_takes_the_pot():
    scene = Scene("5C", "6C 6D", "7C", paid=[4, 5, 6], reward="money").play("discard 5C")
    assert scene.paid == [4, 7, 7]
    assert scene.rewards() == [18 - 4, -7, -7]


@pytest.mark.parametrize(
    ("players", "decks"), [(2, 1), (3, 2), (4, 2), (5, 3), (6, 3), (7, 4), (8, 4)]
)
def test_one_deck_and_two_jokers_for_every_two_players(players, decks):
    deal = started(players=players).position()
    dealt = Counter(
        card for pile in [*deal["hands"], deal["stock"], deal["discards"]] for card in pile
    )
    assert dealt == Counter(full_pack(decks))
    assert (dealt["JK"], dealt["3H"]) == (2 * decks, decks)


# Deal


@pytest.mark.parametrize("players", range(2, 9))
def test_everyone_gets_eleven_cards_and_one_is_turned_up(players):
    deal = started(players=players).position()
    assert [len(hand) for hand in deal["hands"]] == [11] * players
    assert len(deal["discards"]) == 1


def test_the_deal_moves_one_seat_left_after_each_round():
    dealers = [deal["dealer"] for deal in deals(started(players=3), Wanderer(0))]
    assert dealers == [(dealers[0] + step) % 3 for step in range(7)]


@pytest.mark.parametrize("seed", range(4))
def test_the_player_left_of_the_dealer_has_the_first_turn(seed):
    deal = started(seed, players=3).position()
    assert deal["turn"] == deal["actor"] == (deal["dealer"] + 1) % 3


@pytest.mark.parametrize(("turn", "following"), [(0, 1), (1, 2), (2, 0)])
def test_play_goes_left(turn, following):
    assert Scene(*["5C 6C"] * 3, turn=turn).play("discard 5C").turn == following


# A turn


def test_the_discard_is_offered_to_the_turn_player_and_then_leftwards():
    scene = Scene("5C", "6C", "7C", phase="offer", turn=1)
    assert (scene.actor, scene.legal()) == (1, {"draw", "buy"})
    assert (scene.play("draw").actor, scene.legal()) == (2, {"pass", "buy"})
    assert (scene.play("pass").actor, scene.legal()) == (0, {"pass", "buy"})


def test_a_buyer_pays_a_penny_for_the_discard_and_two_cards_from_the_stock():
    scene = Scene("5C", "6C", phase="offer", discards="8D QS", stock="9C TC").play("buy")
    assert scene.hand(0) == cards("5C QS 9C TC")
    assert (scene.pennies, scene.paid, scene.discards) == ([9, 10], [1, 0], ["8D"])


def test_a_discard_is_never_free():
    scene = Scene("5C", "6C", phase="offer", discards="JK", stock="9C").play("draw", "pass")
    assert scene.discards == ["JK"]
    assert scene.legal() == {"discard 5C", "discard 9C"}


def test_the_turn_player_draws_one_card_once_the_offer_has_gone_round():
    scene = Scene("5C", "6C", phase="offer", stock="9C").play("draw")
    assert scene.hand(0) == ["5C"]
    assert scene.play("pass").hand(0) == cards("5C 9C")


def test_a_turn_player_who_bought_does_not_draw():
    scene = Scene("5C", "6C", phase="offer", stock="9C TC JC").play("buy")
    assert (scene.phase, scene.stock[-1]) == ("play", "JC")


def test_cards_are_laid_only_on_ones_own_turn():
    scene = Scene("3S 7C 7D 7H", "6C", sets=DOWN, phase="offer", turn=1).play("draw")
    assert (scene.actor, scene.legal()) == (0, {"pass", "buy"})


def test_nothing_is_laid_before_the_contract():
    scene = Scene("5C", "3S JK 7C 7D 7H", sets=DOWN, turn=1)
    assert scene.legal() == scene.legal("discard")


def test_a_player_who_is_down_may_lay_more_sets():
    scene = Scene("7C 7D 7H 9S", "6C", sets=DOWN).play("meld 7C 7D 7H")
    assert scene.sets[-1] == {"owner": 0, "cards": ["7C", "7D", "7H"]}


def test_any_number_of_cards_may_be_laid_off_on_anybodys_sets():
    theirs = [(1, "8C 8D 8H"), (1, "9C 9D JK")]
    scene = Scene("3S 8S 9H 9S KC", "6C", sets=DOWN + theirs)
    scene.play("lay off 3S", "lay off 8S", "lay off 9H", "lay off 9S")
    assert [len(laid) for laid in scene.table()] == [4, 3, 4, 5]
    assert scene.hand(0) == ["KC"]


def test_one_discard_ends_the_turn_and_is_the_next_offer():
    scene = Scene("5C 9S", "6C").play("discard 9S")
    assert (scene.turn, scene.phase, scene.discards[-1]) == (1, "offer", "9S")


# Sets


@pytest.mark.parametrize(
    "hand",
    [
        pytest.param("7C 7D", id="two cards"),
        pytest.param("7C 8C 9C", id="a run"),
        pytest.param("7H 7H 7C", id="identical cards"),
    ],
)
def test_what_is_not_a_set(hand):
    assert Scene(hand, "6C", sets=DOWN).legal("meld") == set()


def test_a_card_cannot_be_laid_off_beside_its_twin():
    assert Scene("3H 3S", "6C", sets=DOWN).legal("lay off") == {"lay off 3S"}


@pytest.mark.parametrize(
    ("number", "contract"),
    [
        (1, ["7C 7D 7H", "8C 8D 8H"]),
        (2, ["7C 7D 7H 7S"]),
        (3, ["7C 7D 7H 7S", "8C 8D 8H 8S"]),
        (4, ["7C 7D 7H 7S JK"]),
        (5, ["7C 7D 7H 7S JK", "8C 8D 8H 8S AC"]),
        (6, ["7C 7D 7H 7S JK 2C"]),
        (7, ["7C 7D 7H 7S JK AC 2C"]),
    ],
)
def test_each_rounds_contract_needs_all_of_its_cards(number, contract):
    needed = " ".join(contract).split()
    scene = Scene(" ".join([*needed, "KC"]), "6C", round=number)
    for laid in contract:
        scene.play("meld " + " ".join(card for card in laid.split() if card[0] in "78"))
    assert scene.table() == [cards(laid) for laid in contract]
    assert scene.legal() == {"discard KC"}
    assert Scene(" ".join([*needed[:-1], "KC"]), "6C", round=number).legal("meld") == set()


CONTRACTS = {
    1: [(0, "3C 3D 3H"), (0, "4C 4D 4H")],
    2: [(0, "3C 3D 3H 3S")],
    3: [(0, "3C 3D 3H 3S"), (0, "4C 4D 4H 4S")],
    4: [(0, "3C 3D 3H 3S JK")],
    5: [(0, "3C 3D 3H 3S JK"), (0, "4C 4D 4H 4S JK")],
    6: [(0, "3C 3D 3H 3S JK JK")],
    7: [(0, "3C 3D 3H 3S JK JK JK")],
}


@pytest.mark.parametrize("number", range(1, 8))
@pytest.mark.parametrize("card", ["JK", "AS", "2D", "KH"])
def test_jokers_are_always_wild_and_aces_and_twos_from_round_five(number, card):
    scene = Scene(f"7C 7D {card}", "6C", round=number, sets=CONTRACTS[number])
    is_wild = card == "JK" or (number >= 5 and card != "KH")
    assert ("meld 7C 7D" in scene.legal()) == is_wild


@pytest.mark.parametrize(("number", "limit"), list(enumerate([1, 1, 1, 2, 2, 2, 3], start=1)))
def test_each_rounds_limit_on_wilds_in_one_set(number, limit):
    sets = [*CONTRACTS[number], (0, "7C 7D 7H")]
    scene = Scene("JK " * 6 + "KC", "6C", round=number, sets=sets, decks=8)
    while scene.legal("lay off"):
        scene.play("lay off JK")
    assert {laid.count("JK") for laid in scene.table()} == {limit}


# End of a round


@pytest.mark.parametrize(
    ("hand", "last_move"), [("9S", "discard 9S"), ("3S", "lay off 3S"), ("7C 7D JK", "meld 7C 7D")]
)
def test_an_empty_hand_ends_the_round_with_or_without_a_discard(hand, last_move):
    scene = Scene(hand, "6C", sets=DOWN, rounds=(1, 2)).play(last_move)
    assert (scene.round, scene.scores, scene.sets) == (2, [0, 5], [])


def test_everyone_scores_their_hand_and_pays_a_penny_a_card():
    scene = Scene("9S", "3C KD AH JK", "4C 4D", scores=[1, 2, 3]).play("discard 9S")
    assert scene.scores == [1, 2 + 5 + 10 + 20 + 50, 3 + 10]
    assert scene.paid == [0, 4, 2]


@pytest.mark.parametrize("number", [1, 7])
@pytest.mark.parametrize(
    ("held", "points"),
    [("3C 4D 5H 6S 7C 8D 9H", 5), ("TC JD QH KS", 10), ("AC 2D", 20), ("JK", 50)],
)
def test_the_points_of_each_card(number, held, points):
    for card in held.split():
        assert Scene("9S", card, round=number).play("discard 9S").scores == [0, points]


# Names and numbers


def test_cards_have_their_fixed_numbers_and_several_spellings():
    assert [tp.card_id(name) for name in ("2C", "2D", "3H", "AS", "JK")] == [0, 1, 6, 51, 52]
    assert {tp.card_id(name) for name in ("TH", "th", "10h", "10♥", "T♥\ufe0f")} == {34}
    assert tp.card_name(tp.card_id("joker")) == "JK"


def test_actions_have_their_fixed_numbers_and_names():
    names = ["draw", "pass", "buy", "meld 2C", "meld 7C 7H", "lay off 2C", "discard JK"]
    assert list(map(tp.action_id, names)) == [0, 1, 2, 3, 3 + 15 * 5 + 4, 198, 303]
    assert [tp.action_id(tp.action_name(action)) for action in range(304)] == list(range(304))
