"""`scorecard`: one fixed protocol against the frozen opponents, for results that can be cited."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, overload

import numpy as np

from tenpennies_env.agents.by_name.names import BuiltIn
from tenpennies_env.agents.by_name.resolver import resolve
from tenpennies_env.agents.seats.entrants import checksums_of
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.runtime.checks import true_or_false
from tenpennies_env.evaluation.methods import MethodSource, method_of
from tenpennies_env.evaluation.playing.schedule import Schedule
from tenpennies_env.evaluation.playing.score_sheets import Sheets
from tenpennies_env.evaluation.reports.csv_report import as_csv, flat
from tenpennies_env.evaluation.reports.text_report import (
    checksum_notes,
    markdown_table,
    markdown_text,
    options_in_words,
    replaced_note,
    span,
    text_table,
)
from tenpennies_env.evaluation.statistics import intervals
from tenpennies_env.evaluation.statistics.figures import Figures, plain
from tenpennies_env.evaluation.statistics.intervals import Interval
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.progress import printable, progress_bar

MAX_METHODS = 20


class Test(NamedTuple):
    against: str
    options: dict[str, Any]


# Papers cite these. Any change to the tests, the games or the seed makes a new version.
PROTOCOL_VERSION, PROTOCOL_GAMES, PROTOCOL_SEED = 1, 1000, 1010
PROTOCOL = (
    Test("greedy", {"players": 2}),
    Test("expert", {"players": 2}),
    Test("champion", {"players": 2}),
    Test("expert", {"players": 4}),
    Test("champion", {"players": 4}),
    Test("expert", {"players": 8}),
    Test("champion", {"players": 8}),
    Test("expert", {"players": 2, "decks": 2}),
    Test("expert", {"players": 2, "reshuffles": 30}),
    Test("expert", {"players": 4, "pennies": 5}),
)


@dataclass(frozen=True)
class ScorecardRow:
    """One test, with the agents' mean. Each `_ci` is a 95% interval.

    Attributes:
        games: That each agent played.
        times_fair_share: The win rate times the number of players.
        blocked: The share of the rounds that ended with nobody out.
        win_rates: Each agent's own.
        moves, illegal_moves: Those of all the agents, and those replaced by random ones.
    """

    against: str
    players: int
    options: Options
    games: int
    win_rate: float
    win_rate_ci: Interval
    times_fair_share: float
    score_margin: float
    score_margin_ci: Interval
    blocked: float
    win_rates: tuple[float, ...]
    moves: int
    illegal_moves: int


class _Table(Figures, ABC):
    def __str__(self) -> str:
        title, *notes = map(printable, self._captions())
        return "\n\n".join([title, text_table(self._cells(), text_columns=3), *notes])

    def to_markdown(self) -> str:
        """The table and its notes, for a paper or a README."""
        title, *notes = map(markdown_text, self._captions())
        return "\n\n".join([title, markdown_table(self._cells(), text_columns=3), *notes])

    @abstractmethod
    def _captions(self) -> list[str]:
        """The title, and then the notes."""

    @abstractmethod
    def _cells(self) -> list[list[str]]: ...


@dataclass(frozen=True)
class Scorecard(_Table):
    """An agent's results under the protocol, or a method's over its training seeds.

    Attributes:
        protocol: Its version.
        is_standard: False if the games or the seed were not the protocol's.
    """

    kind = "scorecard"

    agents: tuple[str, ...]
    protocol: int
    is_standard: bool
    games: int
    seed: int
    rows: tuple[ScorecardRow, ...]
    checksums: dict[str, str] | None = field(default=None, kw_only=True, repr=False, hash=False)

    def to_csv(self) -> str:
        """A header and a row for each test, with versions, options and seed."""
        data = plain(self) | {"agents": ", ".join(self.agents)}
        rows = data.pop("rows")
        return as_csv(self, [data | row for row in rows])

    def _version(self) -> str:
        changed = f", not standard ({self.games:,} games a row, seed {self.seed})"
        return f"Ten Pennies scorecard {self.protocol}{'' if self.is_standard else changed}"

    def _captions(self) -> list[str]:
        captions = [f"{self._version()}: {', '.join(self.agents)}"]
        if len(self.agents) > 1:
            captions.append(
                f"Means over {len(self.agents)} agents, taken as training seeds of one method. "
                "The intervals cover the spread between them."
            )
        if illegal := sum(row.illegal_moves for row in self.rows):
            captions.append(replaced_note(illegal, sum(row.moves for row in self.rows)))
        return captions + checksum_notes(self.checksums)

    def _cells(self) -> list[list[str]]:
        head = ["against", "seats", "options", "win rate", "95% interval", "x fair share"]
        return [[*head, "margin", "blocked"]] + [
            [
                row.against,
                str(row.players),
                ", ".join(options_in_words(row.options)) or "standard",
                f"{row.win_rate:.1%}",
                span(row.win_rate_ci, ".1%"),
                f"{row.times_fair_share:.2f}",
                f"{row.score_margin:+.0f}",
                f"{row.blocked:.0%}",
            ]
            for row in self.rows
        ]


@dataclass(frozen=True)
class Scorecards(_Table):
    """Several methods under the protocol, with a column for each.

    Attributes:
        methods: Each one's `Scorecard`, by its name.
    """

    kind = "scorecards"

    methods: dict[str, Scorecard]

    def to_csv(self) -> str:
        """A header and a row for each test. A method's columns end in its name."""
        lines: dict[int, dict[str, Any]] = {}
        for name, card in plain(self.methods).items():
            for number, row in enumerate(card["rows"]):
                line = lines.setdefault(number, {})
                line |= {key: card[key] for key in ("protocol", "is_standard", "seed")}
                line |= {key: row.pop(key) for key in ("against", "options", "games")}
                del row["players"]
                row |= {key: card[key] for key in card.keys() & {"checksums"}}
                line |= {f"{key}:{name}": cell for key, cell in flat(row).items()}
        return as_csv(self, lines.values())

    def _captions(self) -> list[str]:
        cards = self.methods.items()
        captions = [f"{next(iter(cards))[1]._version()}: win rates with their 95% intervals"]
        if seeds := [f"{len(card.agents)} for {name}" for name, card in cards if card.agents[1:]]:
            captions.append(f"Means over seeds, which the intervals cover too: {', '.join(seeds)}.")
        for name, card in cards:
            if illegal := sum(row.illegal_moves for row in card.rows):
                note = replaced_note(illegal, sum(row.moves for row in card.rows))
                captions.append(f"{name}. {note}")
            captions += checksum_notes(card.checksums)
        return captions

    def _cells(self) -> list[list[str]]:
        cells = [row[:3] for row in next(iter(self.methods.values()))._cells()]
        for name, card in self.methods.items():
            shares = (f"{row.win_rate:.1%} ({span(row.win_rate_ci, '.1%')})" for row in card.rows)
            for line, cell in zip(cells, [name, *shares], strict=True):
                line.append(cell)
        return cells


@overload
def scorecard(agents: Mapping[str, MethodSource], **settings: Any) -> Scorecards: ...
@overload
def scorecard(agents: MethodSource, **settings: Any) -> Scorecard: ...
def scorecard(  # type: ignore[misc]
    agents: MethodSource | Mapping[str, MethodSource],
    *,
    games: int = PROTOCOL_GAMES,
    seed: int = PROTOCOL_SEED,
    workers: int | None = None,
    progress: bool = False,
    on_illegal: str = "raise",
    concurrent: int = 1,
) -> Scorecard | Scorecards:
    """Measure an agent under the fixed protocol.

    Args:
        agents: An agent or a method, as `evaluate` takes them. Or a dict of up to 20 of them by
            name, for a column each.
        games: For each agent in each row. With other games or another seed, the scorecard says
            that it is not standard.

    The other arguments are those of `evaluate`.
    """
    schedules = [
        Schedule(games, seed, workers, False, test.options, on_illegal, concurrent)
        for test in PROTOCOL
    ]
    if not isinstance(agents, Mapping):
        methods = {"": method_of(agents)}
    elif 1 <= len(agents) <= MAX_METHODS and all(isinstance(name, str) for name in agents):
        methods = {name: method_of(source) for name, source in agents.items()}
    else:
        raise BadValueError(f"a scorecard takes 1 to {MAX_METHODS} methods, with text as names")
    entrants = [entrant for method in methods.values() for entrant in method.entrants]
    rows: dict[str, list[ScorecardRow]] = {name: [] for name in methods}
    total = len(entrants) * sum(each.deals * each.options.players for each in schedules)
    show = true_or_false("progress", progress)
    with progress_bar(total, show, unit="game", leave=False) as bar:
        for test, schedule in zip(PROTOCOL, schedules, strict=True):
            others = [resolve(BuiltIn(test.against))] * (schedule.options.players - 1)
            played = iter(schedule.play([(entrant, *others) for entrant in entrants], bar=bar))
            for name, method in methods.items():
                own = [next(played) for _ in method.entrants]
                rows[name].append(_row(test.against, schedule.options, own))
    cards = {
        name: Scorecard(
            agents=tuple(entrant.name for entrant in method.entrants),
            protocol=PROTOCOL_VERSION,
            is_standard=(games, seed) == (PROTOCOL_GAMES, PROTOCOL_SEED),
            games=int(games),
            seed=int(seed),
            rows=tuple(rows[name]),
            checksums=checksums_of(method.entrants),
        )
        for name, method in methods.items()
    }
    return Scorecards(cards) if isinstance(agents, Mapping) else cards[""]


def _row(against: str, options: Options, played: Sequence[Sheets]) -> ScorecardRow:
    wins = np.array([sheets.wins for sheets in played])
    margins = np.array([sheets.margins for sheets in played])
    return ScorecardRow(
        against=against,
        players=options.players,
        options=options,
        games=wins[0].size,
        win_rate=float(wins.mean()),
        win_rate_ci=intervals.rate_interval_over_agents(wins),
        times_fair_share=float(wins.mean()) * options.players,
        score_margin=float(margins.mean()),
        score_margin_ci=intervals.mean_interval_over_agents(margins),
        blocked=float(np.mean([sheets.blocked.mean() for sheets in played])),
        win_rates=tuple(wins.mean(axis=(1, 2)).tolist()),
        moves=sum(int(sheets.decisions[..., 0].sum()) for sheets in played),
        illegal_moves=sum(int(sheets.illegal[..., 0].sum()) for sheets in played),
    )
