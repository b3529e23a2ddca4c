"""Several seeds of one run, side by side. Each has a process, so that it can fail alone."""

import json
import os
import tempfile
import threading
import time
import traceback
from collections import defaultdict
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from tenpennies_env.agents.by_name.names import SEEDS_FILE, seed_folders
from tenpennies_env.exceptions import BadValueError, RefusalError
from tenpennies_env.files import file_digest, user_path, write_atomically
from tenpennies_env.processes import most_workers, started_workers
from tenpennies_env.progress import announce
from tenpennies_env.stop_signals import stops_held_back
from tenpennies_env.training.display import Display
from tenpennies_env.training.resolving import Request, resolve
from tenpennies_env.training.run_folders.folder import RunFolder
from tenpennies_env.training.settings import AUTO, Settings

MAX_SEEDS = 1000
SEEDS_FORMAT = 1
# On the board that the processes share, a seed's share done is this until it has begun.
_NOT_BEGUN = -1


def train_seeds(request: Request, count: int | None) -> None:
    """Train `seed-N` inside the request's folder. Without a count, resume those that it has."""
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise BadValueError("--seeds starts its own processes, so leave out torchrun")
    out, given = user_path(request.out), request.settings.seed
    before = [int(folder.name.removeprefix("seed-")) for folder in seed_folders(out)]
    first = min(before, default=0) if given is AUTO else given
    seeds = before if count is None and given is AUTO else [*range(first, first + (count or 1))]
    requests = _requests(request, out, seeds)
    settings, *_ = [resolve(each).settings for each in requests.values()]
    at_once = max(1, most_workers(None) // _cores_of(settings))
    # The odd ones share the cores with the first, or cores would idle at the end. Not so in a run
    # of so many minutes, which would then learn less.
    odd = len(seeds) % at_once if settings.steps else 0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        study = _Study(requests, Path(scratch, "board"), sorted({*before, *seeds}))
        with stops_held_back(study.ask_to_stop):
            study.run(at_once, odd)
    if failures := study.failures:
        lines = [f"{', '.join(names)}: {reason}" for reason, names in failures.items()]
        raise BadValueError("\n".join(lines))


def _cores_of(settings: Settings) -> int:
    """Each seed has the threads that it would have alone, as their number changes its rounding."""
    if isinstance(settings.workers, int):
        return max(settings.workers, settings.threads)
    from tenpennies_env.training.compute.hardware import count_threads  # which needs torch

    return count_threads(settings.workers)


def _requests(request: Request, out: Path, seeds: list[int]) -> dict[int, Request]:
    """A seed that joins others is a copy of the first of them."""
    if out.exists() and not out.is_dir():
        raise BadValueError(f"{str(out)!r} is a file, not a folder")
    folders = [RunFolder(path) for path in seed_folders(out)]
    if not folders and any(out.glob("[!.]*")):
        raise BadValueError(f"{str(out)!r} is not empty and holds no seeds: choose another folder")
    if not request.resume and any(folder.has_checkpoint() for folder in folders):
        raise BadValueError(f"{str(out)!r} holds runs: resume them, or choose another folder")
    begun = [folder.path for folder in folders if request.resume and folder.saved().settings]
    paths = {seed: out / f"seed-{seed}" for seed in seeds}
    joining = {seed for seed, path in paths.items() if begun and path.absolute() not in begun}
    if joining:
        # They must be runs that the first could go on as, or the seeds would be of two methods.
        first = RunFolder(begun[0]).saved().settings["seed"]
        resolve(replace(request, settings=replace(request.settings, seed=first), out=begun[0]))
        _require_the_same_code(folders)
    requests = {}
    for seed, path in paths.items():
        settings = replace(request.settings, seed=seed)
        if seed in joining:
            settings = replace(settings, recipe=str(begun[0]))
        requests[seed] = replace(request, settings=settings, out=path)
    return requests


def _require_the_same_code(folders: list[RunFolder]) -> None:
    for folder in filter(RunFolder.has_checkpoint, folders):
        for origin in folder.saved().agents.values():
            path = Path(origin["path"])
            if path.suffix == ".py" and path.is_file() and file_digest(path) != origin["sha256"]:
                raise BadValueError(
                    f"{str(path)!r} has changed since {folder} began, so new seeds would be of "
                    "another method. Put it back as it was, or train them in another folder."
                )


class _Study:
    """The board has each seed's share done, and then whether all are to stop."""

    def __init__(self, requests: dict[int, Request], board: Path, all_seeds: list[int]) -> None:
        self._requests, self._all_seeds, self._board_file = [*requests.values()], all_seeds, board
        self._board = np.memmap(board, np.float64, "w+", shape=len(requests) + 1)
        self._board[:-1] = _NOT_BEGUN
        self._display, self._has_begun = Display(has_bar=True), False
        self.failures: defaultdict[str, list[str]] = defaultdict(list)

    def ask_to_stop(self) -> None:
        self._board[-1] = 1

    def run(self, at_once: int, odd: int) -> None:
        waiting, ended = list(range(len(self._requests))), 0
        running: dict[int, tuple[Future[list[str]], ExitStack]] = {}
        with ExitStack() as stack:
            stack.callback(self._display.close)
            while running or (waiting and not self._board[-1]):
                if waiting and not self._board[-1] and len(running) < at_once + max(0, odd - ended):
                    place, process = waiting.pop(0), stack.enter_context(ExitStack())
                    task = partial(_train_one, self._requests[place], self._board_file, place)
                    (future,) = process.enter_context(started_workers(1, _prepare, [task]))
                    running[place] = future, process
                    continue
                time.sleep(0.1)
                done = [place for place, (future, _) in running.items() if future.done()]
                self._show(ended + len(done), len(running) - len(done))
                for place in done:
                    future, process = running.pop(place)
                    self._tell_of(place, future)
                    process.close()
                    ended += 1

    def _show(self, ended: int, running: int) -> None:
        shares = self._board[:-1]
        if (shares == _NOT_BEGUN).all():
            return  # a mistake may still be refused, and then no folder is made
        if not self._has_begun:
            self._has_begun = True
            content = json.dumps({"format": SEEDS_FORMAT, "seeds": self._all_seeds})
            write_atomically(Path(self._requests[0].out).parent / SEEDS_FILE, content.encode())
        note = f"{running} running, {ended} of {len(shares)} ended"
        self._display.show(float(shares.clip(0).mean()), note)

    def _tell_of(self, place: int, future: Future[list[str]]) -> None:
        name, error = Path(self._requests[place].out).name, future.exception()
        if error is None:
            for line in future.result():
                self._display.say(f"{name}: {line}")
        elif not self._board[-1] or isinstance(error, Exception):
            reason = "".join(traceback.format_exception(error))
            if isinstance(error, RefusalError | OSError):
                reason = str(error)
            elif isinstance(error, BrokenExecutor | SystemExit):
                reason = "its process was stopped, crashed or ran out of memory. Use --resume."
            self.failures[reason].append(name)
            if self._has_begun:
                self._display.say(f"{name} has failed: {reason.strip().splitlines()[-1]}")


class _SeedDisplay(Display):
    """The first seed's opening lines stand for all. What a seed says later goes to the parent."""

    def __init__(self, board: Path, place: int) -> None:
        super().__init__(has_bar=False)
        self._board, self._place = np.memmap(board, np.float64, "r+"), place
        self.lines: list[str] = []

    def say(self, line: str) -> None:
        if self._board[self._place] != _NOT_BEGUN:
            self.lines.append(line)
        elif self._place == 0:
            announce(line)

    def show(self, share_done: float, note: str) -> None:
        self._board[self._place] = share_done

    def asks_to_stop(self) -> bool:
        return bool(self._board[-1])


def _train_one(request: Request, board: Path, place: int) -> list[str]:
    from tenpennies_env.training.run import carry_out  # so that the parent needs no torch

    display = _SeedDisplay(board, place)
    carry_out(request, display)
    return display.lines


def _prepare() -> None:
    """tqdm's own lock is a semaphore, which would be reported as leaked when the process ends."""
    tqdm.set_lock(threading.RLock())
