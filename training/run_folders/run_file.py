"""`run.json`: what a run was asked, what it used, and where its agents came from."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tenpennies_env import __version__
from tenpennies_env.agents.by_name.names import PAST, SELF
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.older_releases.runs import stored_settings
from tenpennies_env.training.settings import DEFAULTS, SHAPE_SETTINGS, Values, read_back

RUN_FORMAT = 4


@dataclass
class RunFile:
    """It has no settings if there is no run.

    Attributes:
        settings: All those that the run last used. A network of the user's has none of our widths.
        asked: Those that the user or their recipe gave.
        objects: The arguments of `train` that were objects, and their names. None if not known.
        agents: Where each agent or piece of code that is a file came from.
        later_opponents: Those that a callback has set since.
        network_folder: From which a network of the user's was imported.
        started: The time of each start, which also tells this run from another in its folder.
        first_format: The format in which the run began.
    """

    settings: Values = field(default_factory=dict)
    asked: Values = field(default_factory=dict)
    objects: dict[str, str] | None = None
    agents: dict[str, dict[str, str]] = field(default_factory=dict)
    later_opponents: Any = None
    network_folder: str | None = None
    started: list[str] = field(default_factory=list)
    first_format: int = RUN_FORMAT

    @property
    def latest_opponents(self) -> Any:
        return self.later_opponents or self.settings["opponents"]

    def as_recipe(self) -> Values:
        """The settings that make this run again. Usual values are left for a flag to move."""
        used = self.settings
        made_its_network = not used["network"] and (used["grow"] or not used["init"])
        return {
            name: value
            for name, value in used.items()
            if (made_its_network or name not in SHAPE_SETTINGS)
            and (used["init"] or name in self.asked or value != DEFAULTS[name])
        }

    def notes_for_a_model(self, steps: int, is_finished: bool) -> Values:
        """Its settings, with the opponents that it met last. No name may pass for another agent."""
        opponents = self.latest_opponents
        if "load_opponent" in (self.objects or ()):
            weights = Counter(opponents).items()
            opponents = {n if n in (SELF, PAST) else f"<{n}>": weight for n, weight in weights}
        settings = self.settings | {"opponents": opponents}
        return {"steps": steps, "finished": is_finished, "settings": settings}

    def as_json(self) -> bytes:
        content = {"format": RUN_FORMAT, "version": __version__, **asdict(self)}
        return json.dumps(content, indent=2).encode() + b"\n"


def read_run_file(path: Path) -> RunFile:
    if not path.is_file():
        return RunFile()
    try:
        saved = json.loads(path.read_bytes())
        if saved["format"] in range(1, RUN_FORMAT + 1):
            return _run_file(saved)
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise BadValueError(f"{str(path)!r} is damaged: {error!r}") from None
    raise BadValueError(
        f"{str(path)!r} has run format {saved['format']!r}, and this release reads formats up to "
        f"{RUN_FORMAT}. Upgrade tenpennies-env."
    )


def _run_file(saved: Values) -> RunFile:
    found, keys = saved["format"], ("path", "sha256", "folder")
    run = RunFile(
        read_back(DEFAULTS | stored_settings(dict(saved["settings"]), found)),
        agents={
            name: {key: str(origin[key]) for key in (*keys, *origin.keys() & {"edited"})}
            for name, origin in saved.get("agents", {}).items()
        },
        first_format=int(saved.get("first_format", 1)),
    )
    if found < 4:  # which did not tell what was asked from what was chosen
        run.asked = run.as_recipe()
        return run
    run.asked, run.started = read_back(saved["asked"]), list(saved["started"])
    run.objects = saved["objects"] and dict(saved["objects"])
    run.network_folder = saved["network_folder"] and str(saved["network_folder"])
    if saved["later_opponents"]:
        run.later_opponents = read_back({"opponents": saved["later_opponents"]})["opponents"]
    return run
