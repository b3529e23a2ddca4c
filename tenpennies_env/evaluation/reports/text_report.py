"""Results as tables for people."""

import math
import re
from collections.abc import Mapping, Sequence

from tenpennies_env.core.rules.contracts import contract_name
from tenpennies_env.core.rules.options import Options
from tenpennies_env.evaluation.statistics.figures import (
    ComparisonFigures,
    EvaluationFigures,
    Figures,
    OpponentFigures,
    TournamentFigures,
)
from tenpennies_env.evaluation.statistics.intervals import Interval
from tenpennies_env.progress import printable

# Each headline figure's label and number format, by its attribute.
FIGURES = {
    "win_rate": ("win rate", ".1%"),
    "mean_score": ("mean score", ".1f"),
    "score_margin": ("score margin", "+.1f"),
    "money": ("money (pennies)", "+.1f"),
}


def span(interval: Interval, style: str) -> str:
    low, high = interval
    return f"{low:{style}} to {high:{style}}" if math.isfinite(high) else "unknown"


def changed_options(options: Options) -> list[str]:
    """Those besides the players that are not the standard ones."""
    standard = vars(Options(options.players))
    return [f"{name}={value}" for name, value in vars(options).items() if value != standard[name]]


def options_in_words(options: Options) -> list[str]:
    """The same for people, such as `"rounds 1 2 5"` and `"2 decks"`."""
    rounds, pennies = " ".join(map(str, options.rounds)), options.pennies
    words = {
        "rounds": f"rounds {rounds}" if len(options.rounds) > 1 else f"round {rounds} alone",
        "pennies": {None: "unlimited pennies", 1: "1 penny"}.get(pennies, f"{pennies} pennies"),
        "reshuffles": f"{options.reshuffles} reshuffle{'s' * (options.reshuffles != 1)}",
        "decks": f"{options.decks} deck{'s' * (options.decks != 1)}",
        "buy_own_discard": "no buying of one's own discard",
    }
    return [words[change.partition("=")[0]] for change in changed_options(options)]


def conditions(deals: int, options: Options, seed: int) -> str:
    """The games, the seed and every option that is not the standard one."""
    games = f"{deals * options.players:,} games on {deals:,} deal{'s' * (deals != 1)}"
    parts = [games, f"{options.players} players", *options_in_words(options), f"seed {seed}"]
    return ", ".join(parts)


def conditions_of(match: EvaluationFigures) -> str:
    return conditions(match.deals, match.options, match.seed)


def sweep_note(result: TournamentFigures[EvaluationFigures]) -> str:
    """A warning if some match's result is too one-sided to say how large the gap is."""
    if any(match.win_rate in (0, 1) for match in result.matches):
        return "A match won or lost entirely shows only that the gap is large, not how large."
    return ""


def as_text(result: Figures) -> str:
    if isinstance(result, TournamentFigures):
        blocks = _tournament(result)
    elif isinstance(result, ComparisonFigures):
        blocks = _comparison(result)
    else:
        assert isinstance(result, EvaluationFigures)
        blocks = _evaluation(result)
    return "\n\n".join(block for block in blocks if block)


def text_table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column < text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    )


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$!@#]|:(?=/)", r"\\\g<0>", printable(text))


def markdown_table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    head, *body = ([markdown_text(cell) for cell in row] for row in rows)
    rule = ["---" if column < text_columns else "--:" for column in range(len(head))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))


def replaced_note(illegal_moves: int, decisions: int) -> str:
    return (
        f"Illegal moves, replaced by random ones: {illegal_moves:,} of {decisions:,} "
        f"({illegal_moves / decisions:.1%})."
    )


def checksum_notes(*results: Mapping[str, str] | None) -> list[str]:
    merged = {name: value for checksums in results for name, value in (checksums or {}).items()}
    return [printable(f"{name} had the checksum {value}.") for name, value in merged.items()]


def _illegal_note(match: EvaluationFigures) -> str:
    if match.illegal is None:
        return ""
    illegal = match.illegal
    return printable(
        f"Illegal moves, replaced by random ones: {illegal.moves:,} of {match.agent}'s "
        f"{illegal.decisions:,} ({illegal.moves / max(1, illegal.decisions):.1%}), in "
        f"{illegal.games:,} of its games; {illegal.opponent_moves:,} of {match.against}'s."
    )


def _everyone(match: EvaluationFigures) -> str:
    if match.opponents is None:
        return ""
    rows = [["", "win rate", "95% interval", "mean score", "score margin", "money"]]
    everyone: list[EvaluationFigures | OpponentFigures] = [match, *match.opponents]
    for each in everyone:
        figures = [f"{getattr(each, name):{style}}" for name, (_, style) in FIGURES.items()]
        rows.append([each.agent, figures[0], span(each.win_rate_ci, ".1%"), *figures[1:]])
    return text_table(rows)


def _evaluation(match: EvaluationFigures) -> list[str]:
    headline = [["", "", "95% interval"]] + [
        [label, f"{getattr(match, name):{style}}", span(getattr(match, f"{name}_ci"), style)]
        for name, (label, style) in FIGURES.items()
    ]
    by_round = [["round", "points", "contract", "went out", "pennies", "blocked"]] + [
        [
            f"{ours.round} {contract_name(ours.round)}",
            f"{ours.points:.1f} / {theirs.points:5.1f}",
            f"{ours.contract_made:.0%} / {theirs.contract_made:4.0%}",
            f"{ours.went_out:.0%} / {theirs.went_out:4.0%}",
            f"{ours.pennies_spent:.1f} / {theirs.pennies_spent:.1f}",
            f"{ours.blocked:.1%}",
        ]
        for ours, theirs in zip(match.rounds, match.opponent_rounds, strict=True)
    ]
    others = "the mean opponent" if match.opponents else match.against
    notes = [f"An even share of the wins is {1 / match.options.players:.1%}."]
    if match.win_rates:
        notes.append(_seeds_note(match))
    elif match.variance_saved is not None and match.margin_variance_saved is not None:
        notes.append(
            f"Duplicate deals saved {match.variance_saved:.0%} of the win rate's variance, and "
            f"{match.margin_variance_saved:.0%} of the margin's."
        )
    if match.games_from_records is not None:
        notes.append(f"{match.games_from_records:,} of the games came from the folder of records.")
    return [
        printable(f"{match.agent} against {match.against}: {conditions_of(match)}"),
        text_table(headline),
        _everyone(match),
        "\n".join(notes),
        _illegal_note(match),
        *checksum_notes(match.checksums),
        printable(f"By round, {match.agent} / {others}:") + "\n" + text_table(by_round),
    ]


def _seeds_note(match: EvaluationFigures) -> str:
    if match.win_rates is None:
        return ""
    rates = ", ".join(f"{rate:.1%}" for rate in match.win_rates)
    return printable(
        f"{match.agent} is the mean of {len(match.win_rates)} seeds, which won {rates}. Its "
        "intervals cover both the seeds and the deals."
    )


def _verdict(result: ComparisonFigures[EvaluationFigures]) -> str:
    low, high = result.win_rate_difference_ci
    finding = "These games do not show which wins more often"
    if low > 0 or high < 0:
        winner = result.first if low > 0 else result.second
        finding = f"The difference is real: {winner.agent} wins more often"
    if result.narrowed_most_by is None:
        return f"{finding}. More games would narrow the interval."
    return f"{finding}, and more {result.narrowed_most_by} would narrow the interval most."


def _comparison(result: ComparisonFigures[EvaluationFigures]) -> list[str]:
    first, second = result.first, result.second
    rows = [["", "win rate", "95% interval", "score margin", "95% interval"]]
    for name, figures, suffix, style in (
        (first.agent, first, "", ".1%"),
        (second.agent, second, "", ".1%"),
        ("difference", result, "_difference", "+.1%"),
    ):
        rows.append([name])
        for figure, form in ((f"win_rate{suffix}", style), (f"score_margin{suffix}", "+.1f")):
            value, interval = getattr(figures, figure), getattr(figures, f"{figure}_ci")
            rows[-1] += [f"{value:{form}}", span(interval, form)]
    title = (
        f"{first.agent} and {second.agent}, each against {first.against}: {conditions_of(first)}"
    )
    return [
        printable(title),
        text_table(rows),
        printable(_verdict(result)),
        "\n".join(filter(None, map(_seeds_note, (first, second)))),
        *map(_illegal_note, (first, second)),
        *checksum_notes(first.checksums, second.checksums),
    ]


def _tournament(result: TournamentFigures[EvaluationFigures]) -> list[str]:
    ladder = [["#", "agent", "Elo", "95% interval"]]
    cross = [["#", "agent", *(str(place + 1) for place in range(len(result.ratings)))]]
    rates = {(match.agent, match.against): f"{match.win_rate:.1%}" for match in result.matches}
    for place, rating in enumerate(result.ratings, start=1):
        interval = "anchor" if rating.agent == result.anchor else span(rating.elo_ci, "+.0f")
        ladder.append([str(place), rating.agent, f"{rating.elo:+.0f}", interval])
        row = [rates.get((rating.agent, other.agent), "-") for other in result.ratings]
        cross.append([str(place), rating.agent, *row])
    return [
        f"Round robin. Each match: {conditions_of(result.matches[0])}",
        text_table(ladder, text_columns=2),
        f"{cross_table_caption(result)}\n{text_table(cross, text_columns=2)}",
        lead_note(result),
        sweep_note(result),
        match_notes(result),
    ]


def lead_note(result: TournamentFigures[EvaluationFigures]) -> str:
    """The ratings' intervals are from the anchor, and do not say this."""
    first, second = (rating.agent for rating in result.ratings[:2])
    own, even = result.match(first, second), 1 / result.options.players
    evidence, signs = f"it won {_share(own)} of their games", {_sign(own, even)}
    if result.options.players > 2:
        other = result.match(second, first)
        evidence = f"alone among the other, {first} won {_share(own)} and {second} {_share(other)}"
        signs.add(-_sign(other, even))
    if signs == {1}:
        finding = f"The lead of {first} over {second} is significant"
    elif signs == {-1}:
        finding = f"{first} has the best rating, but significantly loses to {second}"
    elif signs == {0}:
        finding = f"The lead of {first} over {second} is not significant"
    elif 0 in signs:
        better = first if 1 in signs else second
        finding = f"Of the two matches of {first} and {second}, only one clearly favours {better}"
    else:
        finding = f"The two matches of {first} and {second} disagree on which is stronger"
    return printable(f"{finding}: {evidence}, where an even share is {even:.1%}.")


def _share(match: EvaluationFigures) -> str:
    return f"{match.win_rate:.1%} (95% interval {span(match.win_rate_ci, '.1%')})"


def _sign(match: EvaluationFigures, even: float) -> int:
    """1 if it won clearly more than an even share, and -1 if clearly less."""
    low, high = match.win_rate_ci
    return (low > even) - (high < even)


def match_notes(result: TournamentFigures[EvaluationFigures]) -> str:
    faulty = [match for match in result.matches if match.illegal and match.illegal.moves]
    checksums = checksum_notes(*(match.checksums for match in result.matches))
    return "\n".join([*map(_illegal_note, faulty), *checksums])


def cross_table_caption(result: TournamentFigures[EvaluationFigures]) -> str:
    players = result.options.players
    if players == 2:
        return "Win rate of the row against the column."
    return (
        f"Win rate of the row, alone among {players - 1} of the column. "
        f"An even share is {1 / players:.1%}."
    )
