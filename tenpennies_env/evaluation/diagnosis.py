"""`diagnose`: where an agent loses, found by letting a better player take over part of its game."""

import io
from dataclasses import dataclass, field
from typing import Any

from tenpennies_env.agents.by_name.names import EXPERT, MASTER
from tenpennies_env.agents.by_name.resolver import AgentSource, Opponents, resolve
from tenpennies_env.agents.seats.entrants import checksums_of
from tenpennies_env.agents.seats.takeover import KINDS, taken_over
from tenpennies_env.core.rules.options import Options
from tenpennies_env.evaluation.methods import other_seats
from tenpennies_env.evaluation.playing.schedule import Schedule
from tenpennies_env.evaluation.playing.score_sheets import Sheets
from tenpennies_env.evaluation.reports.csv_report import as_csv
from tenpennies_env.evaluation.reports.text_report import (
    checksum_notes,
    conditions,
    replaced_note,
    span,
    text_table,
)
from tenpennies_env.evaluation.statistics import intervals
from tenpennies_env.evaluation.statistics.figures import Figures, plain
from tenpennies_env.evaluation.statistics.intervals import Interval
from tenpennies_env.plotting import COLOURS, new_figure
from tenpennies_env.progress import printable


@dataclass(frozen=True)
class Takeover:
    """The agent's results when the reference makes some of its decisions.

    Attributes:
        decisions: `"buying"`, `"laying"`, `"discarding"`, or `"round 1"` to `"round 7"`.
        gain, margin_gain: In win rate and in score margin, with intervals from the paired deals.
    """

    decisions: str
    win_rate: float
    gain: float
    gain_ci: Interval
    margin_gain: float
    margin_gain_ci: Interval


@dataclass(frozen=True)
class Diagnosis(Figures):
    """What each takeover gains. `str()` gives the table for people.

    Attributes:
        win_rate: The agent's own.
        everything: The reference in the agent's place.
        moves, illegal_moves: That seat's in all the matches, and those replaced by random ones.
    """

    kind = "diagnosis"

    agent: str
    reference: str
    against: str
    games: int
    deals: int
    win_rate: float
    win_rate_ci: Interval
    takeovers: tuple[Takeover, ...]
    everything: Takeover
    moves: int
    illegal_moves: int
    seed: int
    options: Options
    checksums: dict[str, str] | None = field(default=None, kw_only=True, repr=False, hash=False)

    def __str__(self) -> str:
        first = f"{self.reference} takes over"
        rows = [
            [first, "win rate", "gain", "95% interval", "margin gain", "95% interval"],
            ["nothing", f"{self.win_rate:.1%}", "", "", "", ""],
        ]
        for each in (*self.takeovers, self.everything):
            gain = f"{each.gain:+.1%}", span(each.gain_ci, "+.1%")
            margin_gain = f"{each.margin_gain:+.1f}", span(each.margin_gain_ci, "+.1f")
            rows.append([each.decisions, f"{each.win_rate:.1%}", *gain, *margin_gain])
        best = max(self.takeovers[: len(KINDS)], key=lambda each: each.gain)
        verdict = "These games do not show a gain from any one kind of decision."
        if best.gain_ci[0] > 0:
            verdict = f"Of the kinds of decision, {best.decisions} gains most."
        if self.illegal_moves:
            verdict += f" {replaced_note(self.illegal_moves, self.moves)}"
        played = conditions(self.deals, self.options, self.seed)
        title = printable(f"{self.agent} against {self.against}: {played}")
        return "\n\n".join([title, text_table(rows), verdict, *checksum_notes(self.checksums)])

    def to_csv(self) -> str:
        """A header and a row for each takeover, with versions, options and seed."""
        data = plain(self)
        takeovers = [*data.pop("takeovers"), data.pop("everything")]
        data |= {f"agent_{key}": data.pop(key) for key in ("win_rate", "win_rate_ci")}
        return as_csv(self, [data | takeover for takeover in takeovers])

    def to_image(self, kind: str = "png") -> bytes:
        """The gains as a bar chart, in the format `"png"`, `"svg"` or `"pdf"`."""
        shown = (*self.takeovers, self.everything)
        colours = [COLOURS[each.decisions not in KINDS] for each in self.takeovers] + ["grey"]
        below = [100 * (each.gain - each.gain_ci[0]) for each in shown]
        above = [100 * (each.gain_ci[1] - each.gain) for each in shown]
        with new_figure(7, 4.2) as figure:
            axes = figure.subplots()
            labels, gains = [each.decisions for each in shown], [100 * each.gain for each in shown]
            axes.barh(labels, gains, xerr=[below, above], color=colours, capsize=3)
            axes.axvline(0, color="black", linewidth=0.8)
            axes.invert_yaxis()
            axes.spines[["top", "right"]].set_visible(False)
            axes.set_xlabel("gain in win rate (points), with its 95% interval")
            axes.set_ylabel(printable(f"{self.reference} takes over"))
            title = f"{self.agent} wins {self.win_rate:.1%} against {self.against}"
            axes.set_title(printable(title), wrap=True)
            figure.savefig(image := io.BytesIO(), format=kind, dpi=130)
        return image.getvalue()


def diagnose(
    agent: AgentSource,
    against: Opponents = EXPERT,
    *,
    reference: AgentSource = MASTER,
    players: int = 2,
    games: int = 2000,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    on_illegal: str = "raise",
    concurrent: int = 1,
    **options: Any,
) -> Diagnosis:
    """Let a reference player take over one kind of decision, or one round, at a time.

    Every match plays `games` games on the same deals. The other arguments are those of `evaluate`.
    """
    options = {"players": players, **options}
    schedule = Schedule(games, seed, workers, progress, options, on_illegal, concurrent)
    entrant, reference_player = resolve(agent), resolve(reference)
    others = other_seats(against, schedule.options.players)
    parts = [*KINDS, *(f"round {number}" for number in schedule.options.rounds)]
    # The two play alone first, so that a fault of their own is reported under their own name.
    hybrids = [taken_over(entrant, reference_player, part) for part in parts]
    matches = others.lineups([entrant, reference_player, *hybrids])
    alone, *helped = played = schedule.play(matches, is_mixed=others.is_mixed)
    everything, *takeovers = (
        _takeover(part, sheets, alone)
        for part, sheets in zip(["everything", *parts], helped, strict=True)
    )
    return Diagnosis(
        agent=entrant.name,
        reference=reference_player.name,
        against=others.name,
        games=alone.wins.size,
        deals=schedule.deals,
        win_rate=float(alone.wins.mean()),
        win_rate_ci=intervals.rate_interval(alone.wins),
        takeovers=tuple(takeovers),
        everything=everything,
        moves=sum(int(sheets.decisions[..., 0].sum()) for sheets in played),
        illegal_moves=sum(int(sheets.illegal[..., 0].sum()) for sheets in played),
        seed=schedule.seed,
        options=schedule.options,
        checksums=checksums_of([entrant, reference_player, *others.entrants]),
    )


def _takeover(decisions: str, helped: Sheets, alone: Sheets) -> Takeover:
    margins = helped.margins - alone.margins
    return Takeover(
        decisions=decisions,
        win_rate=float(helped.wins.mean()),
        gain=float((helped.wins - alone.wins).mean()),
        gain_ci=intervals.rate_difference_interval(helped.wins, alone.wins),
        margin_gain=float(margins.mean()),
        margin_gain_ci=intervals.mean_interval(margins),
    )
