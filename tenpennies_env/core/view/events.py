"""What happens in a game, as events. The engine writes them as rows, and they are read here."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tenpennies_env.core.observation.logs import BEGINS_EVENT, FACE_DOWN, KINDS, NOBODY, row_of
from tenpennies_env.core.rules.cards import CARD_NAMES, NO_CARD, card_id
from tenpennies_env.core.rules.state import Integers

_HAVE_A_NUMBER = ("round", "meld", "lay off", "out", "blocked", "score")


class Event(NamedTuple):
    """Something that happened at the table.

    Attributes:
        kind: One of `KINDS`.
        seat: Who did it, or None if nobody did.
        cards: The cards that everyone saw.
        drawn: The cards that the seat took face down. To any other seat, each is None.
        number: The round that began or ended, the index of the set that grew, or points scored.
    """

    kind: str
    seat: int | None
    cards: tuple[str, ...] = ()
    drawn: tuple[str | None, ...] = ()
    number: int | None = None


class Recall:
    """One observer's rows, which only grow, so that all its views of a game can share them."""

    def __init__(self, observer: int, players: int) -> None:
        self._observer, self._players = observer, players
        self._rows: Integers = np.empty(0, np.int64)
        self._count = 0
        self._read: tuple[int, list[Event]] = 0, []

    def following(self, rows: Integers) -> Integers:
        """A copy of all its rows so far, for which only the new ones are copied."""
        if len(rows) > len(self._rows):
            self._rows = np.pad(self._rows, (0, len(rows)))
        self._rows[self._count : len(rows)] = rows[self._count :]
        self._count = len(rows)
        return self._rows[: len(rows)]

    def events(self, rows: Integers) -> list[Event]:
        """Those of its first rows. Each is read once."""
        count, events = self._read
        if count < len(rows):
            events = events + _events_of(rows[count:], self._observer, self._players)
            self._read = len(rows), events
        return events[: np.count_nonzero(rows & BEGINS_EVENT)]


def _events_of(rows: Integers, observer: int, players: int) -> list[Event]:
    events: list[list[Any]] = []
    for marked, place, card, number in rows.view(np.int16).reshape(-1, 4).tolist():
        if marked & BEGINS_EVENT:
            kind = KINDS[marked % BEGINS_EVENT - 1]
            seat = (observer + place - 1) % players if place else None
            events.append([kind, seat, (), (), number if kind in _HAVE_A_NUMBER else None])
        if marked & FACE_DOWN:
            events[-1][3] += (CARD_NAMES[card - 1],) if card else (None,) * number
        elif card:
            events[-1][2] += (CARD_NAMES[card - 1],)
    return list(map(Event._make, events))


def rows_of(events: Iterable[Event], observer: int, players: int) -> Integers:
    """For events that have come without their rows, as in a pickle."""
    rows = [
        row_of(kind, NOBODY if event.seat is None else event.seat, card, number, observer, players)
        | BEGINS_EVENT * (place == 0)
        for event in events
        for place, (kind, card, number) in enumerate(_parts(event))
    ]
    return np.array(rows, np.int64)


def _parts(event: Event) -> Iterator[tuple[int, int, int]]:
    kind = 1 + KINDS.index(event.kind)
    if not event.cards and not event.drawn:
        yield kind, NO_CARD, event.number or 0
    yield from ((kind, card_id(card), event.number or 0) for card in event.cards)
    taking = FACE_DOWN | (kind if event.kind == "deal" else 1 + KINDS.index("draw"))
    if None in event.drawn:
        yield taking, NO_CARD, len(event.drawn)
    yield from ((taking, card_id(card), 0) for card in event.drawn if card)
