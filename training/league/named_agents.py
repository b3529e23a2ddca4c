"""A run's opponents, teacher and yardsticks, which must be the same ones whenever it resumes."""

import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from tenpennies_env.agents.by_name import names
from tenpennies_env.agents.by_name.importing import import_named, source_file
from tenpennies_env.agents.by_name.resolver import AgentSource, resolve
from tenpennies_env.agents.network.storage import OwnModel, read_model
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.agents.torch_networks.building import NetworkSource
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import PathName, file_digest, write_atomically
from tenpennies_env.training.networks.architecture import is_named

# By name: the `path` and `sha256` of the agent's file, and the `folder` that it was named in.
Origins: TypeAlias = dict[str, dict[str, str]]

_START_ANEW = "To go on without it, start a new run with this one as its init."


class RunAgents:
    """Loads agents by name, and notes where each came from.

    Args:
        origins: What an earlier part of the run noted.
        copies: The folder in which the run keeps the model files among them.
        load_opponent: The user's own way from names to agents, which the run cannot vouch for.
        network: The user's network. A model that names the same one needs no `allow_code`.
    """

    def __init__(
        self,
        origins: Origins,
        copies: Path,
        load_opponent: Callable[[str], AgentSource] | None,
        network: NetworkSource | None,
        *,
        deterministic: bool,
        allow_code: bool,
        began_in_release_1: bool,
    ) -> None:
        self.origins = dict(origins)
        self._copies, self._load_opponent, self._network = copies, load_opponent, network
        self._deterministic, self._allow_code = deterministic, allow_code
        self._began_in_release_1 = began_in_release_1
        self._models: dict[Path, bytes] = {}

    def load(self, name: str) -> Entrant:
        if self._load_opponent:
            return replace(resolve(self._load_opponent(name)), name=name)
        origin = self.origins.get(name)
        is_code = origin is not None and origin["path"].endswith(".py")
        source = self._same_file(name, origin) if origin and not is_code else name
        meaning, network = self._meaning_of(source), None
        if isinstance(meaning, names.Importable):
            self.find_code(name, "agent")
        if isinstance(meaning, names.ModelFile) and self._network is not None:
            model = read_model(meaning.path)
            if isinstance(model, OwnModel) and is_named(self._network, model.network):
                network = self._network
        entrant = resolve(
            source, deterministic=self._deterministic, allow_code=self._allow_code, network=network
        )
        if isinstance(meaning, names.ModelFile | names.Archive):
            self.origins.setdefault(name, _origin(meaning.path))
        if isinstance(meaning, names.ModelFile):
            self._models[self._copy_of(self.origins[name])] = meaning.path.read_bytes()
        return replace(entrant, name=name)

    def find_code(self, name: str, what: str) -> None:
        """Import `module:attribute`, and make sure that it is the one that the run began with."""
        origin = self.origins.get(name)
        # The folder was read from a file, so it decides what is imported only if that is allowed.
        folder = origin["folder"] if origin and self._allow_code else None
        advice = origin and (
            f"The run took it from {origin['path']!r}: resume in {origin['folder']!r}, or add "
            f"--allow-code to import it from there. {_START_ANEW}"
        )
        try:
            import_named(name, what, folder)
        except ValueError as error:
            raise BadValueError(f"{error}. {advice}" if advice else str(error)) from error.__cause__
        if (path := source_file(name)) is None:
            return
        found = self.origins[name] = _origin(path, folder)
        if origin and found["sha256"] != origin["sha256"]:
            if found["path"] != origin["path"]:
                raise BadValueError(
                    f"{what} {name!r} has changed: it is now {str(path)!r}. {advice}"
                )
            # Mending an opponent that failed is a good reason to resume.
            warnings.warn(
                f"{str(path)!r} has changed, and the run goes on with {name!r} as it is now",
                stacklevel=1,
            )

    def keep_copies(self) -> None:
        for path, content in self._models.items():
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, content)
        self._models.clear()

    def _meaning_of(self, source: PathName) -> names.Meaning:
        try:
            return names.meaning_of(source)
        except (FileNotFoundError, ValueError) as error:
            if not self._began_in_release_1:
                raise
            raise type(error)(
                f"{error} (This run did not note where its opponents are, so resume it once from "
                "the folder in which it began.)"
            ) from None

    def _copy_of(self, origin: dict[str, str]) -> Path:
        return self._copies / f"{Path(origin['sha256'][:16]).name}.safetensors"

    def _same_file(self, name: str, origin: dict[str, str]) -> Path:
        for path in (
            self._copy_of(origin),
            Path(origin["path"]),
            Path(name),
            Path(name, names.MODEL_FILE),
        ):
            if path.is_file() and file_digest(path) == origin["sha256"]:
                return path
        raise BadValueError(
            f"agent {name!r} has changed or gone since this run began. Put the file that it "
            f"began with back at {origin['path']!r}. {_START_ANEW}"
        )


def _origin(path: Path, folder: str | None = None) -> dict[str, str]:
    return {
        "path": str(path.resolve()),
        "sha256": file_digest(path),
        "folder": folder or os.getcwd(),
    }
