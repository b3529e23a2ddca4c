"""A game with its history: what each move did, and how each round ended."""

from collections import Counter
from typing import NamedTuple

from tenpennies_env.core.game import Game
from tenpennies_env.core.rules.actions import BUY, DISCARD, LAY_OFF, MELD
from tenpennies_env.core.rules.cards import card_id
from tenpennies_env.core.rules.position import Position

PASSED = "passed"


class Event(NamedTuple):
    """Something that happened. Everyone saw `cards`; only the seat itself saw `drawn`."""

    seat: int | None
    verb: str
    cards: tuple[int, ...] = ()
    drawn: tuple[int, ...] = ()


class Chronicle:
    """Steps a game, and keeps what the engine forgets.

    Attributes:
        position: The game as it stands.
        closing: If the last move ended a round, the table as it was scored, before the next deal.
        sheet: Each seat's points in each round that ended here.
        offender: The seat that forfeited the game, if one did.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self.position = game.position()
        self.closing: Position | None = None
        self.events: list[Event] = []
        self.sheet: dict[int, tuple[int, ...]] = {}
        self.offender: int | None = None

    def step(self, action: int) -> list[float] | None:
        """Like `Game.step`."""
        before, twin = self.position, self.game.copy()
        rewards = self.game.step(action)
        self.position = self.game.position()
        self.closing = None if rewards is None else _played_as_last_round(twin, action)
        self.events += _events(before, int(action), self.closing or self.position)
        if self.closing:
            scores = zip(before["scores"], self.closing["scores"], strict=True)
            self.sheet[before["round"]] = tuple(new - old for old, new in scores)
            self.events.append(_ending(self.closing))
        return rewards

    def forfeit(self) -> None:
        """Like `Game.forfeit`."""
        self.offender = self.game.actor
        self.game.forfeit()
        self.position, self.closing = self.game.position(), None
        self.events.append(Event(self.offender, "forfeited by an illegal move"))


def _played_as_last_round(game: Game, action: int) -> Position:
    """The engine deals again at once, except after the last round."""
    game.end_with_this_round()
    game.step(action)
    return game.position()


def _extra(cards: list[str], others: list[str]) -> tuple[int, ...]:
    return tuple(map(card_id, (Counter(cards) - Counter(others)).elements()))


def _events(before: Position, action: int, after: Position) -> list[Event]:
    actor, hands = before["actor"], before["hands"]
    gained = {seat: _extra(after["hands"][seat], hand) for seat, hand in enumerate(hands)}
    if action < BUY:
        events = [Event(actor, PASSED)]
    elif action == BUY:
        bought = before["discards"][-1]
        del gained[actor]
        drawn = _extra(after["hands"][actor], [*hands[actor], bought])
        events = [Event(actor, "bought", (card_id(bought),), drawn)]
    else:
        verb = "melded" if MELD <= action < LAY_OFF else "laid off"
        shown = _extra(hands[actor], after["hands"][actor])
        events = [Event(actor, verb if action < DISCARD else "discarded", shown)]
    if after["reshuffles_used"] > before["reshuffles_used"]:
        events.append(Event(None, "the discards became a new stock"))
    return events + [Event(seat, "", drawn=cards) for seat, cards in gained.items() if cards]


def _ending(closing: Position) -> Event:
    if closing["hands"][closing["turn"]]:
        return Event(None, f"the stock ran out: round {closing['round']} is blocked")
    return Event(closing["turn"], f"went out of round {closing['round']}")
