"""A slow, literal referee, written from the rules and sharing no code with the engine.

Cards are names such as "3H" and hands are lists. The referee has no randomness of its own: it
takes each deal and reshuffle from the engine's next position, after checking that it is a fair one.
"""

import copy
import math
from collections import Counter
from itertools import combinations

RANKS = "23456789TJQKA"
SUITS = "CDHS"
JOKER = "JK"
CARDS = [rank + suit for rank in RANKS for suit in SUITS] + [JOKER]
WILD_ORDER = [JOKER, "AC", "AD", "AH", "AS", "2C", "2D", "2H", "2S"]

# round: (sets in the contract, cards in each, most wilds in one set)
ROUNDS = {
    1: (2, 3, 1),
    2: (1, 4, 1),
    3: (2, 4, 1),
    4: (1, 5, 2),
    5: (2, 5, 2),
    6: (1, 6, 2),
    7: (1, 7, 3),
}

DRAW, PASS, BUY, FIRST_MELD, FIRST_LAY_OFF, FIRST_DISCARD = 0, 1, 2, 3, 198, 251
MELDS = {
    FIRST_MELD + 15 * RANKS.index(rank) + sum(2 ** SUITS.index(suit) for suit in suits) - 1: [
        rank + suit for suit in suits
    ]
    for rank in RANKS
    for count in (1, 2, 3, 4)
    for suits in combinations(SUITS, count)
}


def points(card):
    if card == JOKER:
        return 50
    if card[0] in "A2":
        return 20
    return 10 if card[0] in "TJQK" else 5


def full_pack(decks):
    return [*CARDS, JOKER] * decks


def without(cards, removed):
    return list((Counter(cards) - Counter(removed)).elements())


def comparable(position):
    """The part of a position that the rules fix, with hands and sets in one order."""
    keys = ["round", "dealer", "phase", "stock", "discards"]
    keys += ["pennies", "paid", "scores", "reshuffles_used"]
    if position["phase"] != "over":
        keys += ["turn", "actor"]
    return {key: position[key] for key in keys} | {
        "hands": [sorted(hand) for hand in position["hands"]],
        "sets": [(laid["owner"], sorted(laid["cards"])) for laid in position["sets"]],
    }


class Blocked(Exception):
    """A card had to be drawn and there was none."""


class Referee:
    def __init__(
        self,
        first_position,
        players,
        rounds=(1, 2, 3, 4, 5, 6, 7),
        pennies=10,
        reshuffles=3,
        decks=None,
        buy_own_discard=True,
    ):
        self.players = players
        self.rounds_to_come = list(rounds)
        self.reshuffles = reshuffles
        self.decks = decks or math.ceil(players / 2)
        self.buy_own_discard = buy_own_discard
        self.pennies = None if pennies is None else [pennies] * players
        self.paid = [0] * players
        self.scores = [0] * players
        self.round_points = None  # set by a move that ends a round
        self.events = Counter()  # what has happened, so that a test can prove its reach
        self.shown = first_position
        self.dealer = first_position["dealer"]
        assert self.dealer in range(players)
        self.deal()

    def position(self):
        keys = "round dealer turn actor phase hands stock discards sets pennies paid scores"
        return {key: getattr(self, key) for key in [*keys.split(), "reshuffles_used"]}

    def left_of(self, seat):
        return (seat + 1) % self.players

    # Chance

    def deal(self):
        self.round = self.rounds_to_come.pop(0)
        self.turn = self.left_of(self.dealer)
        self.hands, self.stock, self.discards = (
            copy.deepcopy(self.shown[key]) for key in ("hands", "stock", "discards")
        )
        if self.shown["phase"] == "play":  # nobody could buy, so the first card is drawn already
            self.stock.append(self.hands[self.turn].pop())
        assert [len(hand) for hand in self.hands] == [11] * self.players
        assert len(self.discards) == 1
        dealt = [card for pile in [*self.hands, self.stock, self.discards] for card in pile]
        assert Counter(dealt) == Counter(full_pack(self.decks))
        self.sets = []
        self.reshuffles_used = 0
        self.begin_turn(discarder=None)

    def shuffled(self, cards):
        """These cards in an order that leads to the position shown, if there is one."""
        if self.shown["round"] != self.round:
            return cards  # the round blocked, so one player drew them all
        left = self.shown["stock"]
        assert Counter(left) <= Counter(cards), "the new stock holds cards from elsewhere"
        drawn = without(cards, left)
        gained = without(self.shown["hands"][self.turn], self.hands[self.turn])
        drawn_first = without(drawn, gained)  # by a buyer out of turn
        return left + without(drawn, drawn_first) + drawn_first

    def draw(self, seat):
        if not self.stock:
            if self.reshuffles_used == self.reshuffles:
                self.events["blocked: no reshuffle left"] += 1
                raise Blocked
            if not self.discards[:-1]:
                self.events["blocked: nothing to reshuffle"] += 1
                raise Blocked
            self.stock, self.discards = self.shuffled(self.discards[:-1]), self.discards[-1:]
            self.reshuffles_used += 1
            self.events["reshuffle"] += 1
        self.hands[seat].append(self.stock.pop())

    # Sets

    def is_wild(self, card):
        return card == JOKER or (self.round >= 5 and card[0] in "A2")

    def is_set(self, cards):
        naturals = [card for card in cards if not self.is_wild(card)]
        return (
            len(cards) >= 3
            and len({card[0] for card in naturals}) == 1
            and len(set(naturals)) == len(naturals)
            and len(cards) - len(naturals) <= ROUNDS[self.round][2]
        )

    def sets_owed(self):
        laid = sum(laid["owner"] == self.turn for laid in self.sets)
        return max(0, ROUNDS[self.round][0] - laid)

    def new_set(self, hand, naturals):
        """The set that these naturals make with wilds from this hand, or None."""
        if not all(card in hand and not self.is_wild(card) for card in naturals):
            return None
        size = ROUNDS[self.round][1] if self.sets_owed() else 3
        wilds = sorted(filter(self.is_wild, hand), key=WILD_ORDER.index)
        cards = naturals + wilds[: max(0, size - len(naturals))]
        return cards if len(cards) == size and self.is_set(cards) else None

    def melds(self, hand):
        for action, naturals in MELDS.items():
            if naturals[0] in hand and (cards := self.new_set(hand, naturals)):
                yield action, cards

    def oldest_set_taking(self, card):
        return next((laid for laid in self.sets if self.is_set([*laid["cards"], card])), None)

    # What may be done

    def legal_actions(self):
        if self.phase == "over":
            return set()
        if self.phase == "offer":
            return {DRAW if self.actor == self.turn else PASS, BUY}
        hand, owed = self.hands[self.turn], self.sets_owed()
        legal = {
            action
            for action, cards in self.melds(hand)
            if owed < 2 or any(self.melds(without(hand, cards)))
        }
        if 0 < owed < ROUNDS[self.round][0]:
            return legal  # a contract goes down whole
        for card in set(hand):
            legal.add(FIRST_DISCARD + CARDS.index(card))
            if owed == 0 and self.oldest_set_taking(card):
                legal.add(FIRST_LAY_OFF + CARDS.index(card))
        return legal

    # A turn

    def play(self, action, shown):
        """Make a legal move. `shown` is the engine's next position, used for shuffles alone."""
        self.shown, self.round_points = shown, None
        try:
            if action in (DRAW, PASS):
                self.ask_next()
            elif action == BUY:
                self.buy()
            elif action < FIRST_LAY_OFF:
                self.meld(MELDS[action])
            elif action < FIRST_DISCARD:
                self.lay_off(CARDS[action - FIRST_LAY_OFF])
            else:
                self.discard(CARDS[action - FIRST_DISCARD])
        except Blocked:
            self.end_round()

    def begin_turn(self, discarder):
        round_the_table = [(self.turn + step) % self.players for step in range(self.players)]
        self.to_ask = [
            seat
            for seat in round_the_table
            if (self.pennies is None or self.pennies[seat] > 0)
            and (self.buy_own_discard or seat != discarder)
        ]
        self.discarder = discarder
        self.ask_next()

    def ask_next(self):
        if self.to_ask:
            self.phase, self.actor = "offer", self.to_ask.pop(0)
        else:
            self.draw(self.turn)
            self.phase, self.actor = "play", self.turn

    def buy(self):
        buyer = self.actor
        self.events["buy in turn" if buyer == self.turn else "buy out of turn"] += 1
        self.events["buy of own discard"] += buyer == self.discarder
        self.paid[buyer] += 1
        if self.pennies is not None:
            self.pennies[buyer] -= 1
            self.events["last penny spent"] += self.pennies[buyer] == 0
        self.hands[buyer].append(self.discards.pop())
        reshuffles_before = self.reshuffles_used
        try:
            self.draw(buyer)
            self.draw(buyer)
        except Blocked:
            self.events["blocked in a buy"] += 1
            raise
        self.events["reshuffle in a buy"] += self.reshuffles_used > reshuffles_before
        if buyer != self.turn:
            self.draw(self.turn)
        self.phase, self.actor = "play", self.turn

    def meld(self, naturals):
        cards = self.new_set(self.hands[self.turn], naturals)
        self.events[f"contract of round {self.round}" if self.sets_owed() else "later set"] += 1
        self.events["meld with a wild"] += len(cards) > len(naturals)
        if self.sets_owed() and self.sets and self.sets[-1]["owner"] == self.turn:
            self.events["contract of one rank"] += self.sets[-1]["cards"][0][0] == cards[0][0]
        self.sets.append({"owner": self.turn, "cards": cards})
        self.part_with(cards, "out by a meld")

    def lay_off(self, card):
        laid = self.oldest_set_taking(card)
        self.events["wild lay-off" if self.is_wild(card) else "natural lay-off"] += 1
        self.events["lay-off on another's set"] += laid["owner"] != self.turn
        laid["cards"].append(card)
        self.part_with([card], "out by a lay-off")

    def discard(self, card):
        self.discards.append(card)
        if not self.part_with([card], "out by a discard"):
            discarder, self.turn = self.turn, self.left_of(self.turn)
            self.begin_turn(discarder)

    def part_with(self, cards, way_out):
        """Take cards from the turn player's hand, and say whether that ended the round."""
        for card in cards:
            self.hands[self.turn].remove(card)
        if self.hands[self.turn]:
            return False
        self.events[way_out] += 1
        self.end_round()
        return True

    # Scoring

    def end_round(self):
        self.round_points = [sum(map(points, hand)) for hand in self.hands]
        for seat, hand in enumerate(self.hands):
            self.scores[seat] += self.round_points[seat]
            self.paid[seat] += len(hand)
        if self.rounds_to_come:
            self.dealer = self.left_of(self.dealer)
            self.deal()
        else:
            self.phase = "over"
            self.events["tied game"] += self.scores.count(min(self.scores)) > 1

    def rewards(self, kind):
        """What the last move paid to each seat."""
        players = self.players
        if kind == "score" and self.round_points:
            total = sum(self.round_points)
            return [((total - own) / (players - 1) - own) / 100 for own in self.round_points]
        if self.phase != "over":
            return [0] * players
        best = min(self.scores)
        shares = [(score == best) / self.scores.count(best) for score in self.scores]
        if kind == "win":
            return [(share * players - 1) / (players - 1) for share in shares]
        return [share * sum(self.paid) - own for share, own in zip(shares, self.paid, strict=True)]
