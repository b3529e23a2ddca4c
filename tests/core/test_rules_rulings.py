"""An example for each ruling, and for each choice that the action space makes."""

import pytest
from scenes import Scene, cards, started

DOWN = [(0, "3C 3D 3H"), (0, "4C 4D 4H")]  # player 0 has laid round 1's contract


def asked(scene):
    """The seats that get the offer when everyone declines."""
    seats = []
    while scene.phase == "offer":
        seats.append(scene.actor)
        scene.play("draw" if scene.actor == scene.turn else "pass")
    return seats


# 1. Pennies


def test_everyone_starts_with_ten_pennies():
    assert started(players=3).position()["pennies"] == [10, 10, 10]


def test_pennies_are_not_renewed_between_rounds():
    scene = Scene("5C", "6C", pennies_left=[3, 1], rounds=(1, 2)).play("discard 5C")
    assert (scene.round, scene.pennies) == (2, [3, 1])


def test_payments_at_a_rounds_end_come_from_another_purse():
    scene = Scene("5C", "6C 7C 8C", "9C 9D", pennies_left=[1, 0, 5]).play("discard 5C")
    assert (scene.pennies, scene.paid) == ([1, 0, 5], [0, 3, 2])


def test_without_a_limit_a_buy_is_still_paid_for():
    scene = Scene("5C", "6C", phase="offer", pennies=None, paid=[500, 0]).play("buy")
    assert (scene.pennies, scene.paid) == (None, [501, 0])


# 2. The offer


def test_each_seat_is_asked_once_and_the_discarder_last():
    assert asked(Scene(*["5C 6C"] * 4, turn=1).play("discard 5C")) == [2, 3, 0, 1]


def test_a_player_may_buy_back_their_own_discard():
    scene = Scene("5C 9S", "6C", stock="TC JC").play("discard 9S", "draw", "buy")
    assert scene.hand(0) == cards("5C 9S TC JC")


def test_players_with_no_pennies_are_not_asked():
    scene = Scene(*["5C 6C"] * 4, pennies_left=[1, 0, 0, 1]).play("discard 5C")
    assert asked(scene) == [3, 0]


def test_a_turn_player_with_no_pennies_draws_without_an_action():
    scene = Scene("5C 9S", "6C", stock="TC", pennies=0).play("discard 9S")
    assert (scene.phase, scene.actor, scene.hand(1)) == ("play", 1, cards("6C TC"))


def test_the_first_buy_ends_the_offer():
    scene = Scene("5C", "6C", "7C", phase="offer", discards="JK QS").play("draw", "buy")
    assert (scene.phase, scene.actor, scene.legal("buy")) == ("play", 0, set())


def test_an_option_skips_the_discarder():
    scene = Scene(*["5C 6C"] * 3, buy_own_discard=False).play("discard 5C")
    assert asked(scene) == [1, 2]


def test_the_first_upcard_reaches_the_dealer_even_then():
    scene = Scene("5C", "6C", "7C", buy_own_discard=False)
    scene.env.reset(seed=0)
    assert asked(scene) == [(scene.dealer + step) % 3 for step in (1, 2, 3)]


# 3. Buying out of turn


def test_a_buyer_out_of_turn_takes_three_cards_and_then_the_turn_player_draws():
    scene = Scene("5C", "6C", phase="offer", stock="9C TC JC").play("draw", "buy")
    assert (scene.hand(1), scene.hand(0)) == (cards("6C QS 9C TC"), cards("5C JC"))
    assert (scene.actor, scene.legal()) == (0, {"discard 5C", "discard JC"})


# 4. Identical wilds


def test_a_set_may_hold_identical_wilds():
    scene = Scene("7C 7D 7H 7S AH AH AH KC", "6C", round=7).play("meld 7C 7D 7H 7S")
    assert scene.table() == [cards("7C 7D 7H 7S AH AH AH")]


def test_one_natural_is_enough_where_two_wilds_are_allowed():
    scene = Scene("7C JK JK KC", "6C", round=4, sets=[(0, "3C 3D 3H JK JK")])
    assert scene.play("meld 7C").table()[-1] == cards("7C JK JK")


def test_a_fifth_natural_never_joins_a_set():
    assert Scene("7C 7D 7H 7S 7S", "6C", round=4).legal("meld") == set()


# 5. Aces and twos


def test_aces_and_twos_form_sets_while_they_are_natural():
    assert Scene("AC AD AH 2C 2D 2H", "6C").legal("meld") == {"meld AC AD AH", "meld 2C 2D 2H"}


def test_wild_aces_and_twos_form_no_set_of_their_own():
    scene = Scene("AC AD AH 2C 2D 2H JK", "6C", round=7, sets=[(0, "3C 3D 3H 3S JK JK JK")])
    assert scene.legal("meld") == set()


# 6. Wilds on the table


def test_the_wild_limit_binds_lay_offs():
    scene = Scene("JK KC", "6C", sets=[(0, "3C 3D JK"), (0, "4C 4D JK")])
    assert scene.legal("lay off") == set()


def test_a_natural_does_not_win_back_a_wild():
    scene = Scene("3H KC", "6C", sets=[(0, "3C 3D JK"), (0, "4C 4D 4H")]).play("lay off 3H")
    assert (scene.table()[0], scene.hand(0)) == (cards("3C 3D 3H JK"), ["KC"])


# 7. Laying the contract


def test_laying_is_never_compulsory():
    assert "discard 7C" in Scene("7C 7D 7H 8C 8D 8H", "6C").legal()
    assert "discard 3S" in Scene("3S KC", "6C", sets=DOWN).legal()


def test_half_a_contract_cannot_be_laid():
    assert Scene("7C 7D 7H 8C 8D", "6C").legal("meld") == set()


def test_after_a_contracts_first_set_only_the_second_may_follow():
    scene = Scene("7C 7D 7H 7S 8C 8D 8H KC", "6C").play("meld 7C 7D 7H")
    assert scene.legal() == {"meld 8C 8D 8H"}


def test_the_first_set_may_not_use_a_wild_that_the_second_needs():
    assert Scene("7C 7D 7H 8C 8D JK", "6C").legal("meld") == {"meld 7C 7D 7H", "meld 8C 8D"}


def test_a_contracts_two_sets_may_be_of_one_rank():
    scene = Scene("7C 7C 7D 7D 7H 7S KC", "6C")
    assert scene.legal("meld") == {"meld 7C 7D 7H", "meld 7C 7D 7S"}
    assert scene.play("meld 7C 7D 7H", "meld 7C 7D 7S").hand(0) == ["KC"]


def test_laying_goes_on_in_the_contracts_turn_and_later_sets_need_three_cards():
    scene = Scene("7C 7D 7H 7S 8C 8D 8H 8S KC", "6C", round=2)
    scene.play("meld 7C 7D 7H 7S", "meld 8C 8D 8H", "lay off 8S")
    assert scene.legal() == {"discard KC"}


# 8. An empty stock


def run_dry(stock, discards, **more):
    """Player 0 is being offered the discard, and player 2 holds all the other cards."""
    return Scene(
        "5C", "6C", "7C", phase="offer", stock=stock, discards=discards, short_stock=True, **more
    )


def test_the_discards_less_the_top_card_become_the_new_stock():
    scene = run_dry("", "8C 9C TC QS").play("draw", "pass", "pass")
    assert (scene.discards, scene.reshuffles_used) == (["QS"], 1)
    assert sorted(scene.stock + scene.hand(0)) == cards("5C 8C 9C TC")


def test_an_empty_stock_stays_empty_until_a_card_must_be_drawn():
    scene = run_dry("8C", "9C TC QS").play("draw", "pass", "pass", "discard 5C")
    assert (scene.stock, scene.reshuffles_used, scene.phase) == ([], 0, "offer")


@pytest.mark.parametrize(
    ("used", "options", "phase"),
    [
        (2, {}, "play"),
        (3, {}, "over"),
        (0, {"reshuffles": 0}, "over"),
        (3, {"reshuffles": 4}, "play"),
    ],
)
def test_a_round_has_three_reshuffles_and_then_blocks(used, options, phase):
    scene = run_dry("", "8C 9C QS", reshuffles_used=used, **options)
    assert scene.play("draw", "pass", "pass").phase == phase


def test_a_reshuffle_that_would_give_no_card_blocks_and_is_not_counted():
    scene = run_dry("", "QS").play("draw", "pass", "pass")
    assert (scene.phase, scene.reshuffles_used) == ("over", 0)


def test_a_blocked_round_scores_every_hand_and_is_no_truncation():
    scene = run_dry("", "QS", decks=1).play("draw", "pass", "pass")
    assert (scene.scores, scene.paid) == ([5, 5, 560 - 5 - 5 - 10], [1, 1, 51])
    assert all(scene.env.terminations.values())
    assert not any(scene.env.truncations.values())


def test_each_round_has_its_own_reshuffles():
    scene = run_dry("", "8C QS", reshuffles_used=3, rounds=(1, 2)).play("draw", "pass", "pass")
    assert (scene.round, scene.reshuffles_used) == (2, 0)


def test_a_reshuffle_in_a_buy_leaves_the_piles_new_top_card():
    scene = run_dry("8C", "9C TC QS").play("buy")
    assert (scene.hand(0), scene.discards) == (cards("5C QS 8C 9C"), ["TC"])


def test_a_block_in_a_buy_keeps_the_penny_and_scores_the_cards_taken():
    scene = run_dry("JK", "TC QS").play("buy")
    assert (scene.phase, scene.hand(0)) == ("over", cards("5C QS JK"))
    assert (scene.pennies[0], scene.paid[0], scene.scores[0]) == (9, 1 + 3, 5 + 10 + 50)


def test_a_buy_out_of_turn_can_leave_the_turn_player_blocked():
    scene = run_dry("8C 9C", "QS").play("draw", "buy")
    assert (scene.phase, scene.scores[:2]) == ("over", [5, 25])


# 9. Ties (for the cut, see test_rules_chance.py)


@pytest.mark.parametrize(
    ("players", "winners"), [(n, k) for n in range(2, 9) for k in sorted({1, 2, n - 1, n})]
)
def test_tied_lowest_scores_share_the_win_and_the_pot(players, winners):
    hands = ["5C"] + [f"{rank}D" for rank in "3456789"[: players - 1]]
    losers = players - winners
    # The last seats win. Player 0 goes out, and the others add five points and a penny.
    totals = [50] * losers + [10] * winners
    setting = {
        "scores": [totals[0]] + [total - 5 for total in totals[1:]],
        "paid": [3] + [2] * (players - 1),
    }
    win = Scene(*hands, **setting).play("discard 5C").rewards()
    money = Scene(*hands, **setting, reward="money").play("discard 5C").rewards()
    each_wins = (players / winners - 1) / (players - 1)
    assert win == pytest.approx([-1 / (players - 1)] * losers + [each_wins] * winners)
    assert money == pytest.approx([-3] * losers + [3 * players / winners - 3] * winners)


# The action space


def test_wilds_fill_a_set_costliest_first():
    scene = Scene("7C 7D 7H 7S 2C AS AD JK", "6C", round=7).play("meld 7C 7D 7H 7S")
    assert (scene.table(), scene.hand(0)) == ([cards("7C 7D 7H 7S JK AD AS")], ["2C"])


def test_a_larger_set_is_a_meld_and_then_lay_offs():
    scene = Scene("7C 7D 7H 7S KC", "6C", sets=DOWN)
    assert "meld 7C 7D 7H 7S" not in scene.legal()
    assert scene.play("meld 7C 7D 7H", "lay off 7S").table()[-1] == cards("7C 7D 7H 7S")


def test_a_lay_off_goes_on_the_oldest_set_that_can_take_it():
    sets = [(1, "3C 3D 3S"), (1, "3C 3D JK"), (0, "3C 3D 3H"), (0, "4C 4D 4H")]
    scene = Scene("3S JK KC", "6C", sets=sets).play("lay off 3S", "lay off JK")
    assert scene.table()[:3] == [cards("3C 3D 3S JK"), cards("3C 3D 3S JK"), cards("3C 3D 3H")]


def test_a_decision_with_one_legal_action_is_still_asked():
    scene = Scene("3S KC", "6C", sets=DOWN).play("lay off 3S")
    assert (scene.actor, scene.legal()) == (0, {"discard KC"})
