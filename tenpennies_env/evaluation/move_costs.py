"""`review`: what each decision of a recorded game cost its seat."""

import math
import reprlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tenpennies_env.agents.by_name.names import ADVISER, PERSON
from tenpennies_env.agents.by_name.resolver import resolve
from tenpennies_env.agents.network.choices import choices_of_actions
from tenpennies_env.agents.search.advice import Cost, adviser, chances_after, cost_between
from tenpennies_env.core.game import Game
from tenpennies_env.core.rules.actions import BUY, action_name
from tenpennies_env.core.runtime.checks import true_or_false, whole_number
from tenpennies_env.evaluation.reports.text_report import text_table
from tenpennies_env.exceptions import BadTypeError
from tenpennies_env.progress import progress_bar
from tenpennies_env.records.game_record import GameRecord

# A move is measured again, in more worlds, while it may cost this much and its error is large.
_WORLDS, _WORTH_ANOTHER_LOOK, _ERRORS_ENOUGH = (32, 192, 640), 0.01, 4
# For the chance beside a move that costs nothing. Only in the last round do worlds differ much.
_WORLDS_BEFORE_THE_LAST_ROUND = 8
_SHOWN = 10


@dataclass(frozen=True)
class Decision:
    """One move beside the adviser's.

    Attributes:
        move: Its index in `record.moves`.
        played, best: Names of moves. `best` is the adviser's, unless the played one did as well.
        cost: The chance of winning that was given up, from 0 to 1.
        error: The standard error of that, from the guesses at the hidden cards.
        chance: That of winning after `best`, from the same measurement as the cost. So the played
            move left `chance - cost`.
        is_unasked: The browser table passed for the person.
        offer: The card on offer, if the move was to buy it or not.
    """

    move: int
    seat: int
    round: int
    played: str
    best: str
    cost: float
    error: float
    is_unasked: bool = False
    offer: str = ""
    chance: float = math.nan

    @property
    def is_mistake(self) -> bool:
        """Whether the cost is half a point or more, and clear of the noise."""
        return Cost(self.cost, self.error).is_mistake


@dataclass(frozen=True)
class Review:
    """The `decisions` in the order of play. `str()` lists the costliest mistakes.

    Attributes:
        adviser, checksum: The name of the agent that judged them, and that of its weights.
    """

    decisions: tuple[Decision, ...]
    # A stored review that lacks these was the legend's.
    adviser: str = "legend"
    checksum: str = ""

    @classmethod
    def _of(cls, decisions: Iterable[Decision]) -> "Review":
        return cls(tuple(decisions), str(ADVISER), resolve(adviser()).version)

    @property
    def mistakes(self) -> list[Decision]:
        """The players' own, the costliest first."""
        return [each for each in self._costly() if not each.is_unasked]

    @property
    def costly_passes(self) -> list[Decision]:
        """Those that the browser table made for its person, the costliest first."""
        return [each for each in self._costly() if each.is_unasked]

    def _costly(self) -> list[Decision]:
        return sorted((d for d in self.decisions if d.is_mistake), key=lambda d: -d.cost)

    def __str__(self) -> str:
        own = sum(not each.is_unasked for each in self.decisions)
        parts = [f"None of {own} decisions was clearly worse than the {self.adviser}'s."]
        if mistakes := self.mistakes:
            parts = [
                f"{len(mistakes)} of {own} decisions were clearly worse than the {self.adviser}'s. "
                "A cost is the chance of winning that was given up.",
                self._table(mistakes),
            ]
        if passes := self.costly_passes:
            parts += ["Passes that the table made for you:", self._table(passes)]
        return "\n\n".join(parts)

    def _table(self, decisions: list[Decision]) -> str:
        rows = [["played", f"the {self.adviser}'s move", "seat", "round", "move", "cost", "error"]]
        for each in decisions[:_SHOWN]:
            where = (str(number) for number in (each.seat, each.round, each.move + 1))
            moves = (f"buy {each.offer}" if m == "buy" else m for m in (each.played, each.best))
            figures = f"{each.cost:.1%}", f"{each.error:.1%}"
            rows.append([*moves, *where, *figures])
        return text_table(rows, text_columns=2)


def review(
    record: GameRecord, seats: Iterable[int] | None = None, seed: int = 0, *, progress: bool = True
) -> Review:
    """Measure each move against the adviser's, from what its seat had seen, with no hindsight.

    Both are tried in the same guesses at the hidden cards. The adviser plays on for a few turns in
    every seat, and then judges the chance of winning. Near the game's end it plays to the result.

    Args:
        record: A game, finished or not.
        seats: Whose moves to measure. Every seat's by default.
        seed: Decides the guesses.
        progress: Show a progress bar on standard error, if it takes over a second.
    """
    if not isinstance(record, GameRecord):
        raise BadTypeError(
            f"review takes a tp.Record, as from load_record, not {type(record).__name__}"
        )
    if not isinstance(seats, Iterable | None):
        raise BadTypeError(
            f"seats must be a list of numbers, such as [0], not {reprlib.repr(seats)}"
        )
    last = record.options.players - 1
    chosen = {
        whole_number("a seat", s, 0, last) for s in (range(last + 1) if seats is None else seats)
    }
    seed, show = whole_number("seed", seed, 0), true_or_false("progress", progress)
    return Review._of(judged(record, chosen, seed, progress=show))


def seats_of_interest(record: GameRecord) -> list[int]:
    """The person's, if one played, or else all."""
    seats = range(len(record.names))
    return [seat for seat in seats if record.names[seat] == PERSON] or list(seats)


def judged(
    record: GameRecord,
    seats: Collection[int],
    seed: int = 0,
    rounds: Collection[int] | None = None,
    progress: bool = False,
) -> Iterator[Decision]:
    """Each decision of those seats in those rounds, as soon as it has been measured."""
    game = record.game(0)
    chances_left: dict[tuple[int, int], float] = {}
    style = {"desc": "Reviewing", "unit": " moves", "delay": 1, "leave": False}
    moves = progress_bar(len(record.moves), progress, iterable=record.moves, **style)
    for move, played in enumerate(moves):
        seat, number = game.actor, int(game.states[0]["round"])
        if seat in seats and (rounds is None or number in rounds):
            random = np.random.default_rng([seed, move])
            best, cost, chance = _measured(game, played, chances_left.get((seat, number)), random)
            chances_left[seat, number] = max(0.0, chance - cost.mean)
            names = action_name(played), action_name(best)
            offer = game.position()["discards"][-1] if played <= BUY else ""
            yield Decision(move, seat, number, *names, *cost, move in record.unasked, offer, chance)
        game.step(played)


def _measured(
    game: Game, played: int, last_chance: float | None, random: np.random.Generator
) -> tuple[int, Cost, float]:
    """The better of the played move and the adviser's, the played one's cost, and the chance.

    `last_chance` is what the seat's last move in this round left it, if it has made one.
    """
    obs = game.observe()
    advised = int(adviser().probabilities(obs).argmax())
    (choices,) = choices_of_actions(obs["observation"][None], obs["action_mask"][None])
    if choices[played] == choices[advised]:
        if played < BUY and last_chance is not None:
            # Most decisions rightly decline an offer, and measuring them would take too long.
            return played, Cost(0.0, 0.0), last_chance
        is_last_round = game.states[0]["round"] == game.options.rounds[-1]
        worlds = _WORLDS[0] if is_last_round else _WORLDS_BEFORE_THE_LAST_ROUND
        chances = chances_after(obs, [played], worlds, int(random.integers(2**63)))
        return played, Cost(0.0, 0.0), float(chances.mean())

    # Use fresh samples at each stage, to avoid selection bias.
    for worlds in _WORLDS:
        better, worse = chances_after(obs, [advised, played], worlds, int(random.integers(2**63)))
        cost = cost_between(better, worse)
        is_clear = worlds > _WORLDS[0] and cost.mean > _ERRORS_ENOUGH * cost.error
        if is_clear or cost.mean + cost.error < _WORTH_ANOTHER_LOOK:
            break
    if cost.mean > 0:
        return advised, cost, float(better.mean())
    return played, Cost(0.0, cost.error), float(worse.mean())
