"""A view as the data that `drawing.js` draws. Whatever needs a rule is worked out here."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from tenpennies_env.core.rules.actions import BUY, DISCARD, DRAW, LAY_OFF, MELD, PASS
from tenpennies_env.core.rules.cards import CARD_NAMES, SUITS, card_id, card_names
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SETS,
    CONTRACT_SIZE,
    WILD_LIMIT,
    contract_name,
    is_wild_in,
    wild_kinds,
    wilds_rule,
    wilds_to_spend,
)
from tenpennies_env.core.view.fields import open_places, sets_that_take, wilds_of_meld
from tenpennies_env.records.view import View
from tenpennies_env.render.scene import Phrase, ShownSeat, move_phrase, scene_of

Json: TypeAlias = dict[str, Any]
Sets: TypeAlias = list[list[int]]
_OFFER_VERBS = {DRAW: "draw, and leave", PASS: "pass on", BUY: "buy"}


def table_json(view: View, names: Sequence[str], since: int | None) -> Json:
    """`since` is the first event to tell, as for `scene_of`."""
    scene = scene_of(view, names, since=since)
    return {
        "round": view.round,
        "contract": contract_name(view.round),
        "wildsRule": wilds_rule(view.round),
        "wilds": card_names(wild_kinds(view.round)),
        "stock": view.stock_size,
        "top": view.discards[-1] if view.discards else None,
        "isOffer": scene.is_offer,
        "reshuffles": view.reshuffles_left,
        "pot": view.pot,
        "seats": [_seat(seat, view.round) for seat in scene.seats],
        "fullNames": names,
        "setOwners": [laid.owner for laid in view.sets],
        "news": [phrase_json(phrase) for phrase in scene.news],
        "isPass": view.events[-1].kind == "pass",
        "status": phrase_json(scene.status),
        "sheet": list(view.sheet.items()),
        "isScored": view.phase == "over",
        "isOver": view.over,
    }


def phrase_json(phrase: Phrase) -> list[str | Json]:
    return [part if isinstance(part, str) else {"card": CARD_NAMES[part]} for part in phrase]


def move_json(view: View, action: int) -> list[str | Json]:
    """A move with the cards that its name leaves out: the offer, the wilds, a lay-off's set."""
    phrase = move_phrase(action)
    if action < MELD:
        phrase = (_OFFER_VERBS[action], card_id(view.discards[-1]))
    elif action < LAY_OFF:
        phrase += (*wilds_of_meld(view, action),)
    elif action < DISCARD:
        laid = view.sets[sets_that_take(view, action - LAY_OFF)[0]]
        phrase += ("on", *map(card_id, laid.cards))
    return phrase_json(phrase)


def _seat(seat: ShownSeat, round_number: int) -> Json:
    owed = max(0, int(CONTRACT_SETS[round_number]) - len(seat.sets))
    nearest = nearest_sets(seat.cards, round_number, owed) if seat.is_open else []
    return {
        "name": seat.name,
        "isOpen": seat.is_open,
        "cards": card_names(seat.cards),
        "hidden": seat.hidden,
        "taken": card_names(seat.just_taken),
        "sets": [_set(cards, round_number) for cards in seat.sets],
        "progress": [
            {"cards": card_names(cards), "missing": int(CONTRACT_SIZE[round_number]) - len(cards)}
            for cards in nearest
        ],
        "score": seat.score,
        "pennies": seat.pennies,
        "badges": seat.badges,
        "isActive": seat.is_active,
    }


def _set(cards: Sequence[int], round_number: int) -> Json:
    naturals, wilds = open_places(cards, round_number)
    return {"cards": card_names(cards), "takes": card_names(naturals), "takesWilds": wilds}


@functools.lru_cache(maxsize=64)
def nearest_sets(hand: tuple[int, ...], round_number: int, owed: int) -> Sets:
    """The `owed` sets, whole or not, that leave the fewest cards missing and use fewest wilds."""
    naturals = Counter(card for card in hand if not is_wild_in(round_number, card))
    size, limit = int(CONTRACT_SIZE[round_number]), int(WILD_LIMIT[round_number])

    def filled(sets: Sets) -> Sets:
        spare, result = wilds_to_spend(hand, round_number), []
        for cards in sets:
            count = min(limit, max(0, size - len(cards)))
            result.append(cards[:size] + spare[:count])
            del spare[:count]
        return result

    return max(map(filled, _candidate_sets(naturals, owed)), key=lambda sets: sum(map(len, sets)))


def _candidate_sets(naturals: Counter[int], owed: int) -> Iterator[Sets]:
    """The ranks with most suits in hand, and then each rank split into two sets."""
    ranks = sorted({card // SUITS for card in naturals})
    by_rank = [sorted(card for card in naturals if card // SUITS == rank) for rank in ranks]
    longest = sorted(by_rank, key=len, reverse=True)
    yield [*longest, [], []][:owed]
    for cards in longest if owed == 2 else ():
        doubled = [card for card in cards if naturals[card] > 1]
        single = [card for card in cards if naturals[card] == 1]
        yield [sorted(doubled + half) for half in (single[::2], single[1::2])]
