"""Results as CSV."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from tenpennies_env.evaluation.statistics.figures import (
    ComparisonFigures,
    Figures,
    TournamentFigures,
)
from tenpennies_env.progress import printable

Row = dict[str, Any]


def as_csv(result: Figures) -> str:
    data = result.to_dict()
    head, shared = _framing(data)
    if isinstance(result, TournamentFigures):
        rating_of = {rating["agent"]: rating for rating in data["ratings"]}
        matches = [match | rating_of[match["agent"]] for match in data["matches"]]
    elif isinstance(result, ComparisonFigures):
        first, second = data.pop("first"), data.pop("second")
        matches = [first | data, second]
    else:
        matches = [data]
    rows = [head | flat(match) for match in matches]
    # Only some matches have the columns of a method's seeds, or of a checksum.
    blank = dict.fromkeys(key for row in rows for key in row)
    return table_as_csv(blank | row | shared for row in rows)


def rows_as_csv(data: Row, key: str) -> str:
    """A row for each item under a key of a result's data, with all its other values."""
    head, shared = _framing(data)
    rows = data.pop(key)
    return table_as_csv(head | flat(data | row) | shared for row in rows)


def table_as_csv(rows: Iterable[Row]) -> str:
    text, writer = io.StringIO(), None
    for row in rows:
        if writer is None:
            writer = csv.DictWriter(text, list(row), lineterminator="\n")
            writer.writerow({key: as_text_cell(key) for key in row})
        writer.writerow({k: as_text_cell(v) if isinstance(v, str) else v for k, v in row.items()})
    return text.getvalue()


def _framing(data: Row) -> tuple[Row, Row]:
    """Take out the columns that come first and last."""
    versions = {f"{name}_version": version for name, version in data.pop("versions").items()}
    return {"format": data.pop("format"), "kind": data.pop("kind")}, versions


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


def as_text_cell(name: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
