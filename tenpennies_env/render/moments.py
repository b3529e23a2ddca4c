"""A record as the scenes that are worth a look."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from tenpennies_env.records.game_record import GameRecord
from tenpennies_env.records.move_log import MoveLog
from tenpennies_env.records.view import View
from tenpennies_env.render.scene import Scene, scene_of


class Moment(NamedTuple):
    moves: int
    scene: Scene


class Step(NamedTuple):
    """A view after so many moves, the first of its events that is new, and where it came from."""

    moves: int
    view: View
    told: int
    move_log: MoveLog


def views_by_move(record: GameRecord, viewer: int | None) -> Iterator[Step]:
    """The start, and the table after each move. A round's end comes before the next deal."""
    move_log = MoveLog(record.game(0))
    told = 0
    for count in range(len(record.moves) + 1):
        move_log.moves += record.moves[len(move_log.moves) : count]
        for view in move_log.latest_views(viewer):
            yield Step(count, view, told, move_log)
            told = len(view.events)


def moments(
    record: GameRecord, viewer: int | None, rounds: Collection[int] | None, *, recap: bool
) -> Iterator[Moment]:
    """Each deal, each move that shifts a card, and each round's end, in the given rounds.

    With `recap` a scene tells the last few events, and without it only those that are new.
    """
    for count, view, told, _ in views_by_move(record, viewer):
        is_idle = view.events[-1].kind == "pass" and count < len(record.moves)
        if not is_idle and (rounds is None or view.round in rounds):
            yield Moment(count, scene_of(view, record.names, since=None if recap else told))
