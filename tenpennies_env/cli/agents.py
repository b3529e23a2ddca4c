"""Naming agents: the flags that several commands share, and the command that lists the names."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from tenpennies_env.agents.by_name.names import BUILT_IN, OTHER_FORMS

if TYPE_CHECKING:
    from tenpennies_env.agents.seats.entrants import Entrant
    from tenpennies_env.evaluation.methods import Method


def add_agent_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "agents", f"An agent is one of {', '.join([*BUILT_IN, *OTHER_FORMS])}."
    )
    group.add_argument(
        "--deterministic",
        action="store_true",
        help="trained agents play their likeliest move and do not sample",
    )
    group.add_argument(
        "--allow-code",
        action="store_true",
        help="let files run code: open Stable-Baselines3 archives, and import what a record, a run "
        "folder or a model names. Use this only for files that you trust",
    )


def entrant(name: str, arguments: argparse.Namespace, read_from: str | None = None) -> "Entrant":
    from tenpennies_env.agents.by_name.resolver import resolve

    how = {"deterministic": arguments.deterministic, "allow_code": arguments.allow_code}
    return replace(resolve(name, **how, read_from=read_from), is_from_command_line=True)


def method(name: str, arguments: argparse.Namespace) -> "Method":
    """An agent, or the seeds in a folder."""
    from tenpennies_env.evaluation.methods import method_of

    return method_of(name, lambda each: entrant(each, arguments))


def add_agents_flags(parser: argparse.ArgumentParser) -> None:
    """The command `agents` has none."""


def run_agents(arguments: argparse.Namespace) -> None:
    """List the built-in agents, and the ways to name your own."""
    width = max(map(len, BUILT_IN | OTHER_FORMS))
    for heading, lines in (("Built in:", BUILT_IN), ("\nAlso:", OTHER_FORMS)):
        print(heading)
        for name, line in lines.items():
            print(f"  {name:{width}}  {line}")
