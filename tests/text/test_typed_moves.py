"""Moves in words, as people and language models write them."""

import contextlib

import numpy as np
import pytest
from scenes import Scene
from set_hands import view_of

import tenpennies_env as tp

VIEWS = {
    "down": view_of("7C 7H 7S TH AH 2H KD KD JK", 2, ["KC KH KS JK"]),
    "wild": view_of("7C 7H 7S KD KH KS JK 2H AC 5S", 6, ["8C 8D 8H 8S AD 2C"]),
    "offer": view_of("7C 7H 4S 5D", phase="offer"),
}
WAYS_TO_SAY = {
    ("down", "meld 7C 7H 7S"): [
        *("meld 7", "m 7s", "Meld sevens", "meld 7 7 7", "Meld 7♣, 7♥ and 7♠.", "meld 7c 7h 7s"),
        *("meld a set of sevens", "Lay down 7C 7H 7S", "meld [7C, 7H, 7S]", "meld three 7s"),
        "Meld three sevens (7C 7H 7S)",
    ],
    ("down", "meld 7C 7H"): [
        *("meld 7h, 7c, joker", "Meld 7C and 7H with a joker.", "meld 7 7 joker"),
        *("meld sevens with a joker", "meld a pair of sevens"),
    ],
    ("down", "discard TH"): [
        *("discard 10h", "d th", "x 10♥", "discard 10", "discard the ten of hearts", "discard 10♥️"),
        *('"Discard TH."', "`discard TH`", "**DISCARD TH**\n", "“Discard the 10 ♥”."),
        *("I'll discard my ten of hearts!", "Move: discard TH", "discard a ten"),
        *(
            "The ten is useless, and I won't buy.\n\n**Final answer:** discard TH",
            "```\ndiscard TH\n```",
        ),
        *("It is worth ten points. Discard TH.", "So the best move is **discard 10♥**."),
        *(
            '{"move": "discard TH"}',
            'Hm.\n```json\n{\n "why": "not {buy}",\n "action": "discard 10♥"\n}\n```',
        ),
        "Long thoughts. " * 500 + "\ndiscard TH",
    ],
    ("down", "discard AH"): [
        "discard a",
        "discard A♥",
        "discard the ace of hearts",
        "discard an ace",
    ],
    ("down", "lay off KD"): ["lay kd", "lay off KD", "lay-off king", "l k", "'Lay off the King.'"],
    ("wild", "meld 7S"): [
        "meld 7S",
        "MELD 7S",
        "meld 7♠",
        "Meld the seven of spades with two wilds",
    ],
    ("wild", "meld KD KH"): ["Meld two kings and a joker", "meld 2 kings"],
    ("wild", "meld KD"): ["meld a king with a joker and an ace", "meld KD JK AC"],
    ("offer", "buy"): ["yes", "I'd buy", "Buy.", "buy QS", "Buy the queen of spades.", "buy it"],
    ("offer", "draw"): ["pass", "d", "Draw a card from the stock.", "Should I buy? I'll pass."],
}


@pytest.mark.parametrize(
    ("where", "meant", "typed"),
    [(*key, typed) for key, ways in WAYS_TO_SAY.items() for typed in ways],
    ids=lambda value: value[:30],
)
def test_moves_as_they_are_written(where, meant, typed):
    assert tp.action_name(VIEWS[where].parse(typed)) == meant


@pytest.mark.parametrize(
    ("where", "typed", "message"),
    [
        ("down", "discard 7", "7C or 7H or 7S"),
        ("down", "discard", "name one card"),
        ("down", "discard 7c or 7h", "name one card"),
        ("down", "I discard a heart", "not a card"),
        ("down", "discard two hearts", "name one card"),
        ("down", "discard kings", "not a card"),
        ("down", "meld 9", "no 9 in your hand"),
        ("down", "meld k k k", "no 3 different suits of K"),
        ("down", "meld 7 k", "one set at a time"),
        ("down", "meld 3d 4d 5d", "there are no runs"),
        ("down", "meld jk jk", "needs a natural card"),
        ("down", "meld 7c 7c", "identical"),
        ("down", "meld 7S", "would need 2 wilds"),
        ("down", "meld 7C 7H 7S JK", "takes no wild"),
        ("down", "meld two sevens: 7C 7H 7S", "both 2 and 3"),
        ("down", "1. meld 7\n2. discard TH", "two moves, 'meld 7' and 'discard TH'"),
        ("down", "I meld the sevens at last. Discard TH.", "two moves"),
        ("down", "discard TH\nOr perhaps not.", "not a move"),
        ("down", '{"move": "meld 7", "move": "discard TH"}', "discard TH.*meld 7"),
        ("down", "-", "not a move"),
        ("wild", "meld 7s", "'meld 7C 7H 7S' or 'meld 7S'"),
        ("wild", "meld 7C 7H 2H", "takes JK, and not"),
        ("offer", "don't buy", "not a move"),
        ("offer", "I would never **buy**.", "not a move"),
        ("offer", "buy?", "card on offer is QS"),
        ("offer", "Is it best to pass? Yes.", "not a move"),
        ("offer", "- draw\n- buy", "two moves"),
        *(
            ("offer", typed, "the card on offer is QS")
            for typed in ("buy 7h", "buy or pass", "no, buy")
        ),
        ("offer", "Buy a card from the stock", "'buy' for it, or 'draw'"),
        *(
            ("offer", typed, "can only be bought")
            for typed in ("draw QS", "Draw the top discard", "draw it")
        ),
        ("offer", "buy " * 1000, "a few words"),
        ("offer", "buy " * 10**6, "a reply may have"),
    ],
    ids=lambda value: value[:20],
)
def test_unclear_moves_are_not_guessed(where, typed, message):
    with pytest.raises(tp.IllegalActionError, match=message):
        VIEWS[where].parse(typed)


@pytest.mark.parametrize("number", range(1, 8))
def test_every_listed_name_is_itself_and_in_lower_case_never_another_move(number):
    env, random, melds = (
        tp.env(players=3, rounds=[number], decks=4),
        np.random.default_rng(number),
        0,
    )
    env.reset(seed=number)
    while melds < 150:
        view = env.view()
        for move in view.moves:
            assert {view.parse(form.format(move)) for form in ("{}", "So.\n**{}**.")} == {
                tp.action_id(move)
            }
            melds += move.startswith("meld")
            with contextlib.suppress(tp.IllegalActionError):
                assert view.parse(move.lower()) == tp.action_id(move)
        env.reset() if view.over else env.step(tp.action_id(random.choice(view.moves)))


def test_an_ace_before_another_card_is_not_taken_for_an_article():
    view = Scene("AH 4S 9C", "6C").env.view()
    assert tp.action_name(view.parse("Discard a 4S")) == "discard 4S"
    assert tp.action_name(view.parse("Discard A")) == "discard AH"
    for two_cards in ("Discard A 4S", "discard a, 4"):
        with pytest.raises(tp.IllegalActionError, match="name one card"):
            view.parse(two_cards)


@pytest.mark.parametrize(
    "typed", ["discard k\u0131ng of diamonds", "DISCARD K\u0130NG OF DIAMONDS"]
)
def test_a_rank_with_a_turkish_i_is_refused_like_any_unknown_word(typed):
    with pytest.raises(tp.IllegalActionError):
        VIEWS["down"].parse(typed)
