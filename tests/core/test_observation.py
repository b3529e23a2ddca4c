"""Every block of the observation and of `state()`, against an onlooker's own notes."""

import numpy as np
import pytest
from referee import CARDS, RANKS, ROUNDS, SUITS, Referee, without
from scenes import Scene, Wanderer, moves, started

import tenpennies_env as tp


class Onlooker(Referee):
    """A referee that also remembers what each player has seen."""

    def deal(self):
        self.known, self.discarded, self.recycled = (
            [[] for _ in range(self.players)] for _ in range(3)
        )
        super().deal()

    def shuffled(self, cards):
        self.recycled = [list(cards) for _ in range(self.players)]
        return super().shuffled(cards)

    def draw(self, seat):
        super().draw(seat)
        self.recycled[seat] = without(self.recycled[seat], self.hands[seat][-1:])

    def buy(self):
        self.known[self.actor].append(self.discards[-1])
        super().buy()

    def discard(self, card):
        self.discarded[self.turn].append(card)
        super().discard(card)

    def part_with(self, cards, way_out):
        self.known[self.turn] = without(self.known[self.turn], cards)
        return super().part_with(cards, way_out)


def counts(cards):
    return [cards.count(card) for card in CARDS]


def suit_masks(cards):
    naturals = [sum(2**i for i, s in enumerate(SUITS) if rank + s in cards) for rank in RANKS]
    return [*naturals, int("JK" in cards)]


def expected_blocks(game, options, observer):
    seats = [(observer + step) % game.players for step in range(game.players)]
    contract_sets, _, wild_limit = ROUNDS[game.round]
    sets = [laid["cards"] for laid in game.sets]  # a natural comes first in each
    owned = [[laid["cards"] for laid in game.sets if laid["owner"] == s] for s in range(8)]
    of_rank = {rank: [cards for cards in sets if cards[0][0] == rank] for rank in RANKS}
    second = CARDS.index(game.discards[-2]) if len(game.discards) > 1 else -4

    def wilds(some_sets):
        return sum(game.is_wild(card) for cards in some_sets for card in cards)

    def contract_ranks(seat):
        return [*(RANKS.index(cards[0][0]) for cards in owned[seat][:contract_sets]), 0, 0][:2]

    def each_seat(describe):
        rows = np.array([describe(seat) for seat in seats], int)
        return np.concatenate([rows, np.zeros((8 - len(rows), *rows.shape[1:]), int)])

    return {
        "hand": counts(game.hands[observer]),
        "top_discard": counts(game.discards[-1:]),
        "second_discard": [second // 4 + 1, second % 4],
        "discards": counts(game.discards),
        "recycled": counts(game.recycled[observer]),
        "laid": counts([card for cards in sets for card in cards]),
        "open_places": [sum(c not in cards for cards in of_rank[c[0]]) for c in CARDS[:-1]],
        "sets_of_rank": [len(of_rank[rank]) for rank in RANKS],
        "wilds_on_rank": [wilds(of_rank[rank]) for rank in RANKS],
        "wild_places": wild_limit * len(sets) - wilds(sets),
        "stock_size": len(game.stock),
        "reshuffles_used": game.reshuffles_used,
        "round": [number == game.round for number in range(1, 8)],
        "phase": [phase == game.phase for phase in ("offer", "play", "over")],
        "dealer": seats.index(game.dealer),
        "turn": seats.index(game.turn),
        "actor": seats.index(game.actor),
        "players": options.players,
        "decks": game.decks,
        "plays_round": [number in options.rounds for number in range(1, 8)],
        "unlimited_pennies": options.pennies is None,
        "penny_limit": options.pennies or 0,
        "reshuffle_limit": options.reshuffles,
        "buy_own_discard": options.buy_own_discard,
        "down": each_seat(lambda seat: len(owned[seat]) >= contract_sets),
        "contract_ranks": each_seat(contract_ranks),
        "sets_owned": each_seat(lambda seat: len(owned[seat])),
        "hand_size": each_seat(lambda seat: len(game.hands[seat])),
        "pennies": each_seat(lambda seat: game.pennies[seat] if game.pennies else 0),
        "paid": each_seat(lambda seat: game.paid[seat]),
        "scores": each_seat(lambda seat: game.scores[seat]),
        "discarded": each_seat(lambda seat: suit_masks(game.discarded[seat])),
        "known": each_seat(lambda seat: counts(game.known[seat])),
    }


def expected_state(game, options):
    stock = [CARDS.index(card) + 1 for card in reversed(game.stock)]
    return expected_blocks(game, options, 0) | {
        "hands": [counts(hand) for hand in game.hands] + [counts([])] * (8 - game.players),
        "stock": stock + [0] * (8 * 54 - len(stock)),
    }


def differing(vector, expected):
    found = tp.observation_blocks(vector)
    assert found.keys() == expected.keys()
    return [name for name in found if not np.array_equal(found[name], expected[name])]


def test_every_block_says_what_an_onlooker_has_seen():
    ever_filled = set()
    for options in [
        {"players": 2, "pennies": 300},
        {"players": 4, "decks": 1, "pennies": None, "rounds": (1, 5), "buy_own_discard": False},
        {"players": 8, "decks": 2, "rounds": (2, 3, 7), "reshuffles": 5},
    ]:
        env = started(**options)
        game, checked = Onlooker(env.position(), **options), tp.Options(**options)
        for count, action in enumerate(moves(env, Wanderer(0))):
            game.play(action, env.position())
            if count % 5 or game.phase == "over":
                continue
            seat = count // 5 % game.players
            obs = env.observe(f"player_{seat}")
            expected = expected_blocks(game, checked, seat)
            assert differing(obs["observation"], expected) == []
            assert obs["action_mask"].any() == (seat == game.actor)
            assert env.observation_space("player_0").contains(obs)
            ever_filled |= {name for name, values in expected.items() if np.any(values)}
            if count % 25 == 0:
                assert differing(env.state(), expected_state(game, checked)) == []
                assert env.state_space.contains(env.state())
    assert ever_filled == expected.keys()


def test_a_bought_card_is_public_and_the_two_drawn_with_it_are_not():
    scene = Scene("5C", "6C", phase="offer", discards="QS", stock="9C TC").play("buy")
    blocks = tp.observation_blocks(scene.env.observe("player_1")["observation"])
    assert blocks["known"][1].tolist() == counts(["QS"])
    assert blocks["hand"].tolist() == counts(["6C"])


def test_showing_either_copy_of_a_bought_card_makes_it_unknown():
    scene = Scene("QS", "6C", phase="offer", discards="QS").play("buy", "discard QS")
    assert "QS" in scene.hand(0)
    assert scene.known == [[], []]


@pytest.mark.parametrize("shape", [(), (3,), (2, 3)])
def test_blocks_keep_the_axes_of_a_batch(shape):
    vector = started().last()[0]["observation"]
    blocks = tp.observation_blocks(np.broadcast_to(vector, (*shape, len(vector))))
    assert blocks["known"].shape == (*shape, 8, 53)
    assert np.array_equal(blocks["stock_size"], np.full(shape, 108 - 45))
