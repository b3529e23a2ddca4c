"""The attributes that older releases pickled, as today's classes have them."""

import copy
import functools
from abc import ABC
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tenpennies_env.agents.by_name.resolver import as_given, name_of
from tenpennies_env.agents.seats.driver import Driver
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.agents.seats.seat import Seat
from tenpennies_env.core.game import Game
from tenpennies_env.core.observation.logs import new_logs
from tenpennies_env.core.rules.cards import CARD_NAMES
from tenpennies_env.core.view.events import Event, rows_of
from tenpennies_env.records.move_log import MoveLog

INT8 = np.dtype(np.int8)

Attributes: TypeAlias = dict[str, Any]


def upgraded(kind: type, state: Attributes) -> Attributes:
    for base in kind.__mro__:
        if base.__module__.startswith("tenpennies_env.") and base.__name__ in _UPGRADES:
            return _UPGRADES[base.__name__](state)
    return state


class OldDriver(SimpleNamespace):
    """Its owner makes a `Driver` of it."""


class OldEntrant:
    """Becomes an `Entrant` as it is opened."""

    def __setstate__(self, state: Attributes) -> None:
        _become(self, Entrant, vars(_entrant(state["name"], state["agent"], state["factory"])))


class OldChronicle:
    def __setstate__(self, state: Attributes) -> None:
        _become(self, MoveLog, _move_log(state))


class OldTorchAgent(ABC):  # noqa: B024 (it needs the base of the class that it becomes)
    def __setstate__(self, state: Attributes) -> None:
        from tenpennies_env.agents.torch_networks.agent import TorchAgent

        _become(self, TorchAgent, _renamed(state, _caller="_runner"))


class OldEvent(NamedTuple):
    """With a verb, and cards by number."""

    seat: int | None
    verb: str
    cards: tuple[int, ...]
    drawn: tuple[int, ...]

    def converted(self) -> Event:
        kinds = {"passed": "pass", "bought": "buy", "melded": "meld", "laid": "lay off", "": "draw"}
        kinds |= {"discarded": "discard", "went": "out", "forfeited": "forfeit"}
        number = next((int(word) for word in self.verb.split() if word.isdigit()), None)
        kind = kinds.get(self.verb.partition(" ")[0], "blocked" if number else "reshuffle")
        cards, drawn = (tuple(CARD_NAMES[card] for card in group) for group in self[2:])
        return Event(kind, self.seat, cards, drawn, number)


def _become(old: object, kind: type, state: Attributes) -> None:
    vars(old).update(state)
    old.__class__ = kind


def _entrant(name: str, agent: Any, factory: Callable[[], Any] | None = None) -> Entrant:
    """A stored environment gave one object's further seats to copies of it, and goes on so."""
    return Entrant(name, agent, factory or functools.partial(copy.deepcopy, agent))


def _entrants(agents: Sequence[Any]) -> list[Entrant]:
    return [_entrant(name_of(agent), agent) for agent in agents]


def _renamed(state: Attributes, **new_names: str) -> Attributes:
    return {new_names.get(name, name): value for name, value in state.items()}


def _move_log(state: Attributes) -> Attributes:
    if "offender" in state:  # from 062331b, which kept no deals
        events = [event.converted() for event in state["events"]]
        state = {"_game": state["game"], "moves": [], "_told": 0, "_events": events}
    if "_events" not in state:
        return state
    upgrade = vars(MoveLog(state["_game"], state["moves"])) | {"_told": state["_told"]}
    if not state["_events"]:
        return upgrade
    players = state["_game"].options.players
    seen = [[_as_seen_by(event, seat) for event in state["_events"]] for seat in range(players)]
    rows = [rows_of(each, seat, players) for seat, each in enumerate([*seen, state["_events"]])]
    logs = new_logs((players + 1,), len(rows[-1]))
    for log, own in zip(logs, rows, strict=True):
        log[: len(own)], log[-1] = own, len(own)
    return upgrade | {"_logs": logs}


def _as_seen_by(event: Event, seat: int) -> Event:
    return event if event.seat == seat else event._replace(drawn=(None,) * len(event.drawn))


def _single_game(state: Attributes) -> Attributes:
    if "_forfeits" not in state:
        return _renamed(state, _chronicle="_move_log")
    # Commit 062331b kept a history only to render it.
    mover, game = state.pop("mover", None), state.pop("_game", None)
    state["_move_log"] = MoveLog(mover) if isinstance(mover, Game) else mover
    return _renamed(state, _forfeits="forfeits") | ({} if game is None else {"game": game})


def _aec_env(state: Attributes) -> Attributes:
    return {"_dtype": INT8, "_calls": 0} | _renamed(state, _table="_single")


def _solo_env(state: Attributes) -> Attributes:
    state = {"_dtype": INT8} | _renamed(state, _table="_single")
    if "_seated" in state:  # from 062331b
        seated = enumerate(state.pop("_seated"))
        seats = {at: Seat(name_of(agent), agent) for at, agent in seated if at != state["seat"]}
        state["_driver"] = OldDriver(seats=seats) if seats else None
        state["_opponents"], state["_pool"] = as_given(state["_pool"]), _entrants(state["_pool"])
    if isinstance(old := state["_driver"], OldDriver):
        game, move_log = state["_single"].game, state["_single"].move_log
        by_table = old.seats if hasattr(old, "games") else {0: old.seats}
        state["_driver"] = Driver(game, seats=by_table, move_logs={0: move_log})
    return state


def _pool(state: Attributes) -> Attributes:
    if "agents" not in state:
        return state
    entrants = _entrants(state["agents"])
    return {"entrants": dict(enumerate(entrants)), "_drawn": range(len(entrants))}


def _arena(state: Attributes) -> Attributes:
    state, entrants = _renamed(state, _tables="tables"), state["pool"].entrants
    if (copies := state.pop("_own_copies", None)) is not None:  # from 062331b
        state["_driver"] = OldDriver(own_seats={}, chronicles={})
        for (table, seat), number in np.ndenumerate(state["seating"]):
            if number >= 0 and (entrant := entrants[number]).remembers:
                agent = copies[table, seat] if entrant.abilities.has_reset else entrant.sit().agent
                state["_driver"].own_seats.setdefault(table, {})[seat] = Seat(entrant.name, agent)
    if isinstance(old := state["_driver"], OldDriver):
        seats = old.own_seats if hasattr(old, "own_seats") else old.seats
        state["_driver"] = Driver(state["tables"], entrants, seats=seats, move_logs=old.chronicles)
    return state


_UPGRADES: dict[str, Callable[[Attributes], Attributes]] = {
    "Arena": _arena,
    "ArenaVecEnv": lambda state: {"_opponents": (), "_episodes": None} | state,
    "Pool": _pool,
    "SingleGame": _single_game,
    "SoloEnv": _solo_env,
    "TenPenniesEnv": _aec_env,
}
