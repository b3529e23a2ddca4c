"""What happens in a game, as events, and as an array of them for sequence models."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.rules.cards import card_id

# An array holds a kind as its place here, from 1. So new kinds go at the end.
KINDS = (
    *("round", "deal", "pass", "buy", "draw", "meld", "lay off", "discard"),
    *("reshuffle", "out", "blocked", "score", "forfeit"),
)
_KIND_NUMBERS = {kind: number for number, kind in enumerate(KINDS, start=1)}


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


def as_seen_by(event: Event, seat: int | None) -> Event:
    if not event.drawn or seat in (None, event.seat):
        return event
    return event._replace(drawn=(None,) * len(event.drawn))


def event_array(events: Iterable[Event], observer: int, players: int) -> NDArray[np.int16]:
    """Rows of kind, seat, card and number. The first three count from 1, and 0 is none."""
    rows = [
        (
            _KIND_NUMBERS[kind],
            0 if event.seat is None else 1 + (event.seat - observer) % players,
            0 if card is None else 1 + card_id(card),
            number,
        )
        for event in events
        for kind, card, number in _rows(event)
    ]
    return np.array(rows, np.int16).reshape(-1, 4)


def _rows(event: Event) -> Iterator[tuple[str, str | None, int]]:
    """A row for each card that was seen, and one that counts those that were not."""
    for card in event.cards or [None] * (not event.drawn):
        yield event.kind, card, event.number or 0
    taking = "deal" if event.kind == "deal" else "draw"
    if None in event.drawn:
        yield taking, None, len(event.drawn)
    else:
        yield from ((taking, card, 0) for card in event.drawn)
