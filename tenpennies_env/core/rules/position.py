"""Positions: a game as plain JSON data, written out and checked on the way back in."""

import reprlib
from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from tenpennies_env.core.rules.cards import (
    CARD_NAMES,
    COPIES_IN_DECK,
    RANKS,
    SUITS,
    card_id,
    card_names,
    cards_of,
    counted_names,
    counts_of,
)
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SETS,
    CONTRACT_SIZE,
    ROUNDS,
    SMALLEST_SET,
    WILD_LIMIT,
    is_wild_in,
)
from tenpennies_env.core.rules.legal import list_legal
from tenpennies_env.core.rules.moves import may_buy
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.places import add_to_hand, add_to_set, open_set, push_discard
from tenpennies_env.core.rules.state import (
    OFFER,
    OVER,
    PHASE_NAMES,
    PLAY,
    UNLIMITED,
    Integers,
    State,
    States,
    blank_states,
)
from tenpennies_env.core.runtime.checks import misspelling_of, one_of, whole_number
from tenpennies_env.core.runtime.compiling import kernel
from tenpennies_env.exceptions import BadTypeError, BadValueError

Position: TypeAlias = dict[str, Any]

POSITION_FORMAT = 1
# A whole game gives at most 31,360 points: any real total loads, and still fits in 16 bits later.
MAX_LOADED_TOTAL = 32_000

_MOST_NAMES = 100_000
_REQUIRED_KEYS = (
    *("format", "round", "dealer", "turn", "actor", "phase", "hands", "stock", "discards"),
    *("sets", "pennies", "paid", "scores", "reshuffles_used"),
)
_KEYS = (*_REQUIRED_KEYS, "known", "discarded", "recycled")
_TO_HAND, _TO_DISCARDS, _NEW_SET, _TO_SET = range(4)


def write_position(game: State) -> Position:
    players = int(game["players"])
    return {
        "format": POSITION_FORMAT,
        **{key: int(game[key]) for key in ("round", "dealer", "turn", "actor")},
        "phase": PHASE_NAMES[game["phase"]],
        "hands": [counted_names(hand) for hand in game["hands"][:players]],
        "stock": card_names(game["stock"][: game["stock_size"]].tolist()),
        "discards": card_names(game["discards"][: game["discards_size"]].tolist()),
        "sets": [_write_set(game, index) for index in range(game["set_count"])],
        "pennies": None if game["penny_limit"] == UNLIMITED else game["pennies"][:players].tolist(),
        "paid": game["paid"][:players].tolist(),
        "scores": game["scores"][:players].tolist(),
        "reshuffles_used": int(game["reshuffles_used"]),
        "known": [counted_names(counts) for counts in game["known"][:players]],
        "discarded": [
            card_names([card for rank in range(RANKS + 1) for card in cards_of(rank, suits[rank])])
            for suits in game["discarded"][:players].tolist()
        ],
        "recycled": [counted_names(counts) for counts in game["recycled"][:players]],
    }


def _write_set(game: State, index: int) -> dict[str, Any]:
    naturals = cards_of(int(game["set_rank"][index]), int(game["set_suits"][index]))
    wilds = game["set_wilds"][index, : game["set_wild_count"][index]].tolist()
    return {"owner": int(game["set_owner"][index]), "cards": card_names(naturals + wilds)}


def read_position(position: Mapping[str, Any], options: Options) -> States:
    """A new, unseeded game in the given position, as an array of one."""
    try:
        return _read(position, options)
    except (TypeError, ValueError) as error:
        raise type(error)(f"bad position: {error}") from None


def _read(position: Mapping[str, Any], options: Options) -> States:
    if not isinstance(position, Mapping):
        raise BadTypeError(f"expected a dict, not {reprlib.repr(position)}")
    if whole_number("format", position.get("format", POSITION_FORMAT), 0) != POSITION_FORMAT:
        raise BadValueError(f"it has format {position['format']}; this release reads format 1")
    # The format allows keys of the user's own, such as a note.
    for key in position.keys() - _KEYS:
        if meant := misspelling_of(str(key), _KEYS):
            raise BadValueError(
                f"{reprlib.repr(key)} is no key of a position. Did you mean {meant!r}? If it is "
                "your own, rename it."
            )
    if missing := [key for key in _REQUIRED_KEYS if key not in position]:
        raise BadValueError(f"it lacks {', '.join(map(repr, missing))}")

    games = blank_states(1, options)
    game = games[0]
    hands = _cards_by_seat(position, "hands", options.players)
    _read_numbers(game, position, options)
    stock = _cards("stock", position["stock"])
    discards = _cards("discards", position["discards"])
    sets = _read_sets(game, position["sets"])
    _check_pack(options, [*hands, stock, discards, *(cards for _, _, cards in sets)])

    game["stock"][: len(stock)] = stock
    game["stock_size"] = len(stock)
    placings = [(_TO_HAND, seat, card) for seat, hand in enumerate(hands) for card in hand]
    placings += [(_TO_DISCARDS, 0, card) for card in discards]
    for index, (owner, rank, cards) in enumerate(sets):
        placings += [(_NEW_SET, owner, rank), *((_TO_SET, index, card) for card in cards)]
    actor_may_buy = _place(games, np.array(placings, np.int64).reshape(-1, 3))
    _read_memories(game, position)
    if game["phase"] != OVER:
        _check_playable(game, actor_may_buy)
    return games


@kernel
def _place(games: States, placings: Integers) -> bool:
    """Lay the cards out through the engine's own moves. Returns whether the actor may buy."""
    game = games[0]
    for row in range(len(placings)):
        kind, where, what = placings[row, 0], placings[row, 1], placings[row, 2]
        if kind == _TO_HAND:
            add_to_hand(game, where, what)
        elif kind == _TO_DISCARDS:
            push_discard(game, what)
        elif kind == _NEW_SET:
            open_set(game, where, what)
        else:
            add_to_set(game, where, what)
    list_legal(game)
    return may_buy(game, game.actor)


def _list(name: str, value: Any, length: int | None = None) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise BadTypeError(f"{name} must be a list, not {reprlib.repr(value)}")
    if length is not None and len(value) != length:
        raise BadValueError(f"{name} has {len(value)} entries, but there are {length} players")
    return list(value)


def _cards(name: str, value: Any) -> list[int]:
    names = _list(name, value)
    if len(names) > _MOST_NAMES:
        raise BadValueError(f"{name} lists {len(names):,} cards, far more than any game has")
    try:
        return [card_id(card) for card in names]
    except (TypeError, ValueError) as error:
        raise type(error)(f"in {name}, {error}") from None


def _cards_by_seat(position: Mapping[str, Any], key: str, players: int) -> list[list[int]]:
    lists = _list(key, position.get(key, [[]] * players), players)
    return [_cards(f"{key}[{seat}]", cards) for seat, cards in enumerate(lists)]


def _read_numbers(game: State, position: Mapping[str, Any], options: Options) -> None:
    game["round"] = whole_number("round", position["round"], 1, ROUNDS)
    if game["round"] not in options.rounds:
        raise BadValueError(f"round {game['round']} is not among the rounds {options.rounds}")
    for key in ("dealer", "turn", "actor"):
        game[key] = whole_number(key, position[key], 0, options.players - 1)
    game["phase"] = PHASE_NAMES.index(one_of("phase", position["phase"], PHASE_NAMES))
    used = position["reshuffles_used"]
    game["reshuffles_used"] = whole_number("reshuffles_used", used, 0, options.reshuffles)
    if (position["pennies"] is None) != (options.pennies is None):
        raise BadValueError("pennies must be null exactly when the game has no limit on them")
    limits = {"pennies": options.pennies, "paid": MAX_LOADED_TOTAL, "scores": MAX_LOADED_TOTAL}
    for key, limit in limits.items():
        if limit is not None:
            for seat, value in enumerate(_list(key, position[key], options.players)):
                game[key][seat] = whole_number(f"{key}[{seat}]", value, 0, limit)


def _read_sets(game: State, entries: Any) -> list[tuple[int, int, list[int]]]:
    """Each set's owner, rank and cards."""
    number = game["round"]
    sets = []
    owned: Counter[int] = Counter()
    for index, entry in enumerate(_list("sets", entries)):
        name = f"sets[{index}]"
        if not isinstance(entry, Mapping) or not {"owner", "cards"} <= entry.keys():
            raise BadValueError(f"{name} must be a dict with 'owner' and 'cards'")
        owner = whole_number(f"the owner of {name}", entry["owner"], 0, game["players"] - 1)
        cards = _cards(name, entry["cards"])
        naturals = [card for card in cards if not is_wild_in(number, card)]
        in_contract = owned[owner] < CONTRACT_SETS[number]
        size = CONTRACT_SIZE[number] if in_contract else SMALLEST_SET
        if len({card // SUITS for card in naturals}) != 1:
            raise BadValueError(f"{name} must have natural cards of exactly one rank")
        if len(set(naturals)) != len(naturals):
            raise BadValueError(f"{name} holds two identical cards")
        if len(cards) - len(naturals) > WILD_LIMIT[number]:
            raise BadValueError(
                f"{name} is over round {number}'s limit of {WILD_LIMIT[number]} wilds"
            )
        if len(cards) < size:
            part = "is part of its owner's contract and " if in_contract else ""
            raise BadValueError(f"{name} {part}needs at least {size} cards")
        owned[owner] += 1
        sets.append((owner, naturals[0] // SUITS, cards))
    return sets


def _check_pack(options: Options, places: list[list[int]]) -> None:
    found = counts_of([card for place in places for card in place])
    for card, copies in enumerate(COPIES_IN_DECK * options.deck_count):
        if found[card] != copies:
            raise BadValueError(
                f"it has {found[card]} of {CARD_NAMES[card]}, but a game with "
                f"{options.deck_count} deck(s) has {copies}"
            )


def _read_memories(game: State, position: Mapping[str, Any]) -> None:
    """The optional keys: what the players have seen."""
    players = int(game["players"])
    for seat, cards in enumerate(_cards_by_seat(position, "known", players)):
        counts = counts_of(cards)
        if (counts > game["hands"][seat]).any():
            raise BadValueError(f"known[{seat}] has a card that is not in hands[{seat}]")
        game["known"][seat] = counts
    for seat, cards in enumerate(_cards_by_seat(position, "discarded", players)):
        for card in cards:
            game["discarded"][seat, card // SUITS] |= 1 << card % SUITS
    for seat, cards in enumerate(_cards_by_seat(position, "recycled", players)):
        counts = counts_of(cards)
        if (counts > COPIES_IN_DECK * game["decks"]).any():
            raise BadValueError(f"recycled[{seat}] has more copies of a card than the game has")
        if cards and game["reshuffles_used"] == 0:
            raise BadValueError(f"recycled[{seat}] has cards, but reshuffles_used is 0")
        game["recycled"][seat] = counts


def _check_playable(game: State, actor_may_buy: bool) -> None:
    for seat in range(game["players"]):
        if game["hand_size"][seat] == 0:
            raise BadValueError(f"hands[{seat}] is empty, so the round would have ended")
        is_laying = game["phase"] == PLAY and seat == game["turn"] and game["legal"].any()
        if 0 < game["sets_owned"][seat] < CONTRACT_SETS[game["round"]] and not is_laying:
            raise BadValueError(
                f"player_{seat} has laid half a contract and cannot complete it now"
            )
    if game["phase"] == PLAY and game["actor"] != game["turn"]:
        raise BadValueError("in the play phase the actor must be the turn player")
    if game["phase"] == OFFER and game["discards_size"] == 0:
        raise BadValueError("discards is empty, so no card can be on offer")
    if game["phase"] == OFFER and not actor_may_buy:
        raise BadValueError(
            f"the actor, player_{game['actor']}, would not be offered the discard: they have no "
            "pennies, or discarded it with buy_own_discard off"
        )
