"""The files and code that a run names, which must be the same whenever it resumes or is copied."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tenpennies_env.agents.by_name import names
from tenpennies_env.agents.by_name.importing import import_named, source_file
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import PathName, file_digest

_START_ANEW = "To go on without it, start a new run with this one as its init."


@dataclass
class Origins:
    """Finds what a name meant when the run began, and notes what a new name means.

    Attributes:
        noted: By name, the `path` and `sha256` of its file, and the `folder` that it was named in.
            Code that was changed in mid-run keeps its first `sha256`, and has its last as `edited`.
        copy_folders: Where earlier copies of the model files may lie.
        is_resumed: Whether the run has already learned from what is noted.
        copies: Those for the run to keep, by their files' names.
        remarks: What the user should know.
    """

    noted: dict[str, dict[str, str]]
    copy_folders: Sequence[Path]
    allow_code: bool
    is_resumed: bool
    copies: dict[str, bytes] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def find(self, name: str) -> PathName:
        """What to load the agent of this name from."""
        is_noted_file = name in self.noted and not self.noted[name]["path"].endswith(".py")
        source = self._same_file(name) if is_noted_file else name
        meaning = names.meaning_of(source)
        if isinstance(meaning, names.ModelFile | names.Archive):
            self.noted.setdefault(name, _origin(meaning.path))
        if isinstance(meaning, names.ModelFile):
            self.copies[self._copy_name(name)] = meaning.path.read_bytes()
        return source

    def imported(self, name: str, what: str) -> Any:
        """Import `module:attribute`, and make sure that it is the one that the run began with."""
        origin = self.noted.get(name)
        # The folder was read from a file, so it decides what is imported only if that is allowed.
        folder = origin["folder"] if origin and self.allow_code else None
        advice = origin and (
            f"The run took it from {origin['path']!r}: resume in {origin['folder']!r}, or add "
            f"--allow-code to import it from there. {_START_ANEW}"
        )
        try:
            code = import_named(name, what, folder)
        except ValueError as error:
            raise BadValueError(f"{error}. {advice}" if advice else str(error)) from error.__cause__
        if (path := source_file(name)) is None:
            return code
        found = self.noted[name] = _origin(path, folder)
        if origin and found["sha256"] != origin.get("edited", origin["sha256"]):
            if found["path"] != origin["path"]:
                raise BadValueError(
                    f"{what} {name!r} has changed: it is now {str(path)!r}. {advice}"
                )
            # Mending an opponent that failed is a good reason to resume.
            self.remarks.append(
                f"{str(path)!r} has changed, and the run goes on with {name!r} as it is now."
            )
        if (
            origin
            and self.is_resumed
            and ("edited" in origin or found["sha256"] != origin["sha256"])
        ):
            found |= {"sha256": origin["sha256"], "edited": found["sha256"]}
        return code

    def _copy_name(self, name: str) -> str:
        return f"{Path(self.noted[name]['sha256'][:16]).name}.safetensors"

    def _same_file(self, name: str) -> Path:
        origin, copies = self.noted[name], [at / self._copy_name(name) for at in self.copy_folders]
        for path in (*copies, Path(origin["path"]), Path(name), Path(name, names.MODEL_FILE)):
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
