"""A game's history. It is the only place that decides what a seat's view holds."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from tenpennies_env.core.game import Game
from tenpennies_env.core.rules.actions import BUY, DISCARD, LAY_OFF, action_name
from tenpennies_env.core.rules.position import Position
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.older_releases import Upgradable
from tenpennies_env.records.events import Event, as_seen_by
from tenpennies_env.records.view import View
from tenpennies_env.records.view_fields import LaidSet

# In the place of a move.
FORFEIT = -1


class Chronicle(Upgradable):
    """Moves are only listed as they are played. Events are worked out when a view is asked for.

    Attributes:
        moves: All so far. Whoever steps the game appends to it.
    """

    def __init__(self, start: Game, moves: Iterable[int] = ()) -> None:
        self.moves = list(moves)
        self._game = start.copy()
        self._told = 0
        self._events: list[Event] = []
        self._seen: dict[int | None, list[Event]] = {}
        self._sheet: dict[int, tuple[int, ...]] = {}
        # If the last move ended a round: the game as it was scored, and the events until then.
        self._closing: tuple[Game, int] | None = None

    def view(self, seat: int | None) -> View:
        """What a seat has seen by now. None opens every hand."""
        self._catch_up()
        return self._view(self._game, len(self._events), seat)

    def closing_view(self, seat: int | None) -> View | None:
        """If the last move ended a round, that round's last table, before the next deal."""
        self._catch_up()
        return self._view(*self._closing, seat) if self._closing else None

    def latest_views(self, seat: int | None) -> list[View]:
        """The tables that the last move led to: the next deal follows a round's last table."""
        now, closing = self.view(seat), self.closing_view(seat)
        return [now] if now.over or closing is None else [closing, now]

    def _view(self, game: Game, events: int, seat: int | None) -> View:
        if seat is not None:
            seat = whole_number("seat", seat, 0, game.options.players - 1)
        seen = self._seen.setdefault(seat, [])
        seen += [as_seen_by(event, seat) for event in self._events[len(seen) :]]
        position = self._position if game is self._game else game.position()
        obs = game.observe(seat)
        return View(
            seat=seat,
            options=game.options,
            over=self._game.over,
            **{key: position[key] for key in ("round", "phase", "dealer", "turn", "actor")},
            hands=tuple(
                tuple(position["hands" if seat in (None, holder) else "known"][holder])
                for holder in range(game.options.players)
            ),
            hand_sizes=tuple(map(len, position["hands"])),
            sets=tuple(LaidSet(laid["owner"], tuple(laid["cards"])) for laid in position["sets"]),
            discards=tuple(position["discards"]),
            stock_size=len(position["stock"]),
            reshuffles_left=game.options.reshuffles - position["reshuffles_used"],
            pennies=None if position["pennies"] is None else tuple(position["pennies"]),
            pot=sum(position["paid"]),
            scores=tuple(position["scores"]),
            sheet=dict(self._sheet),
            moves=[action_name(action) for action in np.flatnonzero(obs["action_mask"]).tolist()],
            events=seen[:events],
            obs=obs,
        )

    def _catch_up(self) -> None:
        if not self._events:
            self._position = self._game.position()
            self._events += _opening(self._position)
        for action in self.moves[self._told :]:
            self._play(action)
            self._told += 1

    def _play(self, action: int) -> None:
        before, self._closing = self._position, None
        if action == FORFEIT:
            self._events.append(Event("forfeit", self._game.actor))
            self._game.forfeit()
            self._position = self._game.position()
            return
        twin = self._game.copy()
        has_ended = self._game.step(action) is not None
        self._position = self._game.position()
        if not has_ended:
            self._events += _events(before, action, self._position)
            return
        # The engine deals again at once, except after the last round.
        twin.end_with_this_round()
        twin.step(action)
        closing = twin.position()
        points = tuple(np.subtract(closing["scores"], before["scores"]).tolist())
        self._sheet[before["round"]] = points
        self._events += [*_events(before, action, closing), _ending(closing)]
        self._events += [Event("score", seat, number=each) for seat, each in enumerate(points)]
        self._closing = twin, len(self._events)
        if not self._game.over:
            self._events += _opening(self._position)


def _opening(position: Position) -> Iterator[Event]:
    yield Event("round", position["dealer"], tuple(position["discards"]), number=position["round"])
    for seat, (hand, known) in enumerate(zip(position["hands"], position["known"], strict=True)):
        yield Event("deal", seat, tuple(known), _extra(hand, known))


def _extra(cards: list[str], others: list[str]) -> tuple[str, ...]:
    return tuple((Counter(cards) - Counter(others)).elements()) if cards != others else ()


def _events(before: Position, action: int, after: Position) -> Iterator[Event]:
    actor, hands = before["actor"], before["hands"]
    gained = {seat: _extra(after["hands"][seat], hand) for seat, hand in enumerate(hands)}
    shown = _extra(hands[actor], after["hands"][actor])
    if action < BUY:
        yield Event("pass", actor)
    elif action == BUY:
        bought = before["discards"][-1]
        yield Event("buy", actor, (bought,), _extra(list(gained.pop(actor)), [bought]))
    elif action < LAY_OFF:
        yield Event("meld", actor, shown, number=len(before["sets"]))
    elif action < DISCARD:
        is_same = [old == new for old, new in zip(before["sets"], after["sets"], strict=True)]
        yield Event("lay off", actor, shown, number=is_same.index(False))
    else:
        yield Event("discard", actor, shown)
    if after["reshuffles_used"] > before["reshuffles_used"]:
        yield Event("reshuffle", None)
    yield from (Event("draw", seat, drawn=cards) for seat, cards in gained.items() if cards)


def _ending(closing: Position) -> Event:
    if closing["hands"][closing["turn"]]:
        return Event("blocked", None, number=closing["round"])
    return Event("out", closing["turn"], number=closing["round"])
