"""The attributes that older releases pickled, as today's classes have them."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tenpennies_env.agents.by_name.resolver import as_given, resolve, resolve_all
from tenpennies_env.agents.seats.driver import Driver
from tenpennies_env.agents.seats.entrants import Entrant, Seat
from tenpennies_env.core.game import Game
from tenpennies_env.core.observation.logs import new_logs
from tenpennies_env.core.rules.cards import CARD_NAMES
from tenpennies_env.core.view.events import Event, rows_of
from tenpennies_env.envs.spaces import INT8
from tenpennies_env.records.move_log import MoveLog

Attributes: TypeAlias = dict[str, Any]


def upgraded(kind: type, state: Attributes) -> Attributes:
    for base in kind.__mro__:
        if base.__module__.startswith("tenpennies_env.") and base.__name__ in _UPGRADES:
            return _UPGRADES[base.__name__](state)
    return state


class OldDriver(SimpleNamespace):
    """Either of release 2's two. Its owner makes a `Driver` of it."""


class OldEvent(NamedTuple):
    """Release 1's: with a verb, and cards by number."""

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


class OldChronicle:
    """Becomes a `MoveLog` as it is opened."""

    def __setstate__(self, state: Attributes) -> None:
        self.__class__ = MoveLog  # type: ignore[assignment]
        vars(self).update(_move_log(state))


def _renamed(state: Attributes, **new_names: str) -> Attributes:
    return {new_names.get(name, name): value for name, value in state.items()}


def _move_log(state: Attributes) -> Attributes:
    if "offender" in state:  # release 1, which kept no deals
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
    # Release 1 kept a history only to render it.
    mover, game = state.pop("mover", None), state.pop("_game", None)
    state["_move_log"] = MoveLog(mover) if isinstance(mover, Game) else mover
    return _renamed(state, _forfeits="forfeits") | ({} if game is None else {"game": game})


def _aec_env(state: Attributes) -> Attributes:
    return {"_dtype": INT8, "_calls": 0} | _renamed(state, _table="_single")


def _solo_env(state: Attributes) -> Attributes:
    state = {"_dtype": INT8} | _renamed(state, _table="_single")
    if "_seated" in state:  # release 1
        seated = dict(enumerate(state.pop("_seated")))
        seats = {
            at: Seat(resolve(seated[at])) for at in sorted(seated.keys() - {state["seat"]})[::-1]
        }
        state["_driver"] = OldDriver(seats=seats) if seats else None
        state["_opponents"], state["_pool"] = as_given(state["_pool"]), resolve_all(state["_pool"])
    if isinstance(old := state["_driver"], OldDriver):
        game, move_log = state["_single"].game, state["_single"].move_log
        state["_driver"] = Driver(game, seats={0: old.seats}, move_logs={0: move_log})
    return state


def _pool(state: Attributes) -> Attributes:
    if "agents" not in state:
        return state
    entrants = resolve_all(state["agents"])
    return {"entrants": dict(enumerate(entrants)), "_drawn": range(len(entrants))}


def _arena(state: Attributes) -> Attributes:
    state, entrants = _renamed(state, _tables="tables"), state["pool"].entrants
    if (copies := state.pop("_own_copies", None)) is not None:  # release 1
        state["_driver"] = OldDriver(own_seats={}, move_logs={})
        for (table, seat), number in np.ndenumerate(state["seating"]):
            if number >= 0 and (entrant := entrants[number]).remembers:
                if hasattr(entrant.agent, "reset"):
                    entrant = Entrant(entrant.name, copies[table, seat])
                state["_driver"].own_seats.setdefault(table, {})[seat] = Seat(entrant)
    if isinstance(old := state["_driver"], OldDriver):
        seated = {"seats": old.own_seats, "move_logs": old.move_logs}
        state["_driver"] = Driver(state["tables"], entrants, **seated)
    return state


_UPGRADES: dict[str, Callable[[Attributes], Attributes]] = {
    "Arena": _arena,
    "ArenaVecEnv": lambda state: {"_dtype": INT8, "_opponents": (), "_episodes": None} | state,
    "Pool": _pool,
    "SingleGame": _single_game,
    "SoloEnv": _solo_env,
    "TenPenniesEnv": _aec_env,
}
