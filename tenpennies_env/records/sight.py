"""The table as one seat sees it, as plain data. `View` adds the ways to use it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tenpennies_env.core.observation.layout import Observation
from tenpennies_env.core.rules.options import Options
from tenpennies_env.records.events import Event


class LaidSet(NamedTuple):
    owner: int
    cards: tuple[str, ...]


@dataclass(frozen=True)
class Sight:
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
