"""The options that change the game."""

import itertools
import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

from tenpennies_env.core.rules.cards import DECK_SIZE
from tenpennies_env.core.rules.contracts import HAND_SIZE, ROUNDS
from tenpennies_env.core.runtime.checks import true_or_false, whole_number
from tenpennies_env.exceptions import BadTypeError, BadValueError

MAX_PLAYERS = 8
MAX_DECKS = 8
MAX_PENNIES = 1000
MAX_RESHUFFLES = 100


@dataclass(frozen=True)
class Options:
    """A checked set of game options. Its defaults are those of every environment.

    Attributes:
        players: 2 to 8.
        rounds: The rounds to play, any rising selection of 1 to 7.
        pennies: Each player's buys for the whole game, 0 to 1,000, or None for no limit.
        reshuffles: How often a round's stock is remade before the round blocks, 0 to 100.
        decks: 1 to 8, or None for one deck to every two players.
        buy_own_discard: Whether the offer reaches the player who discarded the card.
    """

    players: int = 4
    rounds: Sequence[int] = (1, 2, 3, 4, 5, 6, 7)
    pennies: int | None = 10
    reshuffles: int = 3
    decks: int | None = None
    buy_own_discard: bool = True

    def __post_init__(self) -> None:
        checked = {
            "players": whole_number("players", self.players, 2, MAX_PLAYERS),
            "rounds": _checked_rounds(self.rounds),
            "reshuffles": whole_number("reshuffles", self.reshuffles, 0, MAX_RESHUFFLES),
            "buy_own_discard": true_or_false("buy_own_discard", self.buy_own_discard),
        }
        if self.pennies is not None:
            checked["pennies"] = whole_number("pennies", self.pennies, 0, MAX_PENNIES)
        if self.decks is not None:
            checked["decks"] = whole_number("decks", self.decks, 1, MAX_DECKS)
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        dealt = HAND_SIZE * self.players + 1
        if DECK_SIZE * self.deck_count <= dealt:
            raise BadValueError(
                f"decks={self.decks} is too few for {self.players} players: the deal takes "
                f"{dealt} cards and must leave a stock, so use {dealt // DECK_SIZE + 1} or more"
            )

    @property
    def deck_count(self) -> int:
        """The number of decks in play."""
        return (self.players + 1) // 2 if self.decks is None else self.decks


OPTION_NAMES = tuple(option.name for option in fields(Options))


def _checked_rounds(rounds: object) -> tuple[int, ...]:
    if isinstance(rounds, str | bytes) or not isinstance(rounds, Iterable):
        raise BadTypeError(
            f"rounds must be a sequence such as (1, 2, 3), not {reprlib.repr(rounds)}"
        )
    first_few = itertools.islice(rounds, ROUNDS + 1)
    numbers = tuple(whole_number("each of rounds", number, 1, ROUNDS) for number in first_few)
    if not numbers or list(numbers) != sorted(set(numbers)):
        raise BadValueError(f"rounds must be a rising selection of 1 to 7, not {numbers}")
    return numbers
