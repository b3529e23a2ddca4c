"""The score sheets of finished games, as arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.state import Floats, States


class Sheets(NamedTuple):
    """Each array starts with `[deal, the agent's seat]`, and a rounds axis holds those played.

    The last axis is the place at the table, counted leftwards from the agent, who is place 0.
    """

    points: NDArray[Any]  # [..., round, place]
    buys: NDArray[Any]  # [..., round, place]
    down: NDArray[Any]  # [..., round, place]
    out: NDArray[Any]  # [..., round, place]
    blocked: NDArray[Any]  # [..., round]
    paid: NDArray[Any]  # [..., place]

    @property
    def scores(self) -> Floats:
        scores: Floats = self.points.sum(axis=2, dtype=np.float64)
        return scores

    @property
    def wins(self) -> Floats:
        """The agent's share of each game's win."""
        scores = self.scores
        lowest = scores == scores.min(axis=-1, keepdims=True)
        shares: Floats = lowest[..., 0] / lowest.sum(axis=-1)
        return shares

    @property
    def margins(self) -> Floats:
        """How far the agent's score lay below the mean of the others'."""
        scores = self.scores
        margins: Floats = scores[..., 1:].mean(axis=-1) - scores[..., 0]
        return margins

    @property
    def money(self) -> Floats:
        """The agent's share of the pot, less what it paid in."""
        money: Floats = self.wins * self.paid.sum(axis=-1) - self.paid[..., 0]
        return money

    def from_other_side(self) -> "Sheets":
        """A heads-up match as the opponent saw it."""
        swapped = Sheets(*(array[:, ::-1, ..., ::-1] for array in self))
        return swapped._replace(blocked=self.blocked[:, ::-1])


def read_sheets(games: States, options: Options) -> Sheets:
    """From finished games, deal by deal, with the agent in seat 0, 1, ... of each."""
    players = options.players
    by_deal = games.reshape(-1, players)
    played = np.array(options.rounds) - 1

    def from_agent(field: str) -> NDArray[Any]:
        by_seat = by_deal[field][..., :players]
        return np.stack([np.roll(by_seat[:, seat], -seat, -1) for seat in range(players)], 1)

    return Sheets(
        points=from_agent("round_points")[:, :, played],
        buys=from_agent("round_buys")[:, :, played],
        down=from_agent("round_down")[:, :, played],
        out=from_agent("round_out")[:, :, played],
        blocked=by_deal["round_blocked"][:, :, played],
        paid=from_agent("paid"),
    )


def joined(parts: Sequence[Sheets]) -> Sheets:
    return Sheets(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
