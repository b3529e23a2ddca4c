"""How the command line names an agent, which several commands share."""

import argparse
import functools
import importlib
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tenpennies_env.agents.catalogue import BUILT_IN, SCRIPTED

if TYPE_CHECKING:
    from tenpennies_env.agents.protocol import Agent
    from tenpennies_env.evaluation.entrants import Entrant

AGENT_FORMS = {
    "PATH": "A model file, or the run folder of `tenpennies train`.",
    "search:N": "Search with a budget of N play-outs.",
    "module:factory": "A class or function of yours that makes an object with act(obs).",
    "FILE.zip": "A saved MaskablePPO model, with --allow-pickle.",
}
_MODULE_HINT = (
    "name your own agent as module:factory, with dots and without '.py': "
    "bots.mine:make stands for make() in bots/mine.py"
)


def add_agent_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "agents", f"An agent is one of {', '.join([*BUILT_IN, *AGENT_FORMS])}."
    )
    group.add_argument(
        "--deterministic",
        action="store_true",
        help="trained agents play their likeliest move and do not sample",
    )
    group.add_argument(
        "--allow-pickle",
        action="store_true",
        help="load Stable-Baselines3 .zip files. Loading one can run any code that it holds, so "
        "use this only for files that you trust",
    )


def resolve_agent(text: str, arguments: argparse.Namespace) -> "Agent":
    """The agent that a command-line word stands for."""
    return resolve_entrant(text, arguments).agent


def resolve_entrant(text: str, arguments: argparse.Namespace) -> "Entrant":
    """The same, with its name for results and its factory."""
    import tenpennies_env as tp
    from tenpennies_env.evaluation.entrants import Entrant

    if text not in BUILT_IN and not os.path.exists(text):
        # `search:make` is a user's module; anything else after `search:` is meant as a budget.
        if text.startswith("search:") and not text[7:].replace(".", "_").isidentifier():
            if not re.fullmatch("[0-9]+", text[7:]):
                raise ValueError(f"{text!r} needs a number of play-outs, as in search:500")
            return Entrant(text, tp.SearchAgent(playouts=int(text[7:])))
        if re.fullmatch(r"\w[\w.]*:\w[\w.]*", text):
            factory = _import_factory(text)
            return Entrant(text, factory(), factory)
    agent: Agent
    if text.lower().endswith(".zip") and not os.path.isdir(text):
        agent = _load_sb3(Path(text).expanduser(), arguments)
    elif re.fullmatch(r".*\.py(:\w+)?", text):
        raise ValueError(_MODULE_HINT)
    else:
        agent = tp.load_agent(text, deterministic=arguments.deterministic)
    marked = arguments.deterministic and text not in SCRIPTED
    return Entrant(f"{text} (deterministic)" if marked else text, agent)


def _import_factory(text: str) -> Callable[[], "Agent"]:
    from tenpennies_env.agents.faults import AGENT_FAILURES, raised
    from tenpennies_env.agents.loading import as_agent
    from tenpennies_env.evaluation.entrants import is_factory

    module_name, attribute = text.split(":")
    if module_name.endswith(".py"):
        raise ValueError(_MODULE_HINT)
    # `python -m` looks in the current folder, and an installed script does not.
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        module = importlib.import_module(module_name)
    except AGENT_FAILURES as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(
            f"{error.name}."
        ):
            raise ValueError(
                f"agent {text!r}: no module {module_name!r} is installed or in the current folder"
            ) from None
        raise ValueError(f"agent {text!r}: importing it {raised(error)}") from error
    try:
        found: Any = functools.reduce(getattr, attribute.split("."), module)
    except AttributeError:
        raise ValueError(f"agent {text!r}: {module!r} has no {attribute!r}") from None

    def make() -> "Agent":
        try:
            made = found() if is_factory(found) else found
        except AGENT_FAILURES as error:
            raise ValueError(f"agent {text!r}: calling {attribute}() {raised(error)}") from error
        try:
            return as_agent(made)
        except (TypeError, ValueError, FileNotFoundError) as error:
            raise TypeError(f"{text!r} does not give an agent: {error}") from None

    return make


def _load_sb3(path: Path, arguments: argparse.Namespace) -> "Agent":
    if not path.is_file():
        raise FileNotFoundError(f"there is no model file at {str(path)!r}")
    if not arguments.allow_pickle:
        raise ValueError(
            f"loading {str(path)!r} can run any code that it holds, as Stable-Baselines3 files "
            "are pickles. If you trust it, add --allow-pickle."
        )
    from tenpennies_env.agents.sb3 import SB3Agent

    try:
        from sb3_contrib import MaskablePPO
    except ImportError:
        raise ImportError("a .zip model needs: pip install 'tenpennies-env[train]'") from None
    try:
        model = MaskablePPO.load(path, device="cpu")
    except Exception as error:  # a damaged pickle can raise anything
        raise ValueError(f"{str(path)!r} is not a saved MaskablePPO model: {error}") from error
    return SB3Agent(model, deterministic=arguments.deterministic)
