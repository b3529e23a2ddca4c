"""Small smooth images: suits, lettering, plates and coins. Each is drawn large, shrunk and kept."""

import functools
import math
import unicodedata
from typing import TypeAlias

from PIL import Image, ImageDraw, ImageFont

Colour: TypeAlias = str
Point: TypeAlias = tuple[float, float]

OVERSAMPLING = 4
CLUBS, DIAMONDS, HEARTS, SPADES, STAR = range(5)


def canvas(width: int, height: int) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    """A clear image that will have this size once it is shrunk, and a pen for it."""
    image = Image.new("RGBA", (width * OVERSAMPLING, height * OVERSAMPLING))
    return image, ImageDraw.Draw(image)


def shrunk(image: Image.Image) -> Image.Image:
    return image.reduce(OVERSAMPLING)


def disc(pen: ImageDraw.ImageDraw, x: float, y: float, radius: float, fill: Colour) -> None:
    pen.ellipse((x - radius, y - radius, x + radius, y + radius), fill)


def _around(count: int) -> list[float]:
    return [2 * math.pi * step / count for step in range(count)]


def _mirrored(right_half: list[Point]) -> list[Point]:
    return right_half + [(-x, y) for x, y in reversed(right_half)]


def _circle(x: float, y: float, radius: float) -> list[Point]:
    return [(x + radius * math.cos(t), y + radius * math.sin(t)) for t in _around(32)]


def _heart() -> list[Point]:
    """Two round lobes that meet in a point."""
    lobe = [(0.47 + 0.47 * math.cos(t), -0.45 + 0.5 * math.sin(t)) for t in _around(48)[24:]]
    side = [(0.94, -0.45), (0.91, -0.24), (0.8, -0.02), (0.52, 0.33), (0.22, 0.68), (0, 1)]
    return _mirrored(lobe + side)


def _star() -> list[Point]:
    corners = zip(_around(10), [1.1, 0.48] * 5, strict=True)
    return [(radius * math.sin(t), 0.1 - radius * math.cos(t)) for t, radius in corners]


_STEM = _mirrored([(0, 0), (0.07, 0.55), (0.17, 0.82), (0.36, 1)])
_LEAVES = [_circle(0, -0.56, 0.44), _circle(-0.53, 0.2, 0.44), _circle(0.53, 0.2, 0.44)]
# Each sign is a few polygons in the square from -1 to 1, with y downwards.
_SIGNS: dict[int, list[list[Point]]] = {
    CLUBS: [*_LEAVES, _circle(0, 0, 0.22), _STEM],
    DIAMONDS: [[(0, -1.05), (0.82, 0), (0, 1.05), (-0.82, 0)]],
    HEARTS: [_heart()],
    SPADES: [[(0.95 * x, -0.19 - 0.85 * y) for x, y in _heart()], _STEM],
    STAR: [_star()],
}


def draw_sign(
    pen: ImageDraw.ImageDraw, sign: int, centre: Point, radius: float, fill: Colour
) -> None:
    """A suit or a star. A negative radius turns it upside down."""
    for polygon in _SIGNS[sign]:
        pen.polygon([(centre[0] + radius * x, centre[1] + radius * y) for x, y in polygon], fill)


@functools.lru_cache(maxsize=64)
def sign_image(sign: int, size: int, fill: Colour) -> Image.Image:
    image, pen = canvas(size, size)
    middle = image.width / 2
    draw_sign(pen, sign, (middle, middle), 0.92 * middle, fill)
    return shrunk(image)


@functools.lru_cache(maxsize=64)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def lettering(text: str, size: int, fill: Colour, weight: float) -> Image.Image:
    """Text in the font that comes with Pillow. It has one weight, so an outline thickens it."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    text = "".join(letters).encode("ascii", "replace").decode()
    stroke = round(size * weight)
    image = Image.new("RGBA", (round(_font(size).getlength(text)) + 2 * stroke + 1, size * 5 // 4))
    ImageDraw.Draw(image).text(
        (stroke, size * 0.98), text, fill, _font(size), "ls", stroke_width=stroke, stroke_fill=fill
    )
    return image


@functools.lru_cache(maxsize=1024)
def label(text: str, size: int, fill: Colour, bold: bool = False) -> Image.Image:
    return shrunk(lettering(text, size * OVERSAMPLING, fill, 0.03 if bold else 0.01))


@functools.lru_cache(maxsize=128)
def plate(
    width: int, height: int, radius: int, fill: Colour | None, edge: Colour | None = None
) -> Image.Image:
    """A rounded rectangle."""
    image, pen = canvas(width, height)
    box = (0, 0, image.width - 1, image.height - 1)
    pen.rounded_rectangle(box, radius * OVERSAMPLING, fill, edge, 2 * OVERSAMPLING)
    return shrunk(image)


@functools.lru_cache(maxsize=8)
def coin(size: int) -> Image.Image:
    image, pen = canvas(size, size)
    middle = image.width / 2
    for radius, fill in ((1, "#6b3815"), (0.92, "#eaa868"), (0.74, "#a85f2a"), (0.66, "#d18545")):
        disc(pen, middle - 0.5, middle - 0.5, radius * middle, fill)
    return shrunk(image)
