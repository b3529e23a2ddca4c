"""A recorded game as one page that needs no server and no network."""

import base64
import copy
import dataclasses
import gzip
import json
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from importlib import resources
from typing import Any

import jinja2
import numpy as np

from tenpennies_env.agents.by_name.resolver import Opponents, resolve_all
from tenpennies_env.agents.errors import AGENT_FAILURES, exception_error
from tenpennies_env.agents.network.choices import choices_of_actions
from tenpennies_env.agents.protocol import own_attribute
from tenpennies_env.agents.search.advice import adviser
from tenpennies_env.agents.seats.driver import picks_in
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.core.rules.actions import ACTIONS, action_id
from tenpennies_env.core.rules.cards import card_names
from tenpennies_env.core.rules.state import Floats, Integers
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.evaluation.move_costs import Decision, Review, judged, seats_of_interest
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.records.game_record import GameRecord
from tenpennies_env.records.move_log import MoveLog
from tenpennies_env.records.view import View
from tenpennies_env.render.faces import cards_css
from tenpennies_env.render.scene import check_length, display_names, scene_of, views_by_move
from tenpennies_env.web.table_json import Json, move_json, phrase_json, table_json

_SECONDS_AT_A_TIME = 0.25
_MOST_ROWS, _LEAST_CHANCE = 6, 0.01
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
        self._judged = partial(
            judged, record, self.measured_seats, rounds=rounds, progress=progress
        )
        self._coming = self._judged()
        self._decisions: list[Decision] = []
        self._lock = threading.Lock()

    def advance(self) -> float:
        """Work for a moment, and return the share that is done."""
        with self._lock:
            until = time.monotonic() + _SECONDS_AT_A_TIME
            try:
                for decision in self._coming:
                    self._decisions.append(decision)
                    if time.monotonic() > until:
                        return decision.move / len(self.record.moves)
            except BaseException:
                # Start again next time: a generator that has raised would seem to have finished.
                self._coming, self._decisions = self._judged(), []
                raise
        return 1.0

    def result(self) -> Review:
        while self.advance() < 1:
            pass
        return Review._of(self._decisions)


def review_page(
    job: ReviewJob, agents: Opponents, missing: Sequence[str] = (), is_served: bool = False
) -> str:
    """The page shows each agent's chances, and names the `missing` ones that did not load."""
    record, seat, entrants = job.record, job.seat, resolve_all(agents)
    frames, views = _frames(record, seat, job.rounds)
    # A round's last table has the same count as the next deal, which comes after it.
    before_move = {frame["moves"]: frame for frame in frames}
    for move, rows in _opinions(record, entrants, views).items():
        before_move[move]["opinion"] = rows
    for decision in job.result().decisions:
        before_move[decision.move]["verdict"] = _verdict_json(decision, views[decision.move])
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


def _frames(
    record: GameRecord, seat: int | None, rounds: Collection[int] | None
) -> tuple[list[Json], dict[int, View]]:
    """The table before each move and at each round's end, and the views of the movers shown."""
    frames, views = [], {}
    for moves, view, told, move_log in views_by_move(record, seat):
        if rounds is not None and view.round not in rounds:
            continue
        frame = table_json(view, record.names, told) | {"moves": moves}
        if view.phase != "over" and moves < len(record.moves):
            movers, is_shown = move_log.view(view.actor), seat in (None, view.actor)
            frame |= {"mover": view.actor, "played": move_json(movers, record.moves[moves])}
            frame["isUnasked"] = is_shown and moves in record.unasked
            if is_shown:
                views[moves] = movers
        if seat is None:
            _add_what_others_saw(frame, view, told, move_log, record)
        frames.append(frame)
    return frames, views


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


def _opinions(
    record: GameRecord, entrants: Sequence[Entrant], views: Mapping[int, View]
) -> dict[int, list[Json]]:
    """What the agents would have done at some moves, by index. `views` has each mover's view."""
    if not views:
        return {}
    observations = np.array([view.obs["observation"] for view in views.values()])
    masks = np.array([view.obs["action_mask"] for view in views.values()])
    advised, _ = adviser().assess(observations, masks)
    chances = np.stack([*(_chances(each, record, views) for each in entrants), advised], axis=1)
    kinds = choices_of_actions(observations, masks)
    return {
        number: _rows(view, record.moves[number], kinds[row], chances[row])
        for row, (number, view) in enumerate(views.items())
    }


def _rows(view: View, played: int, kinds: Integers, chances: Floats) -> list[Json]:
    """The played move and the likeliest others. Moves that differ only in suit count as one.

    `chances` has a row for each agent, and then the adviser's, which helps to pick the suits.
    """
    legal = np.flatnonzero(kinds >= 0)
    favourites = legal[(-chances[:, legal].max(axis=0)).argsort(kind="stable")].tolist()
    action_of_kind = {kinds[action]: action for action in reversed([played, *favourites])}
    shares = {
        action: chances[:, kinds == kind].sum(axis=1) for kind, action in action_of_kind.items()
    }
    others = [a for a in shares if a != played and shares[a][:-1].max(initial=0) >= _LEAST_CHANCE]
    others = sorted(others, key=lambda action: -shares[action][:-1].max())[: _MOST_ROWS - 1]
    rows = [(action, shares[action][:-1].round(3).tolist()) for action in (played, *others)]
    return [
        {"phrase": move_json(view, move), "chances": each, "wasPlayed": move == played}
        for move, each in sorted(rows, key=lambda row: row[1], reverse=True)
    ]


def _chances(entrant: Entrant, record: GameRecord, views: Mapping[int, View]) -> Floats:
    """A row for each move. An agent without `probabilities` gets a 1 where it would have played."""
    if own_attribute(entrant.agent, "probabilities"):
        return np.array([_probabilities(entrant, record, *each) for each in views.items()])
    played = dataclasses.replace(record, moves=record.moves[: max(views) + 1])
    picks = dict(picks_in(played, {view.actor: entrant for view in views.values()}))
    return np.eye(ACTIONS)[[picks[number] for number in views]]


def _probabilities(entrant: Entrant, record: GameRecord, number: int, view: View) -> Floats:
    obs: dict[str, Any] = copy.deepcopy({**view.obs})
    if entrant.history:
        obs["history"] = view.array(entrant.history)
    try:
        given = np.asarray(own_attribute(entrant.agent, "probabilities")(obs), np.float64)
    except AGENT_FAILURES as error:
        raise exception_error(entrant.name, error, None, record.game(number).states[0]) from error
    mask = view.obs["action_mask"]
    if given.shape != (ACTIONS,) or not (given.min() >= 0 and abs(given @ mask - 1) < 0.01):
        raise BadValueError(
            f"agent {entrant.name!r}: probabilities(obs) must give {ACTIONS} numbers, and "
            f"those of the legal actions must add up to 1. At move {number + 1} it does not."
        )
    return given
