"""The files that a command writes, none of which replaces another unless `--overwrite` says so."""

from collections.abc import Callable, Mapping
from pathlib import Path

from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import writable_path, write_atomically, write_new
from tenpennies_env.plotting import IMAGE_FORMATS


def check_output(path: str, overwrite: bool) -> Path:
    """Refuse, before any work is done, a file that could not or should not be written."""
    target = writable_path(path)
    if target.exists() and not overwrite:
        raise FileExistsError(f"{path!r} already exists: add --overwrite to replace it")
    return target


def image_format(flag: str, path: str) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in IMAGE_FORMATS:
        raise BadValueError(f"{flag} must end in .png, .svg or .pdf, not {path!r}")
    return suffix


def check_outputs(paths_by_flag: Mapping[str, str | None], overwrite: bool) -> None:
    flags: dict[Path, str] = {}
    for flag, path in paths_by_flag.items():
        if path is None:
            continue
        first = flags.setdefault(check_output(path, overwrite), flag)
        if first != flag:
            raise BadValueError(f"{first} and {flag} name the same file")


def write_outputs(files: Mapping[str, Callable[[], str | bytes]], overwrite: bool) -> None:
    """Write each file that can be written, and then raise if any is not where it was asked for."""
    problems = []
    for path, make in files.items():
        try:
            target, made = writable_path(path), make()
            content = made.encode() if isinstance(made, str) else made
            if overwrite:
                write_atomically(target, content)
            elif (written := write_new(target, content)) != target:
                problems.append(
                    f"{path!r} appeared while this job ran, and is left as it is: the result is "
                    f"in {str(written)!r}"
                )
        except OSError as error:
            problems.append(f"{path!r} was not written: {error}")
    if problems:
        raise OSError("; ".join(problems))
