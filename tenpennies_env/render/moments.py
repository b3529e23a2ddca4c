"""A record as the scenes that are worth a look."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from tenpennies_env.records.record import Record
from tenpennies_env.render.chronicle import PASSED, Chronicle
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
        if count:
            chronicle.step(record.moves[count - 1])
            if chronicle.events[-1].verb == PASSED and count < len(record.moves):
                continue
        tables = [chronicle.closing] if chronicle.closing else []
        if not (tables and chronicle.game.over):
            tables.append(chronicle.position)
        for table in tables:
            if rounds is None or table["round"] in rounds:
                closing = table is chronicle.closing
                since = None if recap else told
                scene = scene_of(chronicle, record.names, viewer, since=since, closing=closing)
                yield Moment(count, scene)
            told = len(chronicle.events)
