"""Agents' names, and what each stands for. Reading a name loads nothing and runs no code."""

import json
import math
import os
import re
import reprlib
from collections.abc import Mapping
from importlib import resources
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from tenpennies_env.agents.network.tensor_files import read_header
from tenpennies_env.core.runtime.checks import suggestion
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import PathName, user_path

SCRIPTED = {
    "random": "Plays each legal action with equal chance.",
    "greedy": "Lays all that it can and buys only towards its contract. The fixed yardstick.",
    "expert": "Scripted: counts cards, budgets its pennies and avoids feeding others.",
    "search": "Samples the hidden cards and plays its candidate moves out.",
}
TRAINED = {
    "novice": "A small network, trained briefly against greedy.",
    "strong": "A network trained in a league, between novice and champion.",
    "champion": "A network trained in a league at 2 to 8 seats, on the standard options.",
    "master": "A network trained by self-play at 2 to 8 seats and on many options.",
    "legend": "The master, trained further against itself, for whole games.",
    "adviser": "The legend in long games, and its own network in short ones. Its play may improve.",
}
LOOKING_AHEAD = {"grandmaster": "The master, looking ahead in guessed worlds."}
BUILT_IN = SCRIPTED | TRAINED | LOOKING_AHEAD
# What the number counts in a name such as `search:500`.
BUDGETS = {"search": "play-outs", "grandmaster": "positions"}
OTHER_FORMS = {
    "PATH": "A model file, or the run folder of `tenpennies train`.",
    "search:N": "Search with a budget of N play-outs.",
    "grandmaster:N": "The grandmaster, judging about N positions for a decision.",
    "module:factory": "Your class or function that makes an object with act(obs) or choose(view).",
    "FILE.zip": "A saved MaskablePPO model, with --allow-code.",
}
IMPORT_HINT = (
    "name your own code as module:factory, with dots and without '.py': "
    "bots.mine:make stands for make() in bots/mine.py"
)


class BuiltIn(str):
    """A name that means the built-in agent, whatever lies in the current folder: for defaults."""


GREEDY, EXPERT, MASTER = BuiltIn("greedy"), BuiltIn("expert"), BuiltIn("master")
# It gives the hints and the reviews, and is a person's opponent unless they name another.
ADVISER = BuiltIn("adviser")
# With ten pennies for so few rounds, buying is nearly free, and the adviser has another network.
MOST_ROUNDS_OF_A_SHORT_GAME = 3
# In training, the learner itself and its earlier checkpoints.
SELF, PAST = "self", "past"
# In a saved game, the name of the seat that a person plays.
PERSON = "you"
MODEL_FILE, RUN_FILE, SEEDS_FILE = "model.safetensors", "run.json", "seeds.json"


class Scripted(NamedTuple):
    """A built-in agent that is a class, and not a file of weights."""

    name: str
    budget: int | None = None


class Shipped(NamedTuple):
    name: str

    @property
    def path(self) -> Path:
        return Path(str(resources.files("tenpennies_env.models") / f"{self.name}.safetensors"))


class ModelFile(NamedTuple):
    path: Path


class Archive(NamedTuple):
    """A saved Stable-Baselines3 model."""

    path: Path


class Importable(NamedTuple):
    name: str


Meaning: TypeAlias = Scripted | Shipped | ModelFile | Archive | Importable


def built_in_meaning(name: str) -> Scripted | Shipped | None:
    """The built-in agent of this name, if there is one. A run of the same name is refused."""
    built_in = _built_in(name)
    if built_in and not isinstance(name, BuiltIn) and _holds_models(Path(name)):
        raise BadValueError(
            f"{name!r} is both a built-in agent and a run or model in the current folder. "
            f"Write ./{name} for yours. For the built-in one, rename yours."
        )
    return built_in


def meaning_of(name: PathName) -> Meaning:
    """What a name stands for. One that could mean two agents is refused."""
    text = os.fspath(name)
    if isinstance(name, str) and (built_in := built_in_meaning(name)):
        return built_in
    is_path = not isinstance(name, str) or os.path.lexists(text)
    if not is_path and re.fullmatch(r".*\.py:\w+", text):
        raise BadValueError(IMPORT_HINT)
    if not is_path and looks_importable(text):
        return Importable(text)
    path = user_path(text)
    if text and os.path.isdir(path):
        if runs := seed_folders(path):
            raise BadValueError(
                f"{text!r} holds a run for each of several seeds, and one agent is needed here. "
                f"Name one of them, such as {str(runs[0])!r}."
            )
        if not (path / MODEL_FILE).is_file():
            raise FileNotFoundError(f"{str(path)!r} is not a run folder: it has no {MODEL_FILE}")
        return ModelFile(path / MODEL_FILE)
    if text.endswith(".py"):
        raise BadValueError(IMPORT_HINT)
    if os.path.isfile(path):
        return Archive(path) if path.suffix.lower() == ".zip" else ModelFile(path)
    if is_path or path.suffix or path.name != text:
        raise FileNotFoundError(f"there is no model file or run folder at {text!r}")
    raise BadValueError(
        f"unknown agent {text!r}.{suggestion(text, BUILT_IN)} The built-in ones are "
        f"{', '.join(BUILT_IN)}; a model file, a run folder or module:factory also works."
    )


def _holds_models(path: Path) -> bool:
    if os.path.isfile(path):
        return bool(read_header(path))
    return bool(seed_folders(path)) or any(os.path.exists(path / f) for f in (MODEL_FILE, RUN_FILE))


def seed_folders(folder: PathName) -> list[Path]:
    """The runs of `train --seeds` in a folder, also those that are yet to begin. Else nothing."""
    path = user_path(folder)
    if not os.path.isdir(path) or os.path.exists(path / MODEL_FILE):
        return []
    found = (re.fullmatch("seed-(0|[1-9][0-9]*)", each.name) for each in path.glob("seed-*/"))
    seeds = {int(match[1]) for match in found if match}
    if (path / SEEDS_FILE).is_file():
        try:
            seeds |= set(map(int, json.loads((path / SEEDS_FILE).read_bytes())["seeds"]))
        except (KeyError, TypeError, ValueError) as error:
            raise BadValueError(f"{str(path / SEEDS_FILE)!r} is damaged: {error}") from None
    return [path / f"seed-{seed}" for seed in sorted(seeds)]


def spelled(name: PathName) -> str:
    """As results show it: `runs/mine/` is `runs/mine`. A path never looks like a built-in name."""
    text = os.fspath(name)
    bare = text.rstrip(f"/{os.sep}") or text
    if bare.lower().partition(":")[0] not in (*BUILT_IN, SELF, PAST, PERSON):
        return bare
    return name if isinstance(name, str) else f"./{bare}"


def checked_weights(opponents: Mapping[Any, Any]) -> list[float]:
    """Each opponent's chance of being drawn for a seat, from a dict of opponents and weights."""
    for opponent, weight in opponents.items():
        is_number = isinstance(weight, Real) and not isinstance(weight, bool)
        if not (is_number and 0 <= weight < math.inf):
            raise BadValueError(
                f"the weight of the opponent {reprlib.repr(opponent)} must be a number from 0 up, "
                f"not {reprlib.repr(weight)}"
            )
    if not (largest := max(opponents.values(), default=0)):
        raise BadValueError("at least one opponent needs a weight above 0")
    scaled = [float(weight / largest) for weight in opponents.values()]
    return [weight / sum(scaled) for weight in scaled]


def model_path(name: PathName) -> Path:
    """The file of weights that a name stands for."""
    meaning = meaning_of(name)
    if isinstance(meaning, Shipped | ModelFile):
        return meaning.path
    kinds = {
        Scripted: "scripted",
        Archive: "a Stable-Baselines3 archive",
        Importable: "an agent's code",
    }
    raise BadValueError(
        f"{os.fspath(name)!r} is {kinds[type(meaning)]}, and has no weights of this trainer's: "
        f"name a run folder, a model file, or one of {', '.join(TRAINED)}. Any agent can be a "
        "teacher."
    )


def is_built_in(name: PathName) -> bool:
    return isinstance(name, str) and _built_in(name) is not None


def _built_in(text: str) -> Scripted | Shipped | None:
    name, colon, budget = text.lower().partition(":")
    if not colon:
        return Shipped(name) if name in TRAINED else Scripted(name) if name in BUILT_IN else None
    # `search:make` is a user's module; anything else after a built-in name is meant as a budget.
    if name not in BUILT_IN or budget.replace(".", "_").isidentifier():
        return None
    if name not in BUDGETS:
        raise BadValueError(f"{name!r} takes no budget, so {text!r} names no agent")
    if not re.fullmatch("[0-9]{1,20}", budget):
        raise BadValueError(f"{text!r} needs a number of {BUDGETS[name]}, as in {name}:500")
    return Scripted(name, int(budget))


def looks_importable(text: str) -> bool:
    return re.fullmatch(r"\w[\w.]*:\w[\w.]*", text) is not None and not _built_in(text)
