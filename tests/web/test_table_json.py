"""What the page is told agrees with the engine."""

import dataclasses

import pytest
from played_games import played
from web_pages import staged

import tenpennies_env as tp
from tenpennies_env.agents.search.advice import adviser
from tenpennies_env.render.scene import views_by_move
from tenpennies_env.web.decision_json import HELPS, MATCHES, UNRELATED, decision_json
from tenpennies_env.web.table_json import nearest_sets, table_json


@pytest.mark.parametrize("options", [tp.Options(2, decks=3), tp.Options(3, decks=2)])
def test_progress_and_open_places_agree_with_the_legal_moves(options):
    record, checked = played(options), set()
    for _, view, told, _ in views_by_move(record, None):
        if view.phase != "play":
            continue
        table = table_json(view, record.names, told)
        seat = table["seats"][view.actor]
        if seat["progress"]:
            is_ready = not any(outline["missing"] for outline in seat["progress"])
            assert is_ready == any(move.startswith("meld") for move in view.moves)
            checked.add(is_ready)
        else:
            sets = [laid for each in table["seats"] for laid in each["sets"]]
            fitting = {card for laid in sets for card in laid["takes"]}
            fitting |= set(table["wilds"] * any(laid["takesWilds"] for laid in sets))
            lay_offs = {move[-2:] for move in view.moves if move.startswith("lay off")}
            assert lay_offs == fitting & set(view.hand)
            checked.add("down")
    assert checked == {True, False, "down"}


def test_two_sets_may_share_a_rank():
    hand = tuple(map(tp.card_id, ["7C", "7C", "7D", "7H", "7H", "7S", "JK", "JK"]))
    assert [len(cards) for cards in nearest_sets(hand, 3, 2)] == [4, 4]


def test_offers_are_graded_by_the_hand_and_by_what_the_adviser_would_buy():
    grades = set()
    for _, view, _, _ in views_by_move(played(tp.Options(2, rounds=[1, 2, 3])), 0):
        if "buy" in view.moves and not view.sets:
            card, last = view.discards[-1], [e for e in view.events if e.kind != "pass"][-1]
            suits = len({held for held in view.hand if held[0] == card[0] and held != "JK"})
            expected = HELPS if card == "JK" else min(suits, HELPS)
            if (last.kind, last.seat) == ("discard", 0):
                expected = UNRELATED
            if adviser().probabilities(view.obs)[tp.action_id("buy")] >= 0.2:
                expected = HELPS
            grade = decision_json(view)["interest"]
            # A card that completes the contract helps in any case.
            assert grade == expected or (grade == HELPS and card in view.hand)
            grades.add(grade)
    assert grades == {UNRELATED, MATCHES, HELPS}


@pytest.mark.parametrize(
    ("hand", "stock", "expected"),
    [("7C 7H 7S 7C 7H", 40, HELPS), ("4C 5D 6H", 40, UNRELATED), ("4C 5D 6H", 3, HELPS)],
)
def test_a_card_that_completes_the_contract_or_may_end_the_round_always_matters(
    hand, stock, expected, monkeypatch
):
    monkeypatch.setattr("tenpennies_env.web.decision_json._LIKELY_TO_BUY", 2)
    record = staged(hand, phase="offer", turn=1, top="7S", reshuffles_used=3)
    cards, pile = record.position["stock"], record.position["discards"]
    position = record.position | {"stock": cards[:stock], "discards": cards[stock:] + pile}
    assert (
        decision_json(dataclasses.replace(record, position=position).view(0))["interest"]
        == expected
    )


def test_a_melds_button_shows_the_cards_that_it_lays():
    record, with_wilds = played(tp.Options(2, decks=3)), 0
    for moves, view, _, _ in views_by_move(record, None):
        for offered in (decision_json(view) or {"lays": []})["lays"]:
            if offered["move"].startswith("meld") and len(view.hand) > 7:
                game = record.game(moves)
                game.step(tp.action_id(offered["move"]))
                shown = [part["card"] for part in offered["phrase"][1:]]
                assert sorted(shown) == sorted(game.position()["sets"][-1]["cards"])
                with_wilds += "JK" in shown
    assert with_wilds
