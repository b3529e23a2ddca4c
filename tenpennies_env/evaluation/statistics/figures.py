"""The figures of a result, as plain data. The reports read them, and `results` joins the two."""

import dataclasses
import math
import platform
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any, ClassVar, Generic, TypeVar

from tenpennies_env import __version__
from tenpennies_env.core.observation.layout import OBSERVATION_VERSION
from tenpennies_env.core.rules.options import Options
from tenpennies_env.evaluation.statistics.intervals import Interval
from tenpennies_env.exceptions import BadValueError

FORMAT = 1


def versions() -> dict[str, str]:
    return {
        "tenpennies_env": __version__,
        "observation": str(OBSERVATION_VERSION),
        "python": platform.python_version(),
        "numpy": metadata.version("numpy"),
        "numba": metadata.version("numba"),
    }


class Figures:
    kind: ClassVar[str]

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data, with the versions that produced it. An unbounded end is None."""
        return {"format": FORMAT, "kind": self.kind, **plain(self), "versions": versions()}


def plain(value: Any) -> Any:
    """As JSON data."""
    if dataclasses.is_dataclass(value):
        # A part that applies only to some results is left out of the others.
        return {
            part.name: plain(found)
            for part in dataclasses.fields(value)
            if (found := getattr(value, part.name)) is not None or not part.kw_only
        }
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@dataclass(frozen=True)
class RoundFigures:
    """One round, for one player, as means over the games.

    Attributes:
        round: Its number, 1 to 7.
        points: Points scored.
        contract_made: How often the contract was laid.
        went_out: How often the player's hand was the one that emptied.
        blocked: How often the round ended with nobody out.
        pennies_spent: Buys made.
    """

    round: int
    points: float
    contract_made: float
    went_out: float
    blocked: float
    pennies_spent: float


@dataclass(frozen=True)
class OpponentFigures:
    """One opponent at a mixed table, with the figures that the agent has."""

    agent: str
    win_rate: float
    win_rate_ci: Interval
    mean_score: float
    mean_score_ci: Interval
    score_margin: float
    score_margin_ci: Interval
    money: float
    money_ci: Interval
    illegal_moves: int


@dataclass(frozen=True)
class IllegalMoves:
    """Those that were replaced by random ones.

    Attributes:
        moves, decisions: The agent's illegal moves, and all its moves.
        games: In how many games it made one.
        opponent_moves: The illegal moves of all the others.
    """

    moves: int
    decisions: int
    games: int
    opponent_moves: int


@dataclass(frozen=True)
class EvaluationFigures(Figures):
    """One agent's results against its opponents. Each `_ci` is a 95% interval.

    Attributes:
        agent, against: The names of the two.
        games, deals: Each deal was played once with the agent in each seat.
        win_rate: A tie counts as its share.
        mean_score: Points in a game; lower is better.
        score_margin: The opponents' mean score less the agent's; higher is better.
        money: Pennies won from the pot, less those paid in.
        effective_games: How many independent games would give as precise a win rate.
        variance_saved, margin_variance_saved: The part of the variance of the win rate, and of
            the margin, that duplicate deals removed. None if no game differed from another.
        rounds, opponent_rounds: Figures by round, for the agent and for the mean opponent.
        seed, options: With `games`, these repeat the evaluation.
        agents, win_rates: For a method, each seed's name and win rate. Each played `games` games.
            The other figures are their means, and the intervals cover the seeds too.
        opponents: Each one's figures, if several were named.
        illegal: With `on_illegal="random"`, how often that was needed.
        checksums: By name, that of `adviser` if it played, since its play may improve.
        games_from_records: With `resume`, how many of the games had been played before.
    """

    kind = "evaluation"

    agent: str
    against: str
    games: int
    deals: int
    win_rate: float
    win_rate_ci: Interval
    mean_score: float
    mean_score_ci: Interval
    score_margin: float
    score_margin_ci: Interval
    money: float
    money_ci: Interval
    effective_games: float
    variance_saved: float | None
    margin_variance_saved: float | None
    rounds: tuple[RoundFigures, ...] = field(repr=False)
    opponent_rounds: tuple[RoundFigures, ...] = field(repr=False)
    seed: int
    options: Options
    agents: tuple[str, ...] | None = field(default=None, kw_only=True, repr=False)
    win_rates: tuple[float, ...] | None = field(default=None, kw_only=True, repr=False)
    opponents: tuple[OpponentFigures, ...] | None = field(default=None, kw_only=True, repr=False)
    illegal: IllegalMoves | None = field(default=None, kw_only=True, repr=False)
    checksums: dict[str, str] | None = field(default=None, kw_only=True, repr=False, hash=False)
    games_from_records: int | None = field(default=None, kw_only=True, repr=False, compare=False)


Match = TypeVar("Match", bound=EvaluationFigures, covariant=True)


@dataclass(frozen=True)
class ComparisonFigures(Figures, Generic[Match]):
    """Two agents or methods on the same deals against the same opponent.

    Attributes:
        first, second: Each one's own evaluation.
        win_rate_difference, score_margin_difference: The first's less the second's, each with a
            95% interval from the paired deals, which covers a method's seeds too.
        narrowed_most_by: With a method, whether more `"seeds"` or more `"games"` would tell most.
    """

    kind = "comparison"

    first: Match
    second: Match
    win_rate_difference: float
    win_rate_difference_ci: Interval
    score_margin_difference: float
    score_margin_difference_ci: Interval
    narrowed_most_by: str | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Rating:
    """An agent's rating on the Elo scale, relative to greedy, with its 95% interval."""

    agent: str
    elo: float
    elo_ci: Interval


@dataclass(frozen=True)
class TournamentFigures(Figures, Generic[Match]):
    """A round robin.

    Attributes:
        ratings: Best first.
        anchor: The name of the agent that is rated 0.
        matches: The cross table, row by row: an evaluation for each ordered pair. Heads-up, a
            pair's two are the same games, seen from either side.
        games_played: In all.
        seed, options: With a match's `games`, these repeat the tournament.
    """

    kind = "tournament"

    ratings: tuple[Rating, ...]
    anchor: str
    matches: tuple[Match, ...] = field(repr=False)
    games_played: int
    seed: int
    options: Options

    def match(self, agent: str, against: str) -> Match:
        """One cell of the cross table."""
        for match in self.matches:
            if (match.agent, match.against) == (agent, against):
                return match
        names = [rating.agent for rating in self.ratings]
        raise BadValueError(f"{agent!r} did not meet {against!r}; the agents are {names}")
