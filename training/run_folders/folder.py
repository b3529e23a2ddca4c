"""A run folder: its settings, checkpoint, model and logs."""

import errno
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from filelock import FileLock, Timeout

from tenpennies_env import __version__
from tenpennies_env.agents.by_name.importing import ALLOW_CODE
from tenpennies_env.agents.by_name.names import MODEL_FILE, looks_importable
from tenpennies_env.agents.network.storage import StoredModel, write_model
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import FINDER_FILE, PathName, user_path, write_atomically
from tenpennies_env.older_releases.runs import RELEASE_1_DEFAULTS, stored_settings
from tenpennies_env.training.run_folders.checkpoint import (
    Checkpoint,
    Progress,
    read_checkpoint,
    write_checkpoint,
)
from tenpennies_env.training.settings import (
    DOES_NOT_AFFECT_LEARNING,
    SHAPE_SETTINGS,
    Settings,
    agent_names,
    settings_from,
)

RUN_FORMAT = 3
_LOCK = ".lock"
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP)


@dataclass
class RunFile:
    """What `run.json` holds.

    Attributes:
        settings: Those that the run was last started with.
        agents: Where each agent that is a file came from.
        first_format: The format in which the run began.
    """

    settings: dict[str, Any] = field(default_factory=dict)
    agents: dict[str, dict[str, str]] = field(default_factory=dict)
    first_format: int = RUN_FORMAT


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
        self._run_file = self.path / "run.json"
        self._checkpoint = self.path / "checkpoint.safetensors"
        self._lock = FileLock(self.path / _LOCK, timeout=0)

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
        """It has no settings if there is no run."""
        if not self._run_file.is_file():
            return RunFile()
        try:
            saved = json.loads(self._run_file.read_bytes())
            found = saved["format"]
            if found == 1:
                return RunFile(stored_settings(dict(saved["settings"]), 1), {}, 1)
            if found in (2, RUN_FORMAT):
                agents = {
                    name: {key: str(origin[key]) for key in ("path", "sha256", "folder")}
                    for name, origin in dict(saved["agents"]).items()
                }
                settings = stored_settings(dict(saved["settings"]), found)
                for name in SHAPE_SETTINGS:
                    if settings.get(name) is None:
                        settings.pop(name, None)
                return RunFile(settings, agents, saved["first_format"])
        except (KeyError, RecursionError, TypeError, ValueError) as error:
            raise BadValueError(f"{str(self._run_file)!r} is damaged: {error!r}") from None
        raise BadValueError(
            f"{self} has run format {found!r}, and this release reads formats up to {RUN_FORMAT}. "
            "Upgrade tenpennies-env."
        )

    def saved_settings(self, given: Mapping[str, Any], allow_code: bool) -> dict[str, Any]:
        """The settings to resume with. They may name code only if the user does, or allows it."""
        saved = self.saved().settings
        saved.pop("network", None)  # `train` decides whether that may be imported
        if given.get("eval_every", "as it was") is None:
            saved = {name: value for name, value in saved.items() if not name.startswith("eval_")}
        for name in agent_names(saved) - agent_names(given):
            if looks_importable(name) and not allow_code:
                raise BadValueError(
                    f"{self} names {name!r}, and importing that would run its code. {ALLOW_CODE} "
                    "Or give the name again yourself."
                )
        return saved

    def checked(self, settings: Settings, resume: bool) -> Settings:
        """The settings to go on with, if the folder is empty or, when resuming, holds this run."""
        if self.path.exists() and not self.path.is_dir():
            raise BadValueError(f"{self} is a file, not a folder")
        saved = self.saved()
        if not saved.settings and any(not _is_leftover(e.name) for e in self.path.glob("*")):
            raise BadValueError(f"{self} is not empty and holds no run: choose another folder")
        if not (self.has_checkpoint() or (self.path / MODEL_FILE).exists()):
            return settings  # a run that failed before it had anything to lose
        if not resume:
            raise BadValueError(f"{self} already holds a run: resume it, or choose another folder")
        if not self.has_checkpoint():
            raise FileNotFoundError(
                f"{self} has a model but no checkpoint, so it cannot be resumed. Start a new "
                "run with this one as its init."
            )
        before = settings_from(saved.settings)
        # The program that began the run left these out too, and must get what it got then.
        varying = {
            *settings._safe_defaults(),
            *(RELEASE_1_DEFAULTS if saved.first_format == 1 else ()),
        }
        inherited = {name: getattr(before, name) for name in varying - settings._given}
        settings = settings_from(asdict(settings), inherited)
        made_the_network = before.network is None and (before.grow or before.init is None)
        for name, value in vars(settings).items():
            may_change = name in (*DOES_NOT_AFFECT_LEARNING, "minutes", "steps")
            # The checkpoint has the last word on these, unless they made its network.
            may_change |= name == "network" or (name in SHAPE_SETTINGS and not made_the_network)
            if not may_change and value != getattr(before, name):
                raise BadValueError(
                    f"{self} was started with {name}={getattr(before, name)!r}, not {value!r}. To "
                    "change that, start a new run with this one as its init."
                )
        return settings

    def check_budget(self, settings: Settings, progress: Progress) -> None:
        """A new budget that is already spent was meant as "so much more", and would end the run."""
        saved = self.saved().settings
        is_new = (settings.steps, settings.minutes) != (saved.get("steps"), saved.get("minutes"))
        if is_new and progress.share_of(settings) == 1:
            raise BadValueError(
                f"{self} has trained for {progress.steps:,} steps and {progress.seconds / 60:.1f} "
                "minutes. Steps and minutes count the whole run, so give a larger number."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Make the folder, and hold it against other runs."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = self._lock.acquire()
        except Timeout:
            raise BadValueError(f"another process is training in {self}") from None
        except (NotImplementedError, OSError) as error:
            if getattr(error, "errno", errno.ENOSYS) not in _NO_LOCKS:
                raise
            raise BadValueError(
                f"{self} is on a file system that has no locks (flock), so two runs could not be "
                "kept apart there: choose a folder on another disk, or mount this one with locks"
            ) from None
        with held:
            yield

    def begin(self, run: RunFile) -> None:
        for draft in self.path.rglob(".*.part"):
            draft.unlink()
        content = {"format": RUN_FORMAT, "version": __version__, **asdict(run)}
        self._run_content = json.dumps(content, indent=2).encode() + b"\n"
        write_atomically(self._run_file, self._run_content)

    def save(self, checkpoint: Checkpoint, notes: dict[str, Any]) -> None:
        if not self._run_file.exists():  # someone has cleared the folder away
            self.path.mkdir(parents=True, exist_ok=True)
            write_atomically(self._run_file, self._run_content)
        write_checkpoint(self._checkpoint, checkpoint)
        write_model(self.path / MODEL_FILE, replace(checkpoint.model, notes=notes))

    def save_snapshot(self, model: StoredModel, notes: dict[str, Any]) -> None:
        path = self.path / "snapshots" / f"{notes['steps']:012}.safetensors"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_model(path, replace(model, notes=notes))


def _is_leftover(name: str) -> bool:
    """What a run leaves if it is killed before its settings are written."""
    return name in (_LOCK, FINDER_FILE) or (name.startswith(".") and name.endswith(".part"))
