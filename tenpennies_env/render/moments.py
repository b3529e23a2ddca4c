"""A record as the scenes that are worth a look."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from tenpennies_env.records.chronicle import Chronicle
from tenpennies_env.records.record import Record
from tenpennies_env.render.scene import Scene, scene_of


class Moment(NamedTuple):
    moves: int
    scene: Scene


def moments(
    record: Record, viewer: int | None, rounds: Collection[int] | None, *, recap: bool
) -> Iterator[Moment]:
    """Each deal, each move that shifts a card, and each round's end, in the given rounds.

    With `recap` a scene tells the last few events, and without it only those that are new.
    """
    chronicle = Chronicle(record.game(0))
    told = 0
    for count in range(len(record.moves) + 1):
        chronicle.moves += record.moves[len(chronicle.moves) : count]
        now, closing = chronicle.view(viewer), chronicle.closing_view(viewer)
        if now.events[-1].kind == "pass" and count < len(record.moves):
            continue
        for view in [now] if now.over or closing is None else [closing, now]:
            if rounds is None or view.round in rounds:
                yield Moment(count, scene_of(view, record.names, since=None if recap else told))
            told = len(view.events)
