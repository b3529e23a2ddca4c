"""Results as CSV."""

import csv
import io
from typing import Any

from tenpennies_env.evaluation.figures import ComparisonFigures, Figures, TournamentFigures
from tenpennies_env.evaluation.text_report import printable

Row = dict[str, Any]


def as_csv(result: Figures) -> str:
    data = result.to_dict()
    shared = {f"{name}_version": version for name, version in data.pop("versions").items()}
    head = {"format": data.pop("format"), "kind": data.pop("kind")}
    if isinstance(result, TournamentFigures):
        rating_of = {rating["agent"]: rating for rating in data["ratings"]}
        matches = [match | rating_of[match["agent"]] for match in data["matches"]]
    elif isinstance(result, ComparisonFigures):
        first, second = data.pop("first"), data.pop("second")
        matches = [first | data, second]
    else:
        matches = [data]
    rows = [head | _flat(match) | shared for match in matches]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _flat(match: Row) -> Row:
    row: Row = {}
    by_round: Row = {}
    for key, value in match.items():
        if key.endswith("_ci"):
            row[f"{key}_low"], row[f"{key}_high"] = value
        elif key == "options":
            row |= value | {"rounds": " ".join(map(str, value["rounds"]))}
        elif key.endswith("rounds"):
            for figures in value:
                prefix = f"{key.removesuffix('s')}_{figures['round']}"
                by_round |= {f"{prefix}_{k}": v for k, v in figures.items() if k != "round"}
        else:
            row[key] = as_text_cell(value) if isinstance(value, str) else value
    return row | by_round


def as_text_cell(name: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
