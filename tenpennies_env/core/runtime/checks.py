"""Checks on users' values, with errors that name the value."""

import difflib
import operator
import reprlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from tenpennies_env.exceptions import BadTypeError, BadValueError


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    """`value` as an int from `low` to `high`. Booleans and floats are refused."""
    try:
        if isinstance(value, bool | np.bool_):
            raise TypeError
        number = operator.index(value)
    except TypeError:
        raise BadTypeError(f"{name} must be a whole number, not {reprlib.repr(value)}") from None
    if number < low or (high is not None and number > high):
        allowed = f"at least {low}" if high is None else f"from {low} to {high}"
        raise BadValueError(f"{name} must be {allowed}, not {number}")
    return number


def true_or_false(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise BadTypeError(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def one_of(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise BadValueError(f"{name} must be one of {listed}, not {reprlib.repr(value)}")
    return value


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error that offers the nearest known word, or nothing."""
    meant = misspelling_of(word, known, likeness=0.6)
    return f" Did you mean {meant!r}?" if meant else ""


def misspelling_of(word: str, known: Iterable[str], likeness: float = 0.8) -> str | None:
    """The nearest known word, if it is so alike. By default, one that was surely meant."""
    nearest = difflib.get_close_matches(word[:100].lower(), list(known), n=1, cutoff=likeness)
    return nearest[0] if nearest else None


def known_keys(what: str, given: Any, known: Collection[str]) -> None:
    """A misspelt key must not pass for a missing one, whose default would mean something else."""
    if not isinstance(given, Mapping):
        raise BadValueError(f"{what} must be a JSON object, not {reprlib.repr(given)}")
    for key in given:
        if key not in known:
            hint = suggestion(str(key), known) or " Leave it out."
            raise BadValueError(f"{reprlib.repr(key)} is no field of {what}.{hint}")
