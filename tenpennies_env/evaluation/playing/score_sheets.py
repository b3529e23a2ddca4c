"""The score sheets of finished games, as arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.state import STATE, Floats, Integers, States


class Finished(NamedTuple):
    """Games as they ended. The counts are `[game, seat]`.

    Attributes:
        first_fault: Why the first move that was replaced was illegal, if any was.
    """

    games: States
    decisions: NDArray[np.int32]
    illegal: NDArray[np.int32]
    first_fault: str = ""


class Sheets(NamedTuple):
    """Each array starts with `[deal, the agent's seat]`, and a rounds axis holds those played.

    The last axis is the place in the lineup, where the agent is 0.
    """

    points: NDArray[Any]  # [..., round, place]
    buys: NDArray[Any]  # [..., round, place]
    down: NDArray[Any]  # [..., round, place]
    out: NDArray[Any]  # [..., round, place]
    blocked: NDArray[Any]  # [..., round]
    paid: NDArray[Any]  # [..., place]
    seats: NDArray[Any]  # [..., place]
    decisions: NDArray[Any]  # [..., place]
    illegal: NDArray[Any]  # [..., place]

    @property
    def scores(self) -> Floats:
        scores: Floats = self.points.sum(axis=2, dtype=np.float64)
        return scores

    @property
    def all_wins(self) -> Floats:
        """Each place's share of each game's win."""
        scores = self.scores
        lowest = scores == scores.min(axis=-1, keepdims=True)
        shares: Floats = lowest / lowest.sum(axis=-1, keepdims=True)
        return shares

    @property
    def all_margins(self) -> Floats:
        """How far each place's score lay below the mean of the others'."""
        scores = self.scores
        others = (scores.sum(axis=-1, keepdims=True) - scores) / (scores.shape[-1] - 1)
        margins: Floats = others - scores
        return margins

    @property
    def all_money(self) -> Floats:
        """Each place's share of the pot, less what it paid in."""
        money: Floats = self.all_wins * self.paid.sum(axis=-1, keepdims=True) - self.paid
        return money

    @property
    def wins(self) -> Floats:
        """The agent's."""
        return self.all_wins[..., 0].copy()

    @property
    def margins(self) -> Floats:
        return self.all_margins[..., 0].copy()

    def from_other_side(self) -> "Sheets":
        """A heads-up match as the opponent saw it."""
        swapped = Sheets(*(array[:, ::-1, ..., ::-1] for array in self))
        return swapped._replace(blocked=self.blocked[:, ::-1])


def read_sheets(finished: Sequence[Finished], seatings: Integers, options: Options) -> Sheets:
    """From games in the order of their `seatings`."""
    games = np.concatenate([each.games for each in finished], dtype=STATE)
    players, played = options.players, np.array(options.rounds) - 1
    seats = seatings.argsort(axis=-1)

    def by_place(by_seat: NDArray[Any]) -> NDArray[Any]:
        by_deal = by_seat[..., :players].reshape(-1, players, *by_seat.shape[1:-1], players)
        return np.take_along_axis(by_deal, seats[:, :, None] if by_deal.ndim == 4 else seats, -1)

    return Sheets(
        points=by_place(games["round_points"][:, played]),
        buys=by_place(games["round_buys"][:, played]),
        down=by_place(games["round_down"][:, played]),
        out=by_place(games["round_out"][:, played]),
        blocked=games["round_blocked"][:, played].reshape(-1, players, len(played)),
        paid=by_place(games["paid"]),
        seats=seats.astype(np.int8),
        decisions=by_place(np.concatenate([each.decisions for each in finished])),
        illegal=by_place(np.concatenate([each.illegal for each in finished])),
    )


def joined(parts: Sequence[Sheets], axis: int = 0) -> Sheets:
    """Deals after deals. With `axis=1`, as if one agent had played all the games of each deal."""
    return Sheets(*(np.concatenate(arrays, axis) for arrays in zip(*parts, strict=True)))
