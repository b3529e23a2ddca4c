"""A run folder: its settings, checkpoint, model and logs."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from tenpennies_env.agents.by_name.names import MODEL_FILE, RUN_FILE
from tenpennies_env.agents.network.storage import write_model
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import (
    FINDER_FILE,
    LOCK_FILES,
    PathName,
    locked,
    user_path,
    write_atomically,
)
from tenpennies_env.training.run_folders.checkpoint import (
    Checkpoint,
    read_checkpoint,
    write_checkpoint,
)
from tenpennies_env.training.run_folders.run_file import RunFile, read_run_file
from tenpennies_env.training.settings import DOES_NOT_AFFECT_LEARNING, Values


class RunFolder:
    def __init__(self, path: PathName) -> None:
        if not os.fspath(path):
            raise BadValueError("the run folder's path is empty")
        self._name = str(user_path(path))
        # A callback or an agent may change the working directory.
        self.path = user_path(path).absolute()
        self.logs = self.path / "tensorboard"
        self.curve = self.path / "curve.png"
        self.evaluations = self.path / "evaluations.csv"
        self.agents = self.path / "agents"
        self.start = self.path / "start.safetensors"
        self.model = self.path / MODEL_FILE
        self._run_file = self.path / RUN_FILE
        self._checkpoint = self.path / "checkpoint.safetensors"
        self._lock = ExitStack()

    def __str__(self) -> str:
        return repr(self._name)

    def has_checkpoint(self) -> bool:
        return self._checkpoint.exists()

    def is_being_restarted(self) -> bool:
        """Whether torchrun has started this process again, for the run that it began here."""
        import psutil

        if os.environ.get("TORCHELASTIC_RESTART_COUNT", "0") == "0" or not self._run_file.exists():
            return False
        return self._run_file.stat().st_mtime > psutil.Process(os.getppid()).create_time()

    def checkpoint(self) -> Checkpoint:
        return read_checkpoint(self._checkpoint)

    def saved(self) -> RunFile:
        return read_run_file(self._run_file)

    def method(self) -> Values | None:
        """All that decides what the run learns, but for its seed. None if that is not known.

        It is not known if an object was passed, as that can differ between runs under one name,
        or if the run's code was edited on the way.
        """
        run = self.saved()
        if run.objects != {} or any("edited" in origin for origin in run.agents.values()):
            return None
        ignored = ("seed", *DOES_NOT_AFFECT_LEARNING)
        method = {name: value for name, value in run.settings.items() if name not in ignored}
        named = [*method["opponents"], *(each for each in method.values() if isinstance(each, str))]
        files = {name: run.agents[name]["sha256"] for name in named if name in run.agents}
        return method | {"files": files}

    def run_to_go_on_with(self, resume: bool) -> RunFile:
        """Refuse the folder unless it is free or, when resuming, holds a run."""
        if self.path.exists() and not self.path.is_dir():
            raise BadValueError(f"{self} is a file, not a folder")
        saved = self.saved()
        if not saved.settings and any(not _is_leftover(e.name) for e in self.path.glob("*")):
            raise BadValueError(f"{self} is not empty and holds no run: choose another folder")
        # A run that failed before it had anything to lose leaves the folder free.
        if not resume and (self.has_checkpoint() or self.model.exists()):
            raise BadValueError(f"{self} already holds a run: resume it, or choose another folder")
        if self.model.exists() and not self.has_checkpoint():
            raise FileNotFoundError(
                f"{self} has a model but no checkpoint, so it cannot be resumed. Start a new "
                "run with this one as its init."
            )
        return saved if resume else RunFile()

    def last_written(self) -> list[int]:
        files = (self._run_file, self._checkpoint)
        return [file.stat().st_mtime_ns for file in files if file.exists()]

    @contextmanager
    def taken(self, last_written: list[int]) -> Iterator[None]:
        """Make the folder and hold it against other runs, unless one has been here meanwhile."""
        with self._lock:
            self._take_lock()
            if self.last_written() != last_written:
                raise BadValueError(f"another run has just used {self}")
            for draft in self.path.rglob(".*.part"):
                draft.unlink()
            yield

    def _take_lock(self) -> None:
        self._lock.close()
        self._lock.enter_context(locked(self.path, f"another process is training in {self}"))

    def require_own(self, run: RunFile) -> None:
        """Someone may have deleted the folder, with its lock, and begun another run there."""
        if not self._run_file.exists():
            self._take_lock()
        elif self.saved().started != run.started:
            raise BadValueError(f"another run has taken {self}")

    def note(self, run: RunFile, copies: Mapping[str, bytes]) -> None:
        """Write `run.json`, and keep a copy of each model file that the run names."""
        if not self._run_file.exists() or self._run_file.read_bytes() != run.as_json():
            write_atomically(self._run_file, run.as_json())
        for name, content in copies.items():
            if not (self.agents / name).exists():
                self.agents.mkdir(exist_ok=True)
                write_atomically(self.agents / name, content)

    def save(self, checkpoint: Checkpoint, with_snapshot: bool = False) -> None:
        if with_snapshot:
            path = self.path / "snapshots" / f"{checkpoint.progress.steps:012}.safetensors"
            path.parent.mkdir(exist_ok=True)
            write_model(path, checkpoint.model)
        write_checkpoint(self._checkpoint, checkpoint)
        write_model(self.model, checkpoint.model)


def _is_leftover(name: str) -> bool:
    """What a run leaves if it is killed before its settings are written."""
    return name in (*LOCK_FILES, FINDER_FILE) or (name.startswith(".") and name.endswith(".part"))
