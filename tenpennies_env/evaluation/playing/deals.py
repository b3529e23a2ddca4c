"""The deals of an evaluation: their seeds, the agents' seeds, and who sits where."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tenpennies_env.core.rules.state import Integers
from tenpennies_env.core.rules.streams import seed_keys


class DealtGame(NamedTuple):
    """One of a deal's games. `seating` has each seat's place in the lineup. The agent's is 0."""

    deal: int
    seed: int
    seating: list[int]

    @property
    def agents_seat(self) -> int:
        return self.seating.index(0)


def deal_seeds(seed: int, deals: int) -> list[int]:
    """A seed for `env.reset` for each deal. More deals only add to the list."""
    # 48 bits stay exact in JavaScript and in a spreadsheet.
    seeds: list[int] = (seed_keys(seed, deals) >> np.uint64(16)).tolist()
    return seeds


def agent_seed(deal_seed: int, seat: int) -> int:
    """A seed that any library accepts, and that does not give the deal away."""
    digest = hashlib.shake_128(f"agent {deal_seed} {seat}".encode()).digest(4)
    return int.from_bytes(digest, "little") >> 1


def dealt_games(
    first_deal: int, seeds: Sequence[int], players: int, is_mixed: bool
) -> list[DealtGame]:
    """The games of a run of deals, in the order of their `seatings`."""
    tables = seatings(first_deal, len(seeds), players, is_mixed).tolist()
    return [
        DealtGame(first_deal + number, seed, seating)
        for number, seed in enumerate(seeds)
        for seating in tables[number]
    ]


def seatings(first_deal: int, deals: int, players: int, is_mixed: bool) -> Integers:
    """`[deal, the agent's seat, seat]`: the place in the lineup of whoever sits there.

    Within a deal the table turns, so that everyone plays every hand. It also matters whose
    discards one is offered first, so different opponents change places from deal to deal.
    """
    orders = np.tile(np.arange(players), (deals, 1))
    if is_mixed:
        orders[:, 1:] = [_opponents(first_deal + deal, players - 1) for deal in range(deals)]
    return np.stack([np.roll(orders, seat, axis=1) for seat in range(players)], axis=1)


def _opponents(deal: int, count: int) -> Integers:
    """In each run of `count` deals, each is once at each distance from the agent.

    Runs come in pairs that mirror each other, so nobody is more often left of another than right.
    """
    run, shift = divmod(deal, count)
    order = np.roll(1 + np.random.default_rng(run // 2).permutation(count), shift)
    return order[::-1] if run % 2 else order
