"""Playing cards, for pictures and pages. Lengths are fractions of a card's width or height."""

import base64
import functools
import io

from PIL import Image, ImageDraw

from tenpennies_env.core.rules.cards import ACE, CARD_NAMES, CARDS, JOKER, RANK_LABELS, SUITS
from tenpennies_env.core.rules.contracts import WILD_ORDER
from tenpennies_env.render.shapes import (
    DIAMONDS,
    HEARTS,
    OVERSAMPLING,
    STAR,
    Colour,
    Point,
    canvas,
    coin,
    disc,
    draw_sign,
    lettering,
    shrunk,
)

# The share of a card's width and height that its corner index takes.
INDEX_WIDTH, INDEX_HEIGHT = 0.31, 0.45

PAPER, _WILD_PAPER, _EDGE = "#fdfcf7", "#ffeaa6", "#59635e"
_RED, _BLACK, _PURPLE = "#c9212f", "#1c2230", "#7331a8"
_GOLD, _BLUE, _SKIN, _BACK = "#e3a82b", "#2c5aa0", "#f4cfa6", "#93262f"

_JACK, _QUEEN, _KING = range(ACE - 3, ACE)
_LEFT, _RIGHT = 0.395, 0.605
_CORNERS = [(x, y) for x in (_LEFT, _RIGHT) for y in (0.18, 0.82)]
_SIX = [*_CORNERS, (_LEFT, 0.5), (_RIGHT, 0.5)]
_EIGHT = [*_CORNERS, *((x, y) for x in (_LEFT, _RIGHT) for y in (0.393, 0.607))]
# From the two to the ten.
_PIPS = (
    [(0.5, 0.27), (0.5, 0.73)],
    [(0.5, 0.24), (0.5, 0.5), (0.5, 0.76)],
    _CORNERS,
    [*_CORNERS, (0.5, 0.5)],
    _SIX,
    [*_SIX, (0.5, 0.34)],
    [*_SIX, (0.5, 0.34), (0.5, 0.66)],
    [*_EIGHT, (0.5, 0.5)],
    [*_EIGHT, (0.5, 0.287), (0.5, 0.713)],
)
# The right half of each figure's headgear, from its middle outwards.
_HATS = {
    _JACK: [(0.5, 0.16), (0.6, 0.165), (0.65, 0.2), (0.61, 0.245)],
    _QUEEN: [(0.5, 0.14), (0.54, 0.195), (0.61, 0.165), (0.585, 0.24)],
    _KING: [(0.5, 0.125), (0.535, 0.18), (0.57, 0.135), (0.59, 0.18), (0.64, 0.135), (0.6, 0.245)],
}


def card_width(height: int) -> int:
    return round(height * 0.72)


def ink_of(card: int) -> Colour:
    return _PURPLE if card == JOKER else _RED if card % SUITS in (DIAMONDS, HEARTS) else _BLACK


class _Card:
    """A blank card, and a pen that takes fractions of it."""

    def __init__(self, height: int, paper: Colour) -> None:
        self.image, self.pen = canvas(card_width(height), height)
        self.width, self.height = self.image.size
        box = (0, 0, self.width - 1, self.height - 1)
        self.pen.rounded_rectangle(box, self.width // 10, paper, _EDGE, OVERSAMPLING)

    def polygon(self, points: list[Point], fill: Colour) -> None:
        self.pen.polygon([(x * self.width, y * self.height) for x, y in points], fill)

    def mirrored(self, right_half: list[Point], fill: Colour) -> None:
        self.polygon(right_half + [(1 - x, y) for x, y in reversed(right_half)], fill)

    def disc(self, x: float, y: float, radius: float, fill: Colour) -> None:
        disc(self.pen, x * self.width, y * self.height, radius * self.width, fill)

    def sign(self, sign: int, x: float, y: float, radius: float, fill: Colour) -> None:
        draw_sign(self.pen, sign, (x * self.width, y * self.height), radius * self.width, fill)

    def repeat_upside_down(self) -> None:
        top = self.image.crop((0, 0, self.width, self.height // 2))
        self.image.paste(top.rotate(180), (0, self.height - top.height))


@functools.lru_cache(maxsize=1024)
def card_face(card: int, height: int, wild: bool, index_only: bool = False) -> Image.Image:
    """A card's face; a wild one is printed on gold. `index_only` keeps a tight fan clean."""
    face = _Card(height, _WILD_PAPER if wild else PAPER)
    (rank, suit), ink = divmod(card, SUITS), ink_of(card)
    if card == JOKER:
        _draw_index(face, "JK", STAR, ink)
    else:
        _draw_index(face, RANK_LABELS[rank], suit, ink)
    if index_only:
        return shrunk(face.image)
    if rank in _HATS:
        _draw_court(face, rank, ink)
    face.repeat_upside_down()
    if card == JOKER:
        _draw_jester(face)
    elif rank == ACE:
        face.sign(suit, 0.5, 0.5, 0.21, ink)
    elif rank < len(_PIPS):
        radius = 0.125 if len(_PIPS[rank]) <= 3 else 0.088 if len(_PIPS[rank]) <= 8 else 0.078
        for x, y in _PIPS[rank]:
            face.sign(suit, x, y, -radius if y > 0.5 else radius, ink)
    return shrunk(face.image)


def _draw_index(face: _Card, text: str, sign: int, ink: Colour) -> None:
    """Large, because in a long hand it is all that shows."""
    letters = lettering(text, round(0.235 * face.height), ink, 0.035)
    width = min(letters.width, round(0.27 * face.width))
    letters = letters.resize((width, letters.height))
    face.image.alpha_composite(letters, (round(0.17 * face.width - width / 2), 0))
    face.sign(sign, 0.17, 0.355, 0.112, ink)


def _draw_head(face: _Card, y: float, radius: float) -> None:
    face.disc(0.5, y, radius, _SKIN)
    for side in (-1, 1):
        face.disc(0.5 + 0.4 * side * radius, y - 0.05 * radius, 0.14 * radius, _BLACK)
    face.mirrored([(0.5, y + 0.48 * radius), (0.5 + 0.4 * radius, y + 0.28 * radius)], _RED)


def _draw_court(face: _Card, rank: int, ink: Colour) -> None:
    """The upper half of a double-headed figure."""
    robe, trim = (_RED, _BLUE) if ink == _RED else (_BLUE, _RED)
    hair = {_JACK: "#7a4a24", _QUEEN: "#b5651d" if ink == _RED else _BLACK, _KING: "#a9adb5"}[rank]
    hair_end = 0.41 if rank == _QUEEN else 0.335
    face.mirrored([(0.5, 0.36), (0.62, 0.38), (0.68, 0.43), (0.69, 0.5)], robe)
    face.mirrored([(0.5, 0.36), (0.585, 0.375), (0.5, 0.47)], _GOLD)
    face.mirrored([(0.69, 0.485), (0.69, 0.5)], _GOLD)
    face.mirrored([(0.6, 0.22), (0.635, 0.28), (0.65, hair_end), (0.56, hair_end)], hair)
    if rank == _KING:
        face.mirrored([(0.6, 0.31), (0.58, 0.38), (0.5, 0.43)], hair)
    _draw_head(face, 0.29, 0.1)
    face.mirrored(_HATS[rank], trim if rank == _JACK else _GOLD)
    face.disc(0.5, 0.212, 0.022, _GOLD if rank == _JACK else robe)


def _draw_jester(face: _Card) -> None:
    ruff = [(0.62, 0.58), (0.7, 0.68), (0.59, 0.66), (0.58, 0.75), (0.5, 0.69)]
    face.mirrored(ruff, _PURPLE)
    _draw_head(face, 0.52, 0.145)
    horn = [(0.5, 0.46), (0.54, 0.34), (0.64, 0.28), (0.75, 0.33), (0.66, 0.36), (0.65, 0.47)]
    face.polygon(horn, _RED)
    face.polygon([(1 - x if x < 0.7 else 0.33, y if x < 0.7 else 0.26) for x, y in horn], _BLUE)
    face.mirrored([(0.5, 0.2), (0.57, 0.34), (0.56, 0.46)], _PURPLE)
    for x, y in ((0.75, 0.34), (0.34, 0.26), (0.5, 0.2)):
        face.disc(x, y, 0.036, _GOLD)


@functools.lru_cache(maxsize=32)
def card_back(height: int) -> Image.Image:
    back = _Card(height, PAPER)
    margin = back.width // 15
    pattern = Image.new("RGBA", (back.width - 2 * margin, back.height - 2 * margin), _BACK)
    pen = ImageDraw.Draw(pattern)
    for start in range(-back.height, back.width, max(1, back.width // 5)):
        for left, right in ((0, back.height), (back.height, 0)):
            pen.line((start + left, 0, start + right, back.height), "#b85157", OVERSAMPLING)
    back.image.paste(pattern, (margin, margin))
    for radius, fill in ((0.21, PAPER), (0.18, _BACK)):
        back.disc(0.5, 0.5, radius, fill)
    back.sign(STAR, 0.5, 0.495, 0.12, _GOLD)
    return shrunk(back.image)


@functools.cache
def cards_css() -> str:
    """All cards in one image, with each one's column and row in it, which `table.css` uses."""
    height, columns, colours = 200, 8, 64
    faces = {
        f'[data-card="{CARD_NAMES[card]}"]': card_face(card, height, card == JOKER)
        for card in range(CARDS)
    }
    faces |= {
        f'.wild[data-card="{CARD_NAMES[card]}"]': card_face(card, height, True)
        for card in WILD_ORDER[1:].tolist()
    }
    faces[".back"] = card_back(height)
    width = card_width(height)
    sheet, rules = Image.new("RGB", (columns * width, columns * height), PAPER), []
    for place, (selector, face) in enumerate(faces.items()):
        row, column = divmod(place, columns)
        sheet.paste(face, (column * width, row * height), face)
        rules.append(f".card{selector}{{--column:{column};--row:{row}}}")
    few_colours = sheet.quantize(colours, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    rules.append(f".card{{background-image:{_css_url(few_colours)}}}")
    rules.append(f".coin{{background-image:{_css_url(coin(48))}}}")
    return "\n".join(rules)


def _css_url(image: Image.Image) -> str:
    content = io.BytesIO()
    image.save(content, "PNG")
    return f"url(data:image/png;base64,{base64.b64encode(content.getvalue()).decode()})"
