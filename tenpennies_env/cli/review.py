"""List the moves of a recorded game that cost most."""

import argparse

from tenpennies_env.cli.streams import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", metavar="FILE", help="a record, as `play` or `evaluate` writes")
    parser.add_argument(
        "--seats",
        "--seat",
        nargs="+",
        type=int,
        metavar="SEAT",
        help="counted from 0 (default: yours if you played, or else all)",
    )
    parser.add_argument("--seed", type=int, default=0, help="decides the guesses at hidden cards")


def run(arguments: argparse.Namespace) -> None:
    from tenpennies_env import load_record, review
    from tenpennies_env.evaluation.move_costs import seats_of_interest

    record = load_record(arguments.record)
    say(str(review(record, arguments.seats or seats_of_interest(record), arguments.seed)))
