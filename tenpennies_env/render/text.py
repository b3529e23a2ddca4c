"""A scene as text: plain ASCII, or with the colour and suit signs that a terminal allows."""

import itertools
import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tenpennies_env.core.rules.cards import JOKER, RANK_LABELS, SUIT_NAMES, SUITS
from tenpennies_env.core.rules.contracts import contract_name, is_wild_in, wilds_rule
from tenpennies_env.render.scene import Phrase, Scene, ShownSeat

_SUIT_SIGNS = "♣♦♥♠"
# Spades keep the terminal's own colour, which shows on any background.
_SUIT_COLOURS = ("32", "36", "31", "39")
_BOLD, _FAINT, _WILD = "1", "2", "1;35"
_ESCAPE = re.compile("\x1b\\[[0-9;]*m")


@dataclass(frozen=True)
class Style:
    colour: bool = False
    unicode: bool = False
    width: int = 80

    def paint(self, text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour else text

    def bold(self, text: str) -> str:
        return self.paint(text, _BOLD)

    def card(self, card: int, wild: bool = False) -> str:
        if card == JOKER:
            return self.paint("JK", _WILD)
        rank, suit = divmod(card, SUITS)
        name = RANK_LABELS[rank] + (_SUIT_SIGNS if self.unicode else SUIT_NAMES)[suit]
        return self.paint(name, _WILD if wild else _SUIT_COLOURS[suit])

    def phrase(self, phrase: Phrase) -> str:
        return " ".join(part if isinstance(part, str) else self.card(part) for part in phrase)

    def fit(self, text: str) -> str:
        """Text that the terminal can print, whatever a user's name holds."""
        return text if self.unicode else text.encode("ascii", "replace").decode()


def terminal_style() -> Style:
    """What standard output can show."""
    is_capable = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    # Python writes UTF-8 in the C locale too, but there it says nothing of the terminal.
    is_c_locale = os.environ.get("LC_ALL") in ("C", "POSIX") or (
        sys.flags.utf8_mode and os.name == "posix" and os.environ.get("LANG", "C") in ("C", "POSIX")
    )
    return Style(
        colour=is_capable and not os.environ.get("NO_COLOR"),
        unicode=(sys.stdout.encoding or "").lower().startswith("utf") and not is_c_locale,
        width=shutil.get_terminal_size().columns,
    )


def scene_text(scene: Scene, style: Style) -> str:
    """The whole scene: what just happened, the table, any score sheet, and who is to act."""
    parts = [news_text(scene, style), table_text(scene, style)]
    if scene.sheet:
        parts.append(sheet_text(scene.sheet, scene.seats, style))
    return "\n\n".join(filter(None, [*parts, style.fit(style.phrase(scene.status))]))


def news_text(scene: Scene, style: Style) -> str:
    return style.fit("\n".join(f"- {style.phrase(phrase)}" for phrase in scene.news))


def table_text(scene: Scene, style: Style, last_seat: int = -1) -> str:
    """The seats are listed in the order of play, ending with `last_seat`."""
    top = "none" if scene.top_discard is None else _cards(scene, [scene.top_discard], style)
    title = style.bold(f"Round {scene.round}: {contract_name(scene.round)}")
    lines = [
        f"{title} ({wilds_rule(scene.round)})",
        f"Discard {top}   Stock {scene.stock_size}   "
        f"Reshuffles left {scene.reshuffles_left}   Pot {scene.pot}",
    ]
    name_width = max(len(seat.name) for seat in scene.seats)
    for seat in scene.seats[last_seat + 1 :] + scene.seats[: last_seat + 1]:
        lines.append(_seat_line(seat, name_width, style))
        sets = [f"[{_cards(scene, cards, style)}]" for cards in seat.sets]
        lines += _wrapped("sets", sets, style)
        groups = itertools.groupby(seat.cards, key=lambda card: card // SUITS)
        ranks = [_cards(scene, cards, style) for _, cards in groups]
        lines += _wrapped("hand" if seat.is_open else "seen", ranks, style)
    return style.fit("\n".join(lines))


def sheet_text(sheet: dict[int, tuple[int, ...]], seats: Sequence[ShownSeat], style: Style) -> str:
    """A row for each seat and a column for each round, which fits 80 columns at eight seats."""
    width = max(len("Round"), *(len(seat.name) for seat in seats))

    def row(name: str, cells: Iterable[int], total: int | str) -> str:
        return f"{name:<{width}}{''.join(f'{cell:>6}' for cell in cells)}{total:>8}"

    lines = [style.bold(row("Round", sheet, "Total"))]
    for index, seat in enumerate(seats):
        lines.append(row(seat.name, (points[index] for points in sheet.values()), seat.score))
    return style.fit("\n".join(lines))


def _cards(scene: Scene, cards: Iterable[int], style: Style) -> str:
    return " ".join(style.card(card, is_wild_in(scene.round, card)) for card in cards)


def _seat_line(seat: ShownSeat, name_width: int, style: Style) -> str:
    pennies = "" if seat.pennies is None else f"  pennies {seat.pennies:<2}"
    figures = f"cards {len(seat.cards) + seat.hidden:<2}{pennies}  score {seat.score:<4}"
    name = style.bold(f"{seat.name:<{name_width}}")
    return f"{'>' if seat.is_active else ' '} {name}  {figures} {', '.join(seat.badges)}".rstrip()


def _wrapped(label: str, groups: list[str], style: Style) -> list[str]:
    """Lines that break between groups of cards. `textwrap` would count the colour codes."""
    lines: list[str] = []
    for group in groups:
        if not lines or len(_ESCAPE.sub("", f"{lines[-1]}  {group}")) >= style.width:
            lines.append("    " + (" " * len(label) if lines else style.paint(label, _FAINT)))
        lines[-1] += f"  {group}"
    return lines
