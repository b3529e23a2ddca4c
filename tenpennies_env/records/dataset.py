"""A folder of records as a stream of shuffled batches, for imitation and offline learning."""

import copy
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tenpennies_env.core.observation.logs import checked_history
from tenpennies_env.core.rules.scoring import reward_kind
from tenpennies_env.core.runtime.checks import true_or_false, whole_number
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.files import PathName, user_path
from tenpennies_env.records.game_record import GameRecord, Rows, move_rows, read_record

if TYPE_CHECKING:
    from torch.utils.data import IterableDataset, get_worker_info
else:
    try:
        from torch.utils.data import IterableDataset, get_worker_info
    except ImportError:
        IterableDataset, get_worker_info = Iterable, lambda: None

MAX_BUFFER = 2**24


class _File(NamedTuple):
    path: Path
    game: int
    deal: int
    start: bytes


class Dataset(IterableDataset[Rows]):
    """The moves that players chose in many games. Each loop over it is one pass, in a new order.

    The browser table's passes are left out, and so are random moves that replaced illegal ones.

    Attributes:
        files: Every record in the folder. A row's `games` is a place in this list.
    """

    _splits = _history = 0

    def __init__(
        self,
        folder: PathName,
        batch_size: int | None = 256,
        *,
        agent: str | None = None,
        skip_forced: bool = False,
        reward: str = "win",
        shuffle: bool = True,
        buffer: int = 32_768,
        seed: int | None = None,
        history: int | None = None,
    ) -> None:
        """Read a folder of records, with its subfolders.

        Args:
            batch_size: Rows in a batch. None gives single rows.
            agent: Keep only the moves of the seats with this name.
            skip_forced: Leave out the moves that had no alternative.
            reward: `"win"`, `"score"` or `"money"`.
            shuffle: False gives the games and their moves in order.
            buffer: About how many rows are held and shuffled together, at 1.4 KB each.
            seed: Decides the order of each pass. None takes a fresh one.
            history: Give `histories` too: the mover's `view.array(history)`, at 8 bytes a row.
        """
        reward_kind(reward)
        if not isinstance(agent, str | None):
            raise BadTypeError(f"agent is a name in the records, not {type(agent).__name__}")
        if batch_size is not None:
            batch_size = whole_number("batch_size", batch_size, 1, MAX_BUFFER)
        self._batch_size, self._agent, self._reward = batch_size, agent, reward
        self._skip_forced = true_or_false("skip_forced", skip_forced)
        self._shuffle = true_or_false("shuffle", shuffle)
        self._buffer = whole_number("buffer", buffer, 1, MAX_BUFFER)
        self._history = checked_history(history)
        given = None if seed is None else whole_number("seed", seed, 0)
        self._seed, self._passes = int(np.random.default_rng(given).integers(2**63)), 0
        self.files = _record_files(folder)
        self._files = _indexed(self.files, agent)

    @property
    def games(self) -> list[int]:
        """Those that it streams, as places in `files`."""
        return [file.game for file in self._files]

    def split(self, share: float = 0.1, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """The rest, and about that share of the deals. The games of one deal stay together.

        A deal's side depends only on its cards and the seed, and not on the other games.
        """
        if not isinstance(share, float) or not 0 < share < 1:
            raise BadValueError(f"share must lie between 0 and 1, not {share!r}")
        # Change the hash's salt, so that a nested split is independent.
        salt = str(whole_number("seed", seed, 0)).encode() + b"/" * self._splits
        hashes = {file.deal: hashlib.sha256(file.start + salt).digest() for file in self._files}
        if len(hashes) < 2:
            raise BadValueError("all of these games have one deal, so they cannot be split")
        lowest, *middle, _ = sorted(hashes, key=hashes.__getitem__)
        # With few deals the hashes could leave a side empty, so each side gets one of the extremes.
        held_out = {deal for deal in middle if int.from_bytes(hashes[deal]) < share * 2**256}
        held_out.add(lowest)
        rest, part = copy.copy(self), copy.copy(self)
        rest._splits = part._splits = self._splits + 1
        rest._files = [file for file in self._files if file.deal not in held_out]
        part._files = [file for file in self._files if file.deal in held_out]
        return rest, part

    def __iter__(self) -> Iterator[Rows]:
        self._passes += 1
        files, seeds = self._files, [self._seed, self._passes]
        if worker := get_worker_info():
            # A worker's copy forgets its passes, but the loader seeds it anew for each.
            files, seeds = files[worker.id :: worker.num_workers], [*seeds, worker.seed]
        return self._stream(files, np.random.default_rng(seeds))

    def _stream(self, files: Sequence[_File], random: np.random.Generator) -> Iterator[Rows]:
        size = self._batch_size or 1
        order = random.permutation(len(files)) if self._shuffle else range(len(files))
        waiting: list[Rows] = []
        held = 0
        for count, index in enumerate(order, start=1):
            waiting.append(self._rows(files[index]))
            held += len(waiting[-1]["actions"])
            if held < max(self._buffer, size) and count < len(files):
                continue
            rows = {
                key: np.concatenate([part.pop(key) for part in waiting]) for key in [*waiting[0]]
            }
            picks = random.permutation(held) if self._shuffle else np.arange(held)
            # What does not fill a batch waits for the next games, if there are any.
            used = held if count == len(files) else held - held % size
            for start in range(0, used, size):
                batch = picks[start : start + size] if self._batch_size else picks[start]
                yield _taken(rows, batch)
            waiting, held = [_taken(rows, picks[used:])], held - used
            del rows

    def _rows(self, file: _File) -> Rows:
        record = read_record(GameRecord, file.path)
        seats = [seat for seat, name in enumerate(record.names) if self._agent in (None, name)]
        not_chosen = record.unasked + record.replaced
        rows = move_rows(record, self._reward, seats, self._skip_forced, self._history, not_chosen)
        count = len(rows["actions"])
        return rows | {"games": np.full(count, file.game), "deals": np.full(count, file.deal)}


def _taken(rows: Rows, picks: Any) -> Rows:
    return {key: column[picks] for key, column in rows.items()}


def _record_files(folder: PathName) -> list[Path]:
    if not isinstance(folder, str | os.PathLike):
        raise BadTypeError(
            f"name one folder, which may have subfolders, not {type(folder).__name__}"
        )
    root = user_path(folder).absolute()
    if not root.is_dir():
        raise FileNotFoundError(f"there is no folder of records at {str(folder)!r}")
    files = sorted(_json_files(root, set()))
    if not files:
        raise BadValueError(f"{str(folder)!r} holds no records: `evaluate --records` writes them")
    return files


def _json_files(folder: Path, entered: set[Path]) -> Iterator[Path]:
    """Links are followed, but no folder is read twice."""
    if folder.resolve() in entered:
        return
    entered.add(folder.resolve())
    # Names that start with a dot are what editors and macOS leave behind.
    for path in sorted(path for path in folder.iterdir() if not path.name.startswith(".")):
        if path.is_dir():
            yield from _json_files(path, entered)
        elif path.suffix.lower() == ".json":
            yield path


def _indexed(paths: Sequence[Path], agent: str | None) -> list[_File]:
    """Games share cards if they start from one position, or else from one seed."""
    deals: dict[bytes, int] = {}
    files, names = [], set[str]()
    for game, path in enumerate(paths):
        head = read_record(GameRecord, path, with_moves=False)
        start = hashlib.sha256(json.dumps(head.position or head.seed).encode()).digest()
        deal = deals.setdefault(start, len(deals))
        names.update(head.names)
        if agent is None or agent in head.names:
            files.append(_File(path, game, deal, start))
    if agent is not None and not files:
        some = ", ".join(map(repr, sorted(names)[:10]))
        raise BadValueError(f"{agent!r} played in none of these games, which have {some}")
    return files
