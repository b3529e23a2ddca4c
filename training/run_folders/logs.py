"""What a run writes for people to look at. None of it may end the run."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter, Logger, TensorBoardOutputFormat
from torch.utils.tensorboard import SummaryWriter

from tenpennies_env.evaluation.reports.csv_report import table_as_csv
from tenpennies_env.files import write_atomically
from tenpennies_env.training.run_folders.checkpoint import Progress
from tenpennies_env.training.run_folders.folder import RunFolder
from tenpennies_env.training.run_folders.plots import curve_png

EVALUATIONS_FORMAT = 1
_PUBLISHED = ("tensorboard", "csv", "json", "mlflow", "published")


@contextmanager
def _or_else_warn(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        warnings.warn(f"training goes on, but {what} was not written: {reason}", stacklevel=1)


class TensorBoardLog(TensorBoardOutputFormat):
    """Drops what a run logged after the checkpoint that it resumes from, and survives deletion."""

    def __init__(self, folder: Path, steps_done: int) -> None:
        self._folder, self._is_closed = folder, False  # the base class reads the second
        self._first_step = steps_done + 1 if folder.exists() else None
        self._files: list[Path] = []
        with _or_else_warn("TensorBoard's log"):
            self._open()

    def _open(self) -> None:
        self.writer = SummaryWriter(str(self._folder), purge_step=self._first_step)
        self._files, self._first_step = list(self._folder.iterdir()), None

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        with _or_else_warn("TensorBoard's log"):
            if not (self._files and all(file.exists() for file in self._files)):
                self._open()
            super().write(key_values, key_excluded, step)

    def close(self) -> None:
        with _or_else_warn("TensorBoard's log"):
            if self._files and self._folder.exists():
                super().close()


def publish(logger: Logger, steps: int, figures: dict[str, float]) -> None:
    """Every tracker has them now, at these steps. The logger keeps them for callbacks to find."""
    for output in logger.output_formats:
        if isinstance(output, KVWriter):
            output.write(figures, dict.fromkeys(figures, ()), steps)
    for tag, figure in figures.items():
        logger.record(tag, figure, exclude=_PUBLISHED)


def forget_published(logger: Logger) -> None:
    """Or else its next dump would write them again, at later steps."""
    for tag in [tag for tag, left in logger.name_to_excluded.items() if left == _PUBLISHED]:
        del logger.name_to_value[tag], logger.name_to_excluded[tag]


def write_reports(folder: RunFolder, progress: Progress) -> None:
    """Both are made whole from the checkpoint's figures, so that a resumed run doubles nothing."""
    if progress.evaluations:
        with _or_else_warn(folder.evaluations.name):
            rows = ({"format": EVALUATIONS_FORMAT} | row for row in progress.evaluations)
            write_atomically(folder.evaluations, table_as_csv(rows).encode())
    with _or_else_warn(folder.curve.name):
        write_atomically(folder.curve, curve_png(progress))
