"""Progress bars and notices, which never end the job that they show on."""

import contextlib
import io
import sys
from typing import Any, TextIO

from tqdm import tqdm


class ForgivingStream:
    """A text stream that drops what cannot be written, as when its reader has gone."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or io.StringIO()

    def write(self, text: str) -> int:
        with contextlib.suppress(OSError, ValueError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with contextlib.suppress(OSError, ValueError):
            self._stream.flush()

    def isatty(self) -> bool:
        return not self._stream.closed and self._stream.isatty()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def progress_bar(total: float, show: bool, **style: Any) -> "tqdm[Any]":
    stream = ForgivingStream(sys.stderr)
    # A log file keeps every redrawing of the bar.
    pause = 0.2 if stream.isatty() else 2
    style |= {"mininterval": pause, "dynamic_ncols": stream.isatty()}
    return tqdm(total=total, file=stream, disable=not show, **style)


def printable(name: str) -> str:
    """A name with its control characters spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in name)


def announce(text: str) -> None:
    print(text, file=ForgivingStream(sys.stdout), flush=True)


def notice(text: str) -> None:
    print(text, file=ForgivingStream(sys.stderr), flush=True)
