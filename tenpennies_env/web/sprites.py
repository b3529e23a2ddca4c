"""The pictures' cards as a style sheet, so that the browser shows the same pack."""

import base64
import functools
import io

from PIL import Image

from tenpennies_env.core.rules.cards import CARD_NAMES, CARDS, JOKER
from tenpennies_env.core.rules.contracts import WILD_ORDER
from tenpennies_env.render.faces import PAPER, card_back, card_face, card_width
from tenpennies_env.render.shapes import coin

_HEIGHT, _COLUMNS, _COLOURS = 200, 8, 64


@functools.cache
def cards_css() -> str:
    """Gives each `.card` its column and row in one square sheet, which `table.css` then shows."""
    faces = {
        f'[data-card="{CARD_NAMES[card]}"]': card_face(card, _HEIGHT, card == JOKER)
        for card in range(CARDS)
    }
    faces |= {
        f'.wild[data-card="{CARD_NAMES[card]}"]': card_face(card, _HEIGHT, True)
        for card in WILD_ORDER[1:].tolist()
    }
    faces[".back"] = card_back(_HEIGHT)
    width = card_width(_HEIGHT)
    sheet, rules = Image.new("RGB", (_COLUMNS * width, _COLUMNS * _HEIGHT), PAPER), []
    for place, (selector, face) in enumerate(faces.items()):
        row, column = divmod(place, _COLUMNS)
        sheet.paste(face, (column * width, row * _HEIGHT), face)
        rules.append(f".card{selector}{{--column:{column};--row:{row}}}")
    few_colours = sheet.quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    rules.append(f".card{{background-image:{_url(few_colours)}}}")
    rules.append(f".coin{{background-image:{_url(coin(48))}}}")
    return "\n".join(rules)


def _url(image: Image.Image) -> str:
    content = io.BytesIO()
    image.save(content, "PNG")
    return f"url(data:image/png;base64,{base64.b64encode(content.getvalue()).decode()})"
