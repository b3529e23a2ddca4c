"""A scene as a picture of the table."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Sequence

from PIL import Image

from tenpennies_env.core.rules.cards import JOKER, RANK_LABELS, SUITS
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SETS,
    CONTRACT_SIZE,
    contract_name,
    is_wild_in,
    wilds_rule,
)
from tenpennies_env.render.arrangement import Box, arrange_table, fan_out
from tenpennies_env.render.faces import PAPER, card_back, card_face, card_width, ink_of
from tenpennies_env.render.scene import Phrase, Scene, ShownSeat
from tenpennies_env.render.shapes import Colour, coin, label, plate, sign_image

_WOOD, _TRIM, _FELT, _MAT, _OUTLINE = "#33200f", "#a9803f", "#176044", "#11503a", "#1f6b4e"
_WHITE, _PALE, _GOLD, _DARK = "#f6f4ea", "#a5cdb9", "#f3c95b", "#0c3526"
_BADGES = {"dealer": _WHITE, "down": "#8fe0ae", "winner": _GOLD}
_PADDING, _HEADING, _LIFT = 12, 32, 6
_PILE_HEIGHT = 92


def scene_picture(scene: Scene) -> Image.Image:
    """An RGB image whose size depends only on the number of seats."""
    table = arrange_table(len(scene.seats))
    image = _empty_table(len(scene.seats)).copy()
    for index, (seat, box) in enumerate(zip(scene.seats, table.seats, strict=True)):
        points = scene.sheet[scene.round][index] if scene.round in scene.sheet else None
        _draw_seat(image, scene.round, seat, points, box, is_at_top=box.y < table.centre.y)
    _draw_contract(image, scene, table.centre)
    _draw_piles(image, scene, table.centre)
    _draw_news(image, scene, table.centre)
    return image


@functools.cache
def _empty_table(players: int) -> Image.Image:
    table = arrange_table(players)
    image = Image.new("RGB", table.size, _WOOD)
    _put(image, plate(image.width - 18, image.height - 18, 22, _FELT, _TRIM), 9, 9)
    for box in table.seats:
        _put(image, plate(box.width, box.height, 12, _MAT), box.x, box.y)
    return image


def _put(image: Image.Image, sprite: Image.Image, x: int, y: int) -> None:
    image.paste(sprite, (x, y), sprite)


def _row(sprites: Sequence[Image.Image], gap: int) -> Image.Image:
    """Side by side, centred on one line."""
    height = max(sprite.height for sprite in sprites)
    row = Image.new("RGBA", (sum(sprite.width + gap for sprite in sprites) - gap, height))
    x = 0
    for sprite in sprites:
        row.paste(sprite, (x, (height - sprite.height) // 2))
        x += sprite.width + gap
    return row


def _on_plate(content: Image.Image, height: int, radius: int, fill: Colour) -> Image.Image:
    chip = plate(content.width + 2 * radius, height, radius, fill).copy()
    chip.alpha_composite(content, (radius, (height - content.height) // 2))
    return chip


def _within(sprite: Image.Image, width: int) -> Image.Image:
    """Condensed, if it is too long."""
    return sprite if sprite.width <= width else sprite.resize((width, sprite.height))


def _draw_seat(
    image: Image.Image, number: int, seat: ShownSeat, points: int | None, box: Box, is_at_top: bool
) -> None:
    """From the table's edge inwards: the name and figures, the hand, the sets."""
    if seat.is_active:
        _put(image, plate(box.width, box.height, 12, None, _GOLD), box.x, box.y)
    hand_height = round((box.height - _HEADING - 2 * _PADDING) * 0.57)
    sets_height = box.height - _HEADING - 2 * _PADDING - hand_height

    def strip(from_edge: int, height: int) -> Box:
        y = box.y + (from_edge if is_at_top else box.height - from_edge - height)
        return Box(box.x + _PADDING, y, box.width - 2 * _PADDING, height)

    _draw_heading(image, seat, points, strip(3, _HEADING))
    _draw_sets(image, number, seat, strip(_HEADING + hand_height + _PADDING + 3, sets_height))
    _draw_hand(image, number, seat, strip(_HEADING + (6 if is_at_top else 3), hand_height))


def _draw_sets(image: Image.Image, number: int, seat: ShownSeat, room: Box) -> None:
    """The sets that are laid, and outlines of those that the contract still asks for."""
    cards = [card for laid in seat.sets for card in laid]
    owed = [int(CONTRACT_SIZE[number])] * int(CONTRACT_SETS[number] - len(seat.sets))
    places = fan_out([*map(len, seat.sets), *owed], room, 0.4)
    _draw_faces(image, number, cards, places[: len(cards)])
    for place in places[len(cards) :]:
        _put(image, plate(place.width, place.height, 5, _MAT, _OUTLINE), place.x, place.y)


def _draw_faces(image: Image.Image, number: int, cards: Sequence[int], places: list[Box]) -> None:
    steps = [(after.x - place.x) / place.width for place, after in itertools.pairwise(places)]
    # Decide once for the whole fan, as its gaps differ by a pixel of rounding.
    is_tight = any(0 < step < 0.55 for step in steps)
    for card, place, step in zip(cards, places, [*steps, 1], strict=False):
        face = card_face(card, place.height, is_wild_in(number, card), is_tight and 0 < step < 1)
        _put(image, face, place.x, place.y)


def _draw_hand(image: Image.Image, number: int, seat: ShownSeat, room: Box) -> None:
    places = fan_out([seat.hidden + len(seat.cards)], room, 0.72)
    for place in places[: seat.hidden]:
        _put(image, card_back(place.height), place.x, place.y)
    to_lift = Counter(seat.just_taken)
    for index, card in enumerate(seat.cards, start=seat.hidden):
        if to_lift[card] > 0:
            to_lift[card] -= 1
            places[index] = places[index]._replace(y=places[index].y - _LIFT)
    _draw_faces(image, number, seat.cards, places[seat.hidden :])


def _draw_heading(image: Image.Image, seat: ShownSeat, points: int | None, box: Box) -> None:
    held = len(seat.cards) + seat.hidden
    figures = [label(f"{held} card{'s' * (held != 1)}", 14, _PALE)]
    if seat.pennies is not None:
        figures.append(_row([coin(17), label(str(seat.pennies), 17, _WHITE, True)], 5))
    score = [label("score", 14, _PALE), label(str(seat.score), 17, _WHITE, True)]
    if points is not None:
        score.append(label(f"(+{points})", 17, _GOLD, True))
    right = _row([*figures, _row(score, 5)], 18)
    name = label(seat.name, 19, _GOLD if seat.is_active else _WHITE, True)
    badges = [_on_plate(label(text, 12, _DARK, True), 18, 8, _BADGES[text]) for text in seat.badges]
    left = _within(_row([name, *badges], 8), box.width - right.width - _PADDING)
    for sprite, x in ((left, box.x + 2), (right, box.x + box.width - right.width - 2)):
        _put(image, sprite, x, box.y + (box.height - sprite.height) // 2)


def _draw_contract(image: Image.Image, scene: Scene, box: Box) -> None:
    x = box.x + _PADDING
    _put(image, label(f"ROUND {scene.round}", 15, _GOLD, True), x, box.y + 14)
    _put(image, label(contract_name(scene.round).capitalize(), 32, _WHITE, True), x, box.y + 32)
    _put(image, label(wilds_rule(scene.round).capitalize(), 14, _PALE), x, box.y + 77)
    _put(image, label(f"Reshuffles left: {scene.reshuffles_left}", 14, _PALE), x, box.y + 97)


def _draw_piles(image: Image.Image, scene: Scene, box: Box) -> None:
    width, top = card_width(_PILE_HEIGHT), box.y + 10
    discard = box.x + (box.width - width) // 2 - 20
    stock, pot = discard - width - 22, discard + width + 22
    for x in (stock, discard):
        _put(image, plate(width, _PILE_HEIGHT, 7, _MAT), x, top)
    for depth in range(min(3, scene.stock_size)):
        _put(image, card_back(_PILE_HEIGHT), stock - 2 * depth, top - 2 * depth)
    if scene.is_offer:
        _put(image, plate(width + 8, _PILE_HEIGHT + 8, 10, None, _GOLD), discard - 4, top - 4)
    if scene.top_discard is not None:
        wild = is_wild_in(scene.round, scene.top_discard)
        _put(image, card_face(scene.top_discard, _PILE_HEIGHT, wild), discard, top)
    _put(image, plate(80, 80, 39, _DARK, _TRIM), pot + width // 2 - 40, top + 6)
    for index in reversed(range(min(scene.pot, 24))):
        # Coins lie on a golden-angle spiral, which spreads any number evenly.
        distance, angle = 5.4 * math.sqrt(index), 2.4 * index
        x, y = round(distance * math.cos(angle)), round(distance * math.sin(angle))
        _put(image, coin(20), pot + width // 2 - 10 + x, top + 36 + y)
    captions = {
        stock: f"stock {scene.stock_size}",
        discard: "on offer" if scene.is_offer else "discard",
        pot: f"pot {scene.pot}",
    }
    for x, text in captions.items():
        caption = label(text, 14, _WHITE)
        _put(image, caption, x + (width - caption.width) // 2, top + _PILE_HEIGHT + 7)


def _draw_news(image: Image.Image, scene: Scene, box: Box) -> None:
    x = box.x + box.width // 2 + 132
    news = scene.news[-3:]
    lines = [(phrase, _PALE) for phrase in news[:-1]] + [(phrase, _WHITE) for phrase in news[-1:]]
    for row, (phrase, colour) in enumerate([*lines, (scene.status, _GOLD)], start=3 - len(news)):
        line = _within(_phrase(phrase, colour), box.x + box.width - x)
        _put(image, line, x, box.y + 24 + 28 * row - line.height // 2)


def _phrase(phrase: Phrase, colour: Colour) -> Image.Image:
    return _row([label(p, 16, colour) if isinstance(p, str) else _chip(p) for p in phrase], 4)


@functools.cache
def _chip(card: int) -> Image.Image:
    """A card's name, to stand in a line of text."""
    ink = ink_of(card)
    if card == JOKER:
        return _on_plate(label("JK", 14, ink, True), 21, 4, PAPER)
    name = [label(RANK_LABELS[card // SUITS], 14, ink, True), sign_image(card % SUITS, 12, ink)]
    return _on_plate(_row(name, 0), 21, 4, PAPER)
