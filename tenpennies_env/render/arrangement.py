"""Where things go in a picture: the seats round the table, and cards within a box."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from tenpennies_env.render.faces import INDEX_HEIGHT, INDEX_WIDTH, card_width

MARGIN, GAP = 22, 8
_CENTRE_HEIGHT = 132


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Arrangement(NamedTuple):
    size: tuple[int, int]
    centre: Box
    seats: tuple[Box, ...]


def arrange_table(players: int) -> Arrangement:
    """Seat 0 is at the bottom left, and play goes clockwise. The size depends on nothing else."""
    width, seat_height = (960, 224) if players == 2 else (1280, 188)
    rows = 2 if players == 2 else math.ceil(players / 2)
    rows_above = rows // 2
    tops = [MARGIN + row * (seat_height + GAP) for row in range(rows)]
    inner = width - 2 * MARGIN
    centre = Box(MARGIN, tops[rows_above], inner, _CENTRE_HEIGHT)
    tops[rows_above:] = [top + _CENTRE_HEIGHT + GAP for top in tops[rows_above:]]
    if players == 2:
        seats = [Box(MARGIN, top, inner, seat_height) for top in reversed(tops)]
    else:
        half = (inner - GAP) // 2
        alone, paired = tops[: players % 2], tops[players % 2 :]
        seats = [Box(MARGIN, top, half, seat_height) for top in reversed(paired)]
        seats += [Box((width - half) // 2, top, half, seat_height) for top in alone]
        seats += [Box(MARGIN + half + GAP, top, half, seat_height) for top in paired]
    # Video codecs need even sides, which these are.
    return Arrangement((width, tops[-1] + seat_height + MARGIN), centre, tuple(seats))


def fan_out(groups: Sequence[int], box: Box, widest_step: float) -> list[Box]:
    """A place for each card in groups of these sizes, in order, with every index showing.

    Cards overlap more as they get more, and then go smaller, in more rows. `widest_step` is the
    most of a card's width that is left uncovered.
    """
    for rows in itertools.count(1):
        full_height = box.height / (1 + INDEX_HEIGHT * (rows - 1))
        for scale in (1, 0.9, 0.8):
            height = max(4, round(full_height * scale))
            lines = _lines(groups, rows)
            step = min(_step(line, box.width, card_width(height)) for line in lines)
            if step >= INDEX_WIDTH or height == 4:
                return _places(lines, box, height, min(step, widest_step))
    raise AssertionError("unreachable")


def _lines(groups: Sequence[int], rows: int) -> list[list[int]]:
    """Share the groups among rows. Only a lone group, a hand, is ever split."""
    if len(groups) == 1:
        return [[math.ceil((groups[0] - row) / rows)] for row in range(rows)]
    length = math.ceil(len(groups) / rows)
    return [list(groups[start : start + length]) for start in range(0, len(groups), length)]


def _step(line: list[int], room: int, width: int) -> float:
    """The share of each covered card that can show. A group's last card shows whole."""
    spare = room + _gap(width) - len(line) * (width + _gap(width))
    return spare / width / max(1, sum(line) - len(line))


def _gap(width: int) -> int:
    return width // 6


def _places(lines: list[list[int]], box: Box, height: int, step: float) -> list[Box]:
    width = card_width(height)
    stride, drop = step * width, INDEX_HEIGHT * height
    y = box.y + (box.height - height - drop * (len(lines) - 1)) / 2
    places = []
    for line in lines:
        length = (sum(line) - len(line)) * stride + len(line) * (width + _gap(width)) - _gap(width)
        x = box.x + (box.width - length) / 2
        for size in line:
            places += [Box(round(x + n * stride), round(y), width, height) for n in range(size)]
            x += (size - 1) * stride + width + _gap(width)
        y += drop
    return places
