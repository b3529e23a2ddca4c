"""What an onlooker may see. Text and pictures are made from a `Scene` alone, so neither leaks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from tenpennies_env.core.rules.cards import ACE, JOKER, RANK_NAMES, SUITS, card_id
from tenpennies_env.core.rules.contracts import CONTRACT_SETS, IS_WILD_RANK, WILD_LIMIT
from tenpennies_env.core.rules.position import Position
from tenpennies_env.render.chronicle import PASSED, Chronicle, Event

# Words and card numbers, so that each medium can show a card in its own way.
Phrase: TypeAlias = tuple[str | int, ...]

RANK_LABELS = tuple("10" if name == "T" else name for name in RANK_NAMES)
LONGEST_NAME = 18
_LATEST_NEWS = 4


@dataclass(frozen=True)
class Seat:
    """One player. Of a hand that is not open, `cards` are those that were seen to be bought."""

    name: str
    is_open: bool
    cards: tuple[int, ...]
    hidden: int
    just_taken: tuple[int, ...]
    sets: tuple[tuple[int, ...], ...]
    score: int
    pennies: int | None
    badges: tuple[str, ...]
    is_active: bool


@dataclass(frozen=True)
class Scene:
    round: int
    seats: tuple[Seat, ...]
    stock_size: int
    top_discard: int | None
    is_offer: bool
    reshuffles_left: int
    pot: int
    news: tuple[Phrase, ...]
    status: Phrase
    # Each seat's points by round. Empty except when a round has just been scored.
    sheet: dict[int, tuple[int, ...]]


def is_wild(round_number: int, card: int) -> bool:
    return bool(IS_WILD_RANK[round_number, card // SUITS])


def wilds_rule(round_number: int) -> str:
    wilds = "jokers, aces and twos" if IS_WILD_RANK[round_number, ACE] else "jokers"
    return f"{wilds} wild, at most {WILD_LIMIT[round_number]} a set"


def display_names(names: Sequence[str]) -> list[str]:
    """Users' names made short, distinct and free of control characters."""
    shown = []
    for name in names:
        letters = (c if c.isprintable() else "?" for c in name.removesuffix(".safetensors"))
        text = "".join(letters).strip() or "?"
        shown.append(text if len(text) <= LONGEST_NAME else ".." + text[2 - LONGEST_NAME :])
    return [f"{name} {seat}" if shown.count(name) > 1 else name for seat, name in enumerate(shown)]


def scene_of(
    chronicle: Chronicle,
    names: Sequence[str],
    viewer: int | None,
    *,
    since: int | None = None,
    closing: bool = False,
) -> Scene:
    """The table as one seat sees it, or with every hand open if `viewer` is None.

    Args:
        since: The first event to tell. By default the last few are told.
        closing: Show the round that the last move ended, not the new deal.
    """
    names = display_names(names)
    position = chronicle.closing if closing and chronicle.closing else chronicle.position
    is_scored = position["phase"] == "over"
    winners = _winners(chronicle) if is_scored else []
    if since is None:
        # Up to a table of passes lies between any two other events.
        recent = chronicle.events[-_LATEST_NEWS * (len(names) + 1) :]
        events = _without_old_passes(recent)[-_LATEST_NEWS:]
    else:
        events = _without_old_passes(chronicle.events[since:])
    latest = [] if chronicle.closing else events[-2:]
    return Scene(
        round=position["round"],
        seats=tuple(
            _seat(position, seat, name, viewer in (None, seat), latest, seat in winners)
            for seat, name in enumerate(names)
        ),
        stock_size=len(position["stock"]),
        top_discard=card_id(position["discards"][-1]) if position["discards"] else None,
        is_offer=position["phase"] == "offer",
        reshuffles_left=chronicle.game.options.reshuffles - position["reshuffles_used"],
        pot=sum(position["paid"]),
        news=tuple(_told(event, names, viewer) for event in events),
        status=_status(position, names, winners, chronicle.game.over),
        sheet=dict(chronicle.sheet) if is_scored else {},
    )


def _without_old_passes(events: list[Event]) -> list[Event]:
    return [event for event in events[:-1] if event.verb != PASSED] + events[-1:]


def _winners(chronicle: Chronicle) -> list[int]:
    if not chronicle.game.over or chronicle.offender is not None:
        return []
    scores = chronicle.game.scores
    return [seat for seat, score in enumerate(scores) if score == min(scores)]


def _sorted(round_number: int, names: Iterable[str]) -> tuple[int, ...]:
    """By rank and suit, with the wilds last."""
    cards = map(card_id, names)
    return tuple(sorted(cards, key=lambda card: card + JOKER * is_wild(round_number, card)))


def _seat(
    position: Position, seat: int, name: str, is_open: bool, latest: list[Event], has_won: bool
) -> Seat:
    number = position["round"]
    cards = _sorted(number, position["hands" if is_open else "known"][seat])
    sets = [_sorted(number, laid["cards"]) for laid in position["sets"] if laid["owner"] == seat]
    taken: tuple[int, ...] = ()
    for event in latest:
        if event.seat == seat:
            taken = event.cards + event.drawn if is_open and event.drawn else ()
    badges = {
        "dealer": seat == position["dealer"],
        "down": len(sets) >= CONTRACT_SETS[number],
        "winner": has_won,
    }
    return Seat(
        name=name,
        is_open=is_open,
        cards=cards,
        hidden=len(position["hands"][seat]) - len(cards),
        just_taken=taken,
        sets=tuple(sets),
        score=position["scores"][seat],
        pennies=None if position["pennies"] is None else position["pennies"][seat],
        badges=tuple(badge for badge, applies in badges.items() if applies),
        is_active=has_won or (seat == position["actor"] and position["phase"] != "over"),
    )


def _told(event: Event, names: list[str], viewer: int | None) -> Phrase:
    if event.seat is None:
        return (event.verb,)
    phrase: Phrase = (f"{names[event.seat]} {event.verb}".strip(), *event.cards)
    if not event.drawn:
        return phrase
    unseen = "a card" if len(event.drawn) == 1 else f"{len(event.drawn)} cards"
    drawn = event.drawn if viewer in (None, event.seat) else (unseen,)
    return (*phrase, "and drew" if event.cards else "drew", *drawn)


def _status(position: Position, names: list[str], winners: list[int], is_over: bool) -> Phrase:
    actor = names[position["actor"]]
    if position["phase"] == "offer":
        decline = "draw" if position["actor"] == position["turn"] else "pass"
        return (f"{actor} to buy", card_id(position["discards"][-1]), f"or {decline}")
    if position["phase"] == "play":
        return (f"{actor} to lay or discard",)
    if winners:
        who = " and ".join(names[seat] for seat in winners)
        return (f"{who} won with {position['scores'][winners[0]]} points",)
    return ("the game is over" if is_over else f"round {position['round']} is over",)
