"""The standard streams, whose troubles must cost no result."""

import contextlib
import io
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any, TextIO, cast

from tenpennies_env.progress import ForgivingStream, notice


@contextlib.contextmanager
def sturdy_streams() -> Iterator[None]:
    """Any name prints, a closed standard error is passed over, and a warning is one line."""
    for number in (0, 1, 2):
        try:
            os.fstat(number)
        except OSError:
            # Otherwise the next file to be opened would become this stream.
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with (
            contextlib.redirect_stderr(cast(TextIO, ForgivingStream(sys.stderr))),
            contextlib.redirect_stdout(sys.stdout or cast(TextIO, ForgivingStream(None))),
            warnings.catch_warnings(),
        ):
            warnings.showwarning = _show_warning
            yield
    finally:
        for stream in (sys.stdout, sys.stderr):
            _flush_or_abandon(stream)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    notice(f"warning: {message}")


def _flush_or_abandon(stream: TextIO | None) -> None:
    """Python would try again as it exits, complain, and change the exit code."""
    try:
        if stream is not None:
            stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # type: ignore[union-attr]


def say(text: object) -> None:
    """Print a job's result. A reader that has gone is no error, though a full disk is."""
    try:
        print(text, flush=True)
    except BrokenPipeError:
        _flush_or_abandon(sys.stdout)


@contextlib.contextmanager
def prints_diverted() -> Iterator[None]:
    """Send what agents print, here or in a worker, to standard error. It would spoil the JSON."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        _flush_or_abandon(sys.stdout)
        os.dup2(kept, 1)
        os.close(kept)


def prepare_input() -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        # A stray byte is then a mistyped move, not a crash.
        sys.stdin.reconfigure(errors="replace")
    if sys.stdin.isatty():
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401 - gives `input` its history and editing keys
