"""List the built-in agents, and the ways to name your own."""

import argparse

from tenpennies_env.agents.by_name.names import BUILT_IN, OTHER_FORMS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(arguments: argparse.Namespace) -> None:
    width = max(map(len, BUILT_IN | OTHER_FORMS))
    for heading, lines in (("Built in:", BUILT_IN), ("\nAlso:", OTHER_FORMS)):
        print(heading)
        for name, line in lines.items():
            print(f"  {name:{width}}  {line}")
