"""List the built-in agents, and the ways to name your own."""

import argparse

from tenpennies_env.agents.catalogue import BUILT_IN
from tenpennies_env.cli.agent_flags import AGENT_FORMS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(arguments: argparse.Namespace) -> None:
    width = max(map(len, BUILT_IN | AGENT_FORMS))
    for heading, lines in (("Built in:", BUILT_IN), ("\nAlso:", AGENT_FORMS)):
        print(heading)
        for name, line in lines.items():
            print(f"  {name:{width}}  {line}")
