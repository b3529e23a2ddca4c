"""A recorded game as one page that needs no server and no network."""

import base64
import gzip
import json
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from importlib import resources

import jinja2

from tenpennies_env.agents.by_name.resolver import Opponents, resolve_all
from tenpennies_env.core.rules.actions import action_id
from tenpennies_env.core.rules.cards import card_names
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.evaluation.move_costs import (
    Decision,
    Review,
    judged,
    seats_of_interest,
    with_progress,
)
from tenpennies_env.records.game_record import GameRecord
from tenpennies_env.records.move_log import MoveLog
from tenpennies_env.records.view import View
from tenpennies_env.render.faces import cards_css
from tenpennies_env.render.scene import check_length, display_names, scene_of, views_by_move
from tenpennies_env.web.opinions import opinions
from tenpennies_env.web.table_json import Json, move_json, phrase_json, table_json

_SECONDS_AT_A_TIME = 0.25
_FILES = resources.files("tenpennies_env.web")


class ReviewJob:
    """The costs of a game's moves, worked out piece by piece so that a page can show progress.

    With a `seat`, only its moves are measured, and its page holds only what it saw.
    """

    def __init__(
        self,
        record: GameRecord,
        seat: int | None = None,
        rounds: Collection[int] | None = None,
        progress: bool = False,
    ) -> None:
        check_length(record)
        if seat is not None:
            seat = whole_number("seat", seat, 0, record.options.players - 1)
        self.record, self.seat, self.rounds = record, seat, rounds
        self.measured_seats = seats_of_interest(record) if seat is None else [seat]
        decisions = judged(record, self.measured_seats, rounds=rounds)
        self._coming = with_progress(decisions, len(record.moves), progress)
        self._decisions: list[Decision] = []
        self._lock = threading.Lock()

    def advance(self) -> float:
        """Work for a moment, and return the share that is done."""
        with self._lock:
            until = time.monotonic() + _SECONDS_AT_A_TIME
            for decision in self._coming:
                self._decisions.append(decision)
                if time.monotonic() > until:
                    return decision.move / len(self.record.moves)
        return 1.0

    def result(self) -> Review:
        while self.advance() < 1:
            pass
        return Review._of(self._decisions)


def review_page(
    job: ReviewJob, agents: Opponents, missing: Sequence[str] = (), is_served: bool = False
) -> str:
    """The page shows each agent's chances, and names the `missing` ones that did not load."""
    record, seat, rounds, entrants = job.record, job.seat, job.rounds, resolve_all(agents)
    steps = [
        (f, view) for f, view in _frames(record, seat) if rounds is None or f["round"] in rounds
    ]
    frames, deciding = [f for f, _ in steps], {f["moves"]: (f, view) for f, view in steps if view}
    shown = {number: view for number, (_, view) in deciding.items() if seat in (None, view.actor)}
    for number, opinion in opinions(record, entrants, shown).items():
        deciding[number][0]["opinion"] = opinion
    for decision in job.result().decisions:
        frame, view = deciding[decision.move]
        frame["verdict"] = _verdict_json(decision, view)
    game = {
        "agents": display_names([entrant.name for entrant in entrants]),
        "seat": seat,
        "judged": job.measured_seats,
        "moves": len(record.moves),
        "frames": frames,
    }
    # Frames repeat each other. Packed, they are a thirtieth of the size, and no name is markup.
    packed = gzip.compress(json.dumps(game, separators=(",", ":")).encode(), mtime=0)
    drawing = base64.b64encode(_text("static/drawing.js").encode()).decode()
    template = jinja2.Environment(autoescape=True).from_string(_text("review.html.jinja"))
    return template.render(
        is_served=is_served,
        missing=display_names(missing),
        title=" · ".join(display_names(record.names)),
        style="\n".join([_text("static/table.css"), _text("static/review.css"), cards_css()]),
        script=_text("static/review.js").replace(
            "./drawing.js", f"data:text/javascript;base64,{drawing}"
        ),
        game=base64.b64encode(packed).decode(),
    )


def _text(name: str) -> str:
    return (_FILES / name).read_text(encoding="utf-8")


def _frames(record: GameRecord, seat: int | None) -> Iterator[tuple[Json, View | None]]:
    """The table before each move, with the mover's view, and at each round's end."""
    for moves, view, told, move_log in views_by_move(record, seat):
        frame = table_json(view, record.names, told) | {"moves": moves}
        movers = None
        if view.phase != "over" and moves < len(record.moves):
            movers = move_log.view(view.actor)
            frame |= {"mover": view.actor, "played": move_json(movers, record.moves[moves])}
            frame["isUnasked"] = moves in record.unasked and seat in (None, view.actor)
        if seat is None:
            _add_what_others_saw(frame, view, told, move_log, record)
        yield frame, movers


def _add_what_others_saw(
    frame: Json, view: View, told: int, move_log: MoveLog, record: GameRecord
) -> None:
    """Each seat's known cards, and the news where it differs, for the page to show one seat's."""
    look = move_log.closing_view if view.phase == "over" else move_log.view
    drawers = {event.seat for event in view.events[told:] if event.drawn and event.kind != "deal"}
    # What one seat sees of another, all the others see too.
    outsiders = [seat for seat in range(len(record.names)) if seat not in drawers][:1]
    scenes = {
        seat: scene_of(look(seat) or view, record.names, since=told)
        for seat in {0, 1, *outsiders, *drawers}
        if seat is not None
    }
    for seat, shown in enumerate(frame["seats"]):
        shown["seen"] = card_names(scenes[int(seat == 0)].seats[seat].cards)
    news = {seat: [phrase_json(each) for each in scene.news] for seat, scene in scenes.items()}
    frame["newsBySeat"] = {seat: news[seat] for seat in news if seat in drawers}
    frame["publicNews"] = news[outsiders[0]] if outsiders else []


def _verdict_json(decision: Decision, view: View) -> Json:
    return {
        "best": decision.best != decision.played and move_json(view, action_id(decision.best)),
        "chance": decision.chance,
        "cost": decision.cost,
        "error": decision.error,
        "isMistake": decision.is_mistake,
    }
