"""The flags for the game's options, which several commands share."""

import argparse
from typing import Any

from tenpennies_env.core.rules.options import (
    MAX_DECKS,
    MAX_PENNIES,
    MAX_RESHUFFLES,
    OPTION_NAMES,
    Options,
)


def number_list(text: str) -> tuple[int, ...]:
    """Numbers written as `2,3,4` or `1-4` or a mix."""
    numbers: list[int] = []
    try:
        for part in text.replace(",", " ").split():
            first, _, last = part.partition("-")
            if not 0 <= int(last or first) - int(first) < 100:
                raise ValueError
            numbers += range(int(first), int(last or first) + 1)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected numbers as in 2,3 or 2-5, not {text!r}"
        ) from None
    return tuple(numbers)


def _penny_limit(text: str) -> int | None:
    if text.lower() in ("none", "unlimited"):
        return None
    try:
        return int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number or 'none', not {text!r}") from None


def add_game_flags(parser: argparse.ArgumentParser, *, players: bool = True) -> None:
    """Add the flags. One that is not given leaves no attribute on the arguments."""
    group = parser.add_argument_group("game options", argument_default=argparse.SUPPRESS)
    if players:
        group.add_argument("--players", type=int, help="seats at the table, 2-8 (default: 2)")
    group.add_argument("--rounds", type=number_list, help="as in 1,2,5 or 1-4 (default: 1-7)")
    group.add_argument(
        "--pennies",
        type=_penny_limit,
        help=f"0-{MAX_PENNIES} or 'none' (default: {Options.pennies})",
    )
    group.add_argument(
        "--reshuffles",
        type=int,
        help=f"in a round, 0-{MAX_RESHUFFLES} (default: {Options.reshuffles})",
    )
    group.add_argument(
        "--decks", type=int, help=f"1-{MAX_DECKS} (default: one for every two players)"
    )
    group.add_argument(
        "--buy-own-discard",
        action=argparse.BooleanOptionalAction,
        help="whether the offer reaches the discarder (default: it does)",
    )


def given_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options that the user gave, as keyword arguments."""
    return {name: getattr(arguments, name) for name in OPTION_NAMES if name in arguments}


def options_for_a_person(arguments: argparse.Namespace) -> Options:
    """Unless a size is given, the table seats the person and each agent of `--against`."""
    options = given_options(arguments)
    options.setdefault("players", max(2, len(arguments.against or ()) + 1))
    return Options(**options)
