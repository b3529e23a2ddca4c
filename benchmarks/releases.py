"""An earlier release's code, from this clone's history."""

import io
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_COMMITS = {1: "062331b", 2: "fce0afd"}


@contextmanager
def code_of_release(number: int) -> Iterator[Path]:
    """A folder for `PYTHONPATH`."""
    root = Path(__file__).parents[1]
    archive = subprocess.check_output(["git", "archive", _COMMITS[number]], cwd=root)
    with (
        tempfile.TemporaryDirectory() as folder,
        tarfile.open(fileobj=io.BytesIO(archive)) as files,
    ):
        files.extractall(folder, filter="data")
        for part in ("training", "models"):
            Path(folder, part).rename(Path(folder, "tenpennies_env", part))
        yield Path(folder)
