"""A selection is laid as the player would expect, or its plan is shown first."""

import random
from collections import Counter

import pytest
from web_pages import staged

import tenpennies_env as tp
from tenpennies_env.web.selection import plan_json

DOWN_IN_5 = [(0, "3C 3D 3H 3S JK"), (0, "5C 5D 5H 5S JK")]


def planned(selected, kept, number, sets=(), melds=True):
    """The cards that each set gets, and the warnings as one text."""
    record = staged(f"{selected} {kept}", number, sets, decks=4)
    plan = plan_json(record.game(), record.view(0), selected.split(), melds)
    parts = [part for warning in plan["warnings"] for part in warning]
    words = [part if isinstance(part, str) else part["card"] for part in parts]
    return [" ".join(sorted(each["added"])) for each in plan["sets"]], " ".join(words)


def test_a_selection_that_goes_out_in_three_steps_goes_out_at_once():
    selected = "7C 7D 7H 7S KC KD KH KS JK AH QC QD 2C 4C 4D"
    others = [(1, "3C 3D 3H 2H 2S"), (1, "5C 5D 5H AC AD"), (1, "4H 4S AS")]
    sets, warning = planned(selected, "9S", 5, others)
    assert sets[0] == "4C 4D"
    assert "2C QC QD" in sets
    assert sorted(" ".join(sets).split()) == sorted(selected.split())
    assert "already on the table" in warning


@pytest.mark.parametrize(
    ("selected", "number", "sets", "expected"),
    [
        ("9C 9D 9H 9S 2C 2D", 5, DOWN_IN_5, ["2C 2D 9C 9D 9H 9S"]),
        ("7C 7D 7H 7S JK", 2, [(1, "3C 3D 3H 3S")], ["7C 7D 7H 7S JK"]),
        ("7C 7H 7S 9C 9D JK", 1, [], ["7C 7H 7S", "9C 9D JK"]),
        ("7C 7D 7H 7S 9C 9D 9H", 1, [], ["7C 7D 7H 7S", "9C 9D 9H"]),
    ],
)
def test_one_set_for_each_rank_is_laid_without_asking(selected, number, sets, expected):
    assert planned(selected, "KD", number, sets) == (expected, "")


@pytest.mark.parametrize(
    ("selected", "kept", "number", "sets", "expected", "reason"),
    [
        ("7C 7D 7H JK JK", "KD", 2, [(1, "3C 3D 3H 3S")], ["JK", "7C 7D 7H JK"], "already on"),
        ("7C 7H 7S", "9C 9D JK KD", 1, [], ["7C 7H 7S", "9C 9D JK"], "also lays 9C 9D JK"),
        ("7C 7D 7H 7S 2C 2D", "JK KD", 6, [], ["2C 7C 7D 7H 7S JK"], "also lays JK"),
        ("7C 7D 7H 7S 9D", "KD", 2, [], ["7C 7D 7H 7S"], "Stays in your hand: 9D (no set"),
        ("7C 7C 7D 7D 7H 7S", "KD", 1, [], ["7C 7D 7H", "7C 7D 7S"], "shared between"),
    ],
)
def test_anything_else_is_shown_first(selected, kept, number, sets, expected, reason):
    laid, warning = planned(selected, kept, number, sets)
    assert laid == expected
    assert reason in warning


def can_be_laid_whole(game, cards):
    """Tries every order of legal moves that takes only these cards, starting with a new set."""

    def search(game, left, verbs):
        key = str(sorted(map(str, game.position()["sets"])))
        if not left or key in tried:
            return not left and any(tp.action_name(a)[0] == "d" for a in game.legal_actions())
        tried.add(key)
        hand = Counter(game.position()["hands"][0])
        for action in game.legal_actions():
            if tp.action_name(action).startswith(verbs):
                after = game.copy()
                after.step(action)
                laid = hand - Counter(after.position()["hands"][0])
                if laid <= left and search(after, left - laid, ("meld", "lay")):
                    return True
        return False

    tried = set()
    return search(game, Counter(cards), "meld")


def check_a_random_selection(chance):
    number = chance.randint(1, 7)
    count, size = [(2, 3), (1, 4), (2, 4), (1, 5), (2, 5), (1, 6), (1, 7)][number - 1]
    wilds = ["JK"] if number < 5 else ["JK", "AH", "2C", "2D"]

    def new_set(rank):
        naturals = [rank + suit for suit in chance.sample("CDHS", min(4, size))]
        return naturals + ["JK" if number < 5 else "AS"] * (size - len(naturals))

    owners = [seat for seat in (0, 1) if chance.random() < 0.5] * count
    sets = [(seat, " ".join(new_set(chance.choice("789T")))) for seat in owners]
    cards = [rank + suit for rank in chance.sample("789", 2) for suit in "CDHSCD"]
    cards = chance.sample(cards, chance.randint(3, 8)) + chance.choices(
        wilds, k=chance.randint(0, 3)
    )
    kept = ["KD", *chance.choices(wilds, k=chance.randint(0, 1))]
    record = staged(" ".join(cards + kept), number, sets, decks=8)
    game, is_whole = record.game(), can_be_laid_whole(record.game(), cards)
    try:
        plan = plan_json(game, record.view(0), cards, True)
    except tp.IllegalActionError:
        assert not is_whole
        return "refused"
    for move in plan["moves"]:
        game.step(tp.action_id(move))
    after = game.position()
    laid = Counter(cards + kept) - Counter(after["hands"][0])
    assert laid == Counter(card for each in plan["sets"] for card in each["added"])
    assert (laid == Counter(cards)) == is_whole
    if plan["warnings"]:
        return "whole, and shown" if is_whole else "shown"
    new = [each["cards"] for each in after["sets"][len(sets) :]]
    assert Counter(card for each in new for card in each) == Counter(cards)
    assert len({card[0] for card in cards if card not in wilds}) == len(new)
    return "laid"


def test_what_can_be_laid_whole_is_and_nothing_else_is_laid_unseen():
    outcomes = {check_a_random_selection(random.Random(seed)) for seed in range(120)}
    assert outcomes == {"refused", "laid", "shown", "whole, and shown"}
