"""Moves in words, as people and language models write them."""

import pytest

import tenpennies_env as tp
from tenpennies_env.records.typed_moves import read_move

HAND = [tp.card_id(name) for name in ["7C", "7H", "7S", "TH", "KD", "KD", "JK"]]
LEGAL = [tp.action_id(name) for name in ["meld 7C 7H", "meld 7C 7H 7S", "meld 7H 7S"]]
WAYS_TO_SAY = {
    "meld 7C 7H 7S": [
        *("meld 7", "m 7s", "Meld sevens", "meld 7 7 7", "Meld 7♣, 7♥ and 7♠."),
        *("meld a set of sevens", "Lay down 7C 7H 7S", "meld [7C, 7H, 7S]", "meld three 7s"),
    ],
    "meld 7C 7H": ["meld 7h, 7c, joker", "Meld 7C and 7H with a joker.", "meld 7 7 joker"],
    "meld KD": ["meld k"],
    "discard TH": [
        *("discard 10h", "d th", "x 10♥", "discard 10", "discard the ten of hearts"),
        *(
            '"Discard TH."',
            "`discard TH`",
            "**DISCARD TH**\n",
            "\u201cDiscard the 10 \u2665\u201d.",
        ),
        *("I'll discard my ten of hearts!", "Move: discard TH", "discard a ten"),
    ],
    "lay off KD": ["lay kd", "lay off KD", "lay-off king", "l k", "'Lay off the King.'"],
    "lay off JK": ["lay off a joker"],
    "buy": ["yes", "I'd buy"],
}


@pytest.mark.parametrize(
    ("typed", "meant"), [(typed, meant) for meant, ways in WAYS_TO_SAY.items() for typed in ways]
)
def test_moves_as_they_are_written(typed, meant):
    assert tp.action_name(read_move(typed, HAND, 1, LEGAL, None)) == meant


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("discard 7", "7C or 7H or 7S"),
        ("discard", "name one card"),
        ("discard 7c or 7h", "name one card"),
        ("meld 9", "no 9 in your hand"),
        ("meld k k k", "no 3 different suits of K"),
        ("meld 7 k", "one set at a time"),
        ("meld 3d 4d 5d", "there are no runs"),
        ("meld jk jk", "needs a natural card"),
        ("meld 7c 7c", "identical"),
        ("-", "not a move"),
        ("don't buy", "not a move"),
        ("buy " * 10**6, "a few words"),
    ],
    ids=lambda value: value[:20],
)
def test_unclear_moves_are_not_guessed(typed, message):
    with pytest.raises(ValueError, match=message):
        read_move(typed, HAND, 1, LEGAL, None)


def test_an_answer_to_an_offer_may_name_its_card_and_no_other():
    view = tp.Record(tp.Options(players=2), 7).view(1)
    assert view.discards[-1] == "QS"
    for typed in ("Buy.", "buy QS", "Buy the queen of spades.", "buy it"):
        assert view.parse(typed) == tp.action_id("buy")
    for typed in ("pass", "d", "Draw a card from the stock."):
        assert view.parse(typed) == tp.action_id("draw")
    for typed in ("buy 7h", "buy or pass", "no, buy"):
        with pytest.raises(tp.IllegalActionError, match="the card on offer is QS"):
            view.parse(typed)
    for typed in ("draw QS", "Draw the top discard"):
        with pytest.raises(tp.IllegalActionError, match="can only be bought"):
            view.parse(typed)
