"""A game as its start and its moves: checked, as arrays, and as a file."""

import dataclasses
import json
import os
import reprlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.game import Game
from tenpennies_env.core.observation.layout import OBSERVATION_SIZE
from tenpennies_env.core.observation.reading import by_block
from tenpennies_env.core.rules.actions import ACTIONS, PASS, action_id, action_name
from tenpennies_env.core.rules.options import OPTION_NAMES, Options
from tenpennies_env.core.runtime.checks import known_keys, whole_number
from tenpennies_env.exceptions import BadTypeError, BadValueError
from tenpennies_env.files import user_path, write_atomically
from tenpennies_env.records.move_log import MoveLog
from tenpennies_env.records.view import View

# The format that added each field. A record is written in the oldest format that holds all of it.
_ADDED_IN = {"unasked": 2, "replaced": 3, "checksums": 3}
RECORD_FORMAT = max(_ADDED_IN.values())
# Room for about three million moves. A game of eight takes about 5,000.
MAX_FILE_BYTES = 64 * 2**20
# Parsing costs time and memory for each item, so a file with too many is refused unread.
_MOST_MARKS = {b",": 4_000_000, b":": 100_000, b"{": 100_000, b"[": 100_000}

Kind = TypeVar("Kind", bound="GameRecord")
Rows: TypeAlias = dict[str, NDArray[Any]]

_FIELDS = ("format", "options", "seed", "names", "position", *_ADDED_IN, "moves")


@dataclasses.dataclass(frozen=True, init=False)
class GameRecord:
    """The data of a `tp.Record`, which adds the page. Making one checks every move."""

    options: Options
    seed: int
    moves: tuple[int, ...] = dataclasses.field(repr=False)
    names: tuple[str, ...]
    position: Mapping[str, Any] | None = dataclasses.field(repr=False, hash=False)
    unasked: tuple[int, ...] = dataclasses.field(default=(), repr=False)
    replaced: tuple[int, ...] = dataclasses.field(default=(), repr=False)
    checksums: tuple[str, ...] = dataclasses.field(default=(), repr=False, compare=False)

    def __init__(
        self,
        options: Options,
        seed: int,
        moves: Iterable[int | str] = (),
        names: Sequence[str] | None = None,
        position: Mapping[str, Any] | None = None,
        unasked: Sequence[int] = (),
        replaced: Sequence[int] = (),
        checksums: Sequence[str] = (),
    ) -> None:
        seed = whole_number("seed", seed, 0)
        game = Game(options, seed, position)
        players = game.options.players
        if names is None:
            names = [f"player_{seat}" for seat in range(players)]
        checked = {
            "options": game.options,
            "seed": seed,
            "names": _for_each_seat("names", names, players),
            "checksums": _for_each_seat("checksums", checksums, players) if checksums else (),
            "position": None if position is None else game.position(),
            "moves": (actions := _play(game, moves)),
            # A record that has been cut short or edited keeps the marks that still fit.
            "unasked": tuple(
                i for i in _indices("unasked", unasked, actions) if actions[i] == PASS
            ),
            "replaced": _indices("replaced", replaced, actions),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def game(self, moves: int | None = None) -> Game:
        """The game after that many moves; after all of them by default."""
        count = None if moves is None else whole_number("moves", moves, 0, len(self.moves))
        game = Game(self.options, self.seed, self.position)
        for action in self.moves[:count]:
            game.step(action)
        return game

    def view(self, seat: int | None, move: int | None = None) -> View:
        """What a seat has seen after that many moves; after all of them by default."""
        count = None if move is None else whole_number("move", move, 0, len(self.moves))
        return MoveLog(self.game(0), self.moves[:count]).view(seat)

    def arrays(self, reward: str = "win") -> dict[str, NDArray[Any]]:
        """A row for each move: `observations`, `masks`, `actions`, `seats` and `returns`.

        A return is the undiscounted sum of what the mover was paid from that move to the end of
        the record, under the reward `"win"`, `"score"` or `"money"`.
        """
        rows = move_rows(self, reward, range(self.options.players))
        return {key: rows[key] for key in ("observations", "masks", "actions", "seats", "returns")}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the record as JSON. A file that is already there is replaced in one step."""
        write_atomically(path, record_json(self))


def move_rows(
    record: GameRecord,
    reward: str,
    seats: Collection[int],
    skip_forced: bool = False,
    history: int = 0,
    left_out: Collection[int] = (),
) -> Rows:
    """A row for each move of some seats, but for the indices in `left_out`.

    A move's reward is all that its seat is paid until its next move that is kept.
    """
    game, moves = Game(record.options, record.seed, record.position, reward), record.moves
    observations = np.empty((len(moves), OBSERVATION_SIZE), np.int8)
    masks = np.empty((len(moves), ACTIONS), np.int8)
    movers = np.empty(len(moves), np.int64)
    paid = np.zeros((len(moves), game.options.players))
    histories, move_log = np.empty((len(moves), history, 4), np.int16), MoveLog(game)
    for row, action in enumerate(moves):
        seen = game.observe()
        observations[row], masks[row] = seen["observation"], seen["action_mask"]
        movers[row] = game.actor
        if history:
            histories[row] = move_log.history(game.actor, history)
            move_log.moves.append(action)
        if rewards := game.step(action):
            paid[row] = rewards
    is_kept = np.isin(movers, list(seats)) & (masks.sum(axis=1) > int(skip_forced))
    is_kept[list(left_out)] = False
    until_next, is_last = np.zeros(len(moves)), np.zeros(len(moves), np.bool_)
    for seat in seats:
        if len(own := np.flatnonzero(is_kept & (movers == seat))):
            until_next[own], is_last[own[-1]] = np.add.reduceat(paid[:, seat], own), game.over
    rows = {
        "observations": observations,
        "masks": masks,
        "actions": np.array(moves, np.int64),
        "seats": movers,
        "returns": paid[::-1].cumsum(axis=0)[::-1][np.arange(len(moves)), movers],
        "rewards": until_next,
        "dones": is_last,
        "rounds": by_block(observations)["round"].argmax(axis=1) + 1,
        **({"histories": histories} if history else {}),
    }
    return {key: column[is_kept] for key, column in rows.items()}


def record_json(record: GameRecord) -> bytes:
    added = {key: getattr(record, key) for key in _ADDED_IN if getattr(record, key)}
    head = {
        "format": max((_ADDED_IN[key] for key in added), default=1),
        "options": dataclasses.asdict(record.options),
        "seed": record.seed,
        "names": record.names,
        "position": record.position,
        **added,
    }
    # A line for each field and each move reads and diffs better than any `indent`.
    fields = "".join(f' "{key}": {json.dumps(value)},\n' for key, value in head.items())
    moves = ",".join(f'\n  "{action_name(action)}"' for action in record.moves)
    return f'{{\n{fields} "moves": [{moves}\n ]\n}}\n'.encode()


def _for_each_seat(field: str, texts: Sequence[str], players: int) -> tuple[str, ...]:
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise BadTypeError(f"{field} must be a list of text, not {reprlib.repr(texts)}")
    if len(texts) != players:
        raise BadValueError(f"{field} has {len(texts)} entries, but there are {players} players")
    return tuple(texts)


def _indices(field: str, indices: Sequence[int], moves: Sequence[int]) -> tuple[int, ...]:
    if not isinstance(indices, list | tuple):
        raise BadTypeError(f"{field} must be a list of numbers, not {reprlib.repr(indices)}")
    checked = (whole_number(f"each of {field}", index, 0) for index in indices)
    return tuple(index for index in checked if index < len(moves))


def _play(game: Game, moves: Iterable[int | str]) -> tuple[int, ...]:
    if isinstance(moves, str | bytes | Mapping) or not isinstance(moves, Iterable):
        raise BadTypeError(f"moves must be a list, not {reprlib.repr(moves)}")
    actions = []
    for number, move in enumerate(moves, start=1):
        try:
            action = action_id(move) if isinstance(move, str) else move
            game.step(action)
        except (TypeError, ValueError) as error:
            raise type(error)(f"move {number} ({reprlib.repr(move)}): {error}") from None
        actions.append(int(action))
    return tuple(actions)


def read_record(kind: type[Kind], path: str | os.PathLike[str], *, with_moves: bool = True) -> Kind:
    """An error names the file, and the line, field or move at fault. Moves are slow to check."""
    name = os.fspath(path)
    if user_path(name).is_dir():
        raise BadValueError(f"{name!r} is a folder; name one record in it")
    try:
        with user_path(name).open("rb") as file:
            # A pipe has no size, and `read` sets aside all that it is asked for.
            size = min(os.fstat(file.fileno()).st_size or MAX_FILE_BYTES, MAX_FILE_BYTES)
            return kind(**_arguments(_parse(file.read(size + 1)), with_moves))
    except FileNotFoundError:
        raise FileNotFoundError(f"there is no record at {name!r}") from None
    except (TypeError, ValueError) as error:
        raise BadValueError(f"bad record {name!r}: {error}") from None


def _parse(content: bytes) -> Any:
    if len(content) > MAX_FILE_BYTES:
        raise BadValueError(f"it is over the limit of {MAX_FILE_BYTES // 2**20} MB")
    if not content.strip():
        raise BadValueError("the file is empty")
    for mark, most in _MOST_MARKS.items():
        if content.count(mark) > most:
            raise BadValueError(
                f"it has over {most:,} of {mark.decode()!r}, more than any game needs"
            )
    try:
        # Given bytes, json recognises the byte-order marks and the UTF-16 that Windows writes.
        return json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        hint = "JSON allows no comments, and no comma after a last item"
        raise BadValueError(f"it is not valid JSON at {where}: {error.msg} ({hint})") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadValueError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise BadValueError("its brackets are nested too deeply") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise BadValueError(f"the field {reprlib.repr(key)} appears twice")
    return dict(pairs)


def _arguments(fields: Any, with_moves: bool) -> dict[str, Any]:
    # A later format may have other fields, so its number is the first thing to report.
    version = fields.get("format", 1) if isinstance(fields, dict) else 1
    if not 1 <= whole_number("format", version, 0) <= RECORD_FORMAT:
        raise BadValueError(f"it has format {version}; this release reads up to {RECORD_FORMAT}")
    if version == 2 and "unasked" not in fields:
        raise BadValueError("it has format 2, but not the field 'unasked' which that adds")
    known_keys("a record", fields, _FIELDS)
    if fields.get("position") is not None:
        fields.setdefault("seed", 0)
    if missing := [key for key in ("format", "options", "seed", "moves") if key not in fields]:
        raise BadValueError(f"it lacks {', '.join(map(repr, missing))}")
    known_keys("options", fields["options"], OPTION_NAMES)
    del fields["format"]
    if not with_moves:
        del fields["moves"]
    return dict(fields, options=Options(**fields["options"]))
