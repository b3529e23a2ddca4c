"""The files that a command writes, none of which replaces another unless `--overwrite` says so."""

from collections.abc import Callable, Mapping
from pathlib import Path

from tenpennies_env.files import writable_path, write_atomically, write_new


def check_output(path: str, overwrite: bool) -> Path:
    """Refuse, before any work is done, a file that could not or should not be written."""
    target = writable_path(path)
    if target.exists() and not overwrite:
        raise FileExistsError(f"{path!r} already exists: add --overwrite to replace it")
    return target


def write_outputs(files: Mapping[str, Callable[[], bytes]], overwrite: bool) -> None:
    """Write each file that can be written, and then raise if any is not where it was asked for."""
    problems = []
    for path, content in files.items():
        try:
            target = writable_path(path)
            if overwrite:
                write_atomically(target, content())
            elif (written := write_new(target, content())) != target:
                problems.append(
                    f"{path!r} appeared while this job ran, and is left as it is: the result is "
                    f"in {str(written)!r}"
                )
        except OSError as error:
            problems.append(f"{path!r} was not written: {error}")
    if problems:
        raise OSError("; ".join(problems))
