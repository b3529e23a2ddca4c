"""Results as CSV."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from tenpennies_env.evaluation.statistics.figures import (
    FORMAT,
    ComparisonFigures,
    Figures,
    TournamentFigures,
    plain,
    versions,
)
from tenpennies_env.progress import printable

Row = dict[str, Any]


def matches_as_csv(result: Figures) -> str:
    data = plain(result)
    if isinstance(result, TournamentFigures):
        rating_of = {rating["agent"]: rating for rating in data["ratings"]}
        return as_csv(result, [match | rating_of[match["agent"]] for match in data["matches"]])
    if isinstance(result, ComparisonFigures):
        first, second = data.pop("first"), data.pop("second")
        return as_csv(result, [first | data, second])
    return as_csv(result, [data])


def as_csv(result: Figures, parts: Iterable[Row]) -> str:
    """A row for each part of a result, between its kind and the versions."""
    rows = [{"format": FORMAT, "kind": result.kind} | flat(part) for part in parts]
    # Only some matches have the columns of a method's seeds, or of a checksum.
    blank = dict.fromkeys(key for row in rows for key in row)
    last = {f"{name}_version": version for name, version in versions().items()}
    return table_as_csv(blank | row | last for row in rows)


def table_as_csv(rows: Iterable[Row]) -> str:
    text, writer = io.StringIO(), None
    for row in rows:
        if writer is None:
            writer = csv.DictWriter(text, list(row), lineterminator="\n")
            writer.writerow({key: _text_cell(key) for key in row})
        writer.writerow({k: _text_cell(v) if isinstance(v, str) else v for k, v in row.items()})
    return text.getvalue()


def flat(match: Row) -> Row:
    row: Row = {}
    by_round: Row = {}
    for key, value in match.items():
        if isinstance(value, str | None):
            row[key] = value
        elif key.endswith("_ci") and isinstance(value, list):
            row[f"{key}_low"], row[f"{key}_high"] = value
        elif key == "options":
            row |= value | {"rounds": " ".join(map(str, value["rounds"]))}
        elif key in ("rounds", "opponent_rounds"):
            for figures in value:
                prefix = f"{key.removesuffix('s')}_{figures['round']}"
                by_round |= {f"{prefix}_{k}": v for k, v in figures.items() if k != "round"}
        elif key == "checksums":
            row[key] = " ".join(f"{name}={checksum}" for name, checksum in value.items())
        elif key == "illegal":
            row |= {f"illegal_{name}": count for name, count in value.items()}
        elif key == "opponents":
            for place, figures in enumerate(value, start=1):
                row |= {f"opponent_{place}_{k}": v for k, v in flat(figures).items()}
        else:
            row[key] = " ".join(map(str, value)) if isinstance(value, list) else value
    return row | by_round


def _text_cell(name: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
