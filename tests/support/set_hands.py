"""A view with chosen cards, for tests of moves in words."""

import tenpennies_env as tp


def view_of(hand, round_number=1, sets=(), phase="play"):
    """Seat 0's turn, with QS on top of the discards."""
    options = tp.Options(2, decks=2, rounds=[round_number])
    position = tp.Game(options, 0).position()
    rest = [*position["hands"][0], *position["hands"][1], *position["stock"], *position["discards"]]
    for card in " ".join([hand, "QS", *sets]).split():
        rest.remove(card)
    position |= {"hands": [hand.split(), rest[:11]], "stock": rest[11:], "discards": ["QS"]}
    position |= {"phase": phase, "turn": 0, "actor": 0, "dealer": 1}
    position["sets"] = [{"owner": 0, "cards": cards.split()} for cards in sets]
    return tp.Record(options, 0, position=position).view(0)
