"""A run folder: its settings, checkpoint, model, curve and logs."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tenpennies_env import __version__
from tenpennies_env.agents.network.storage import MODEL_FILE, write_model
from tenpennies_env.files import write_atomically
from tenpennies_env.training.checkpoint import (
    Checkpoint,
    Progress,
    read_checkpoint,
    write_checkpoint,
)
from tenpennies_env.training.settings import Settings, settings_from

RUN_FORMAT = 1
# What may differ when a run is resumed. Anything else would make it another experiment.
_RESUMABLE_CHANGES = ("minutes", "steps", "device", "precision", "threads", "save_every")
_LOCK = ".lock"


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not os.fspath(path):
            raise ValueError("the run folder's path is empty")
        self.path = Path(path).expanduser()
        self.logs = self.path / "tensorboard"
        self.curve = self.path / "curve.png"
        self._settings = self.path / "run.json"
        self._checkpoint = self.path / "checkpoint.safetensors"

    def __str__(self) -> str:
        return repr(str(self.path))

    def has_checkpoint(self) -> bool:
        return self._checkpoint.exists()

    def saved_settings(self) -> dict[str, Any]:
        """The settings that the run was last started with, or none if there is no run."""
        if not self._settings.is_file():
            return {}
        try:
            saved = json.loads(self._settings.read_bytes())
            found, settings = saved["format"], dict(saved["settings"])
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{str(self._settings)!r} is damaged: {error!r}") from None
        if found != RUN_FORMAT:
            raise ValueError(
                f"{self} has run format {found!r}, and this release reads format {RUN_FORMAT}. "
                "Upgrade tenpennies-env."
            )
        return settings

    def check_usable(self, settings: Settings, resume: bool) -> None:
        """Refuse a folder that holds anything but, when resuming, this same run."""
        if self.path.exists() and not self.path.is_dir():
            raise ValueError(f"{self} is a file, not a folder")
        saved = self.saved_settings()
        if not saved and any(not _is_leftover(entry) for entry in self.path.glob("*")):
            raise ValueError(f"{self} is not empty and holds no run: choose another folder")
        if not (self.has_checkpoint() or (self.path / MODEL_FILE).exists()):
            return  # a run that failed before it had anything to lose
        if not resume:
            raise ValueError(f"{self} already holds a run: resume it, or choose another folder")
        before = asdict(settings_from(saved))
        for name, value in asdict(settings).items():
            if name not in _RESUMABLE_CHANGES and value != before[name]:
                raise ValueError(
                    f"{self} was started with {name}={before[name]!r}, not {value!r}. To change "
                    "that, start a new run with this one as its init."
                )

    @contextmanager
    def claim(self, settings: Settings, resume: bool) -> Iterator[Checkpoint | None]:
        """Hold the folder against other runs, and give its checkpoint if it has one."""
        self.check_usable(settings, resume)
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / _LOCK, timeout=0).acquire()
        except Timeout:
            raise ValueError(f"another process is training in {self}") from None
        with held:
            for draft in self.path.glob(".*.part"):
                draft.unlink()
            checkpoint = read_checkpoint(self._checkpoint) if self.has_checkpoint() else None
            if checkpoint is None and (self.path / MODEL_FILE).exists():
                raise FileNotFoundError(
                    f"{self} has a model but no checkpoint, so it cannot be resumed. Start a new "
                    "run with this one as its init."
                )
            if checkpoint is not None:
                self._check_budget(settings, checkpoint.progress)
            run = {"format": RUN_FORMAT, "version": __version__, "settings": asdict(settings)}
            write_atomically(self._settings, json.dumps(run, indent=2).encode() + b"\n")
            yield checkpoint

    def _check_budget(self, settings: Settings, progress: Progress) -> None:
        """A new budget that is already spent was meant as "so much more", and would end the run."""
        saved = self.saved_settings()
        is_new = (settings.steps, settings.minutes) != (saved.get("steps"), saved.get("minutes"))
        if is_new and progress.share_of(settings) == 1:
            raise ValueError(
                f"{self} has trained for {progress.steps:,} steps and {progress.seconds / 60:.1f} "
                "minutes. Steps and minutes count the whole run, so give a larger number."
            )

    def save(self, checkpoint: Checkpoint, notes: dict[str, Any]) -> None:
        write_checkpoint(self._checkpoint, checkpoint)
        write_model(self.path / MODEL_FILE, replace(checkpoint.model, notes=notes))


def _is_leftover(entry: Path) -> bool:
    """What a run leaves if it is killed before its settings are written."""
    return entry.name == _LOCK or entry.match(".*.part")
