"""The table as one seat sees it, as plain data. `View` adds the ways to use it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tenpennies_env.core.game import Game
from tenpennies_env.core.observation.layout import Observation
from tenpennies_env.core.rules.actions import action_name, meld_cards
from tenpennies_env.core.rules.cards import ALL_SUITS, SUITS, card_id, cards_of
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SETS,
    CONTRACT_SIZE,
    SMALLEST_SET,
    WILD_LIMIT,
    is_wild_in,
    wilds_to_spend,
)
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.position import write_position
from tenpennies_env.core.rules.state import STATE, Bytes
from tenpennies_env.core.view.events import Event

_PUBLIC = (
    *("players", "penny_limit", "reshuffle_limit", "round", "phase", "dealer", "turn", "actor"),
    *("stock_size", "discards_size", "reshuffles_used", "hand_size", "pennies", "paid", "scores"),
    *("known", "discards", "set_count", "set_rank", "set_suits", "set_owner", "set_wild_count"),
    *("set_wilds", "round_points", "round_out", "round_blocked"),
)


class LaidSet(NamedTuple):
    owner: int
    cards: tuple[str, ...]


@dataclass(frozen=True)
class ViewFields:
    """Cards are names, such as `"7H"`, and whatever is kept by seat starts with `player_0`.

    Attributes:
        seat: Whose view this is. None is an onlooker's, with every hand open.
        round, phase, dealer, turn, actor, scores, pennies: As in a position.
        over: Whether the game has ended.
        hands: The cards that are known to be in each hand: of another's, those seen bought.
        sets: Oldest first.
        discards: The pile, with its top card last.
        sheet: Each seat's points in each round that has ended.
        moves: The legal moves by name, if the seat is to act.
        events: All that it has seen, in order.
        obs: Its observation and action mask, which any `act` takes.
    """

    seat: int | None
    options: Options
    round: int
    phase: str
    over: bool
    dealer: int
    turn: int
    actor: int
    hands: tuple[tuple[str, ...], ...]
    hand_sizes: tuple[int, ...]
    sets: tuple[LaidSet, ...]
    discards: tuple[str, ...]
    stock_size: int
    reshuffles_left: int
    pennies: tuple[int, ...] | None
    pot: int
    scores: tuple[int, ...]
    sheet: dict[int, tuple[int, ...]] = field(hash=False)
    moves: list[str] = field(hash=False)
    events: list[Event] = field(repr=False, hash=False)
    obs: Observation = field(repr=False, compare=False)

    @property
    def observer(self) -> int:
        """The seat that `hand`, `moves` and `obs` belong to: for an onlooker, the one to act."""
        return self.actor if self.seat is None else self.seat

    @property
    def hand(self) -> tuple[str, ...]:
        return self.hands[self.observer]


def snapshot(game: Game, seat: int | None) -> Bytes:
    """The game's bytes, with zeros for all that a view does not show."""
    shown: Bytes = game.states.view(np.int8) & _shown_to(seat, seat in (None, game.actor))
    return shown


@functools.cache
def _shown_to(seat: int | None, is_to_act: bool) -> Bytes:
    mask = np.zeros(1, STATE)
    for name in (*_PUBLIC, *["legal"] * is_to_act):
        mask[name] = -1
    mask["hands"][0, slice(None) if seat is None else seat] = -1
    return mask.view(np.int8)


def table_fields(shown: Bytes, seat: int | None) -> dict[str, Any]:
    """The fields that a snapshot holds."""
    game = shown.view(STATE)[0]
    position, players = write_position(game), int(game["players"])
    hands = (
        position["hands" if seat in (None, each) else "known"][each] for each in range(players)
    )
    ended = np.flatnonzero(game["round_blocked"] | game["round_out"].any(axis=1)).tolist()
    return {
        **{key: position[key] for key in ("round", "phase", "dealer", "turn", "actor")},
        "hands": tuple(map(tuple, hands)),
        "hand_sizes": tuple(game["hand_size"][:players].tolist()),
        "sets": tuple(LaidSet(laid["owner"], tuple(laid["cards"])) for laid in position["sets"]),
        "discards": tuple(position["discards"]),
        "stock_size": int(game["stock_size"]),
        "reshuffles_left": int(game["reshuffle_limit"] - game["reshuffles_used"]),
        "pennies": None if position["pennies"] is None else tuple(position["pennies"]),
        "pot": sum(position["paid"]),
        "scores": tuple(position["scores"]),
        "sheet": {row + 1: tuple(game["round_points"][row, :players].tolist()) for row in ended},
        "moves": [action_name(action) for action in np.flatnonzero(game["legal"]).tolist()],
    }


def is_down(view: ViewFields, seat: int) -> bool:
    return bool(sum(laid.owner == seat for laid in view.sets) >= CONTRACT_SETS[view.round])


def open_places(cards: Sequence[int], round_number: int) -> tuple[list[int], int]:
    """The natural cards that a laid set still takes, and how many more wilds."""
    naturals = [card for card in cards if not is_wild_in(round_number, card)]
    missing = [card for card in cards_of(naturals[0] // SUITS, ALL_SUITS) if card not in naturals]
    return missing, int(WILD_LIMIT[round_number]) - len(cards) + len(naturals)


def sets_that_take(view: ViewFields, card: int) -> list[int]:
    """Their places in `sets`. The rules lay the card on the first."""
    places = (open_places([*map(card_id, laid.cards)], view.round) for laid in view.sets)
    is_wild = is_wild_in(view.round, card)
    return [
        at
        for at, (naturals, wilds) in enumerate(places)
        if (wilds if is_wild else card in naturals)
    ]


def new_set_size(view: ViewFields) -> int:
    return SMALLEST_SET if is_down(view, view.observer) else int(CONTRACT_SIZE[view.round])


def wilds_of_meld(view: ViewFields, action: int) -> list[int]:
    """Those with which the rules fill up the observer's new set."""
    wilds = wilds_to_spend([card_id(card) for card in view.hand], view.round)
    return wilds[: new_set_size(view) - len(meld_cards(action))]
