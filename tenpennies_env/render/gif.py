"""Scenes as a small animated GIF."""

from collections.abc import Iterable

import numpy as np
from PIL import GifImagePlugin, Image

from tenpennies_env.core.rules.cards import CARDS
from tenpennies_env.render.faces import card_back, card_face
from tenpennies_env.render.picture import scene_picture
from tenpennies_env.render.scene import Scene
from tenpennies_env.render.shapes import coin

# The last of 64 palette entries stands for "as in the frame before".
_COLOURS = _UNCHANGED = 63
_EXACT_COLOURS = 20
_LEAVE_IN_PLACE = 1
_SCORING_PAUSE = 4


def animation(scenes: Iterable[Scene], milliseconds: int) -> bytes:
    """A looping GIF. It is encoded frame by frame: `Image.save` would hold them all at once."""
    parts: list[bytes] = []
    palette = previous = None
    for scene in scenes:
        picture = scene_picture(scene)
        palette = palette or _palette(picture)
        frame = picture.quantize(palette=palette, dither=Image.Dither.NONE)
        pixels = np.asarray(frame)
        if previous is None:
            parts += GifImagePlugin.getheader(frame, info={"loop": 0})[0]
        else:
            frame = Image.fromarray(np.where(pixels == previous, np.uint8(_UNCHANGED), pixels))
        parts += GifImagePlugin.getdata(
            frame,
            duration=milliseconds * (_SCORING_PAUSE if scene.sheet else 1),
            transparency=_UNCHANGED,
            disposal=_LEAVE_IN_PLACE,
        )
        previous = pixels
    return b"".join([*parts, b";"])


def _palette(first: Image.Image) -> Image.Image:
    """Colours for the first frame and for every card that may follow it."""
    sprites = [card_face(card, 80, card % 3 == 0) for card in range(CARDS)]
    sprites += [card_back(80), coin(56)] * 3
    sample = Image.new("RGB", (first.width, first.height + 320), first.getpixel((40, 40)))
    sample.paste(first, (0, 320))
    for index, sprite in enumerate(sprites):
        sample.paste(sprite, (index % 15 * 60, index // 15 * 80), sprite)
    # Quantizing alone would merge the felt's close greens, so the commonest colours stay exact.
    counted = sorted(sample.getcolors(sample.width * sample.height) or [], reverse=True)
    exact = np.array([colour for _, colour in counted[:_EXACT_COLOURS]]).ravel().tolist()
    palette = sample.quantize(_COLOURS - _EXACT_COLOURS, Image.Quantize.MAXCOVERAGE)
    palette.putpalette([*exact, *(palette.getpalette() or [])][: 3 * _COLOURS])
    return palette
