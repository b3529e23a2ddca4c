"""A view, arranged for showing. Text and pictures are made from a `Scene` alone."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from tenpennies_env.core.rules.actions import DISCARD, LAY_OFF, MELD, action_name, meld_cards
from tenpennies_env.core.rules.cards import JOKER, card_id
from tenpennies_env.core.rules.contracts import CONTRACT_SETS, is_wild_in
from tenpennies_env.core.view.events import Event
from tenpennies_env.records.view import View

# Words and card numbers, so that each medium can show a card in its own way.
Phrase: TypeAlias = tuple[str | int, ...]

LONGEST_NAME = 18
_LATEST_NEWS = 4
# Events of other kinds are no news, as the table shows them.
_NEWS = {
    "pass": "passed",
    "buy": "bought",
    "draw": "",
    "meld": "melded",
    "lay off": "laid off",
    "discard": "discarded",
    "reshuffle": "the discards became a new stock",
    "out": "went out of round {}",
    "blocked": "the stock ran out: round {} is blocked",
    "forfeit": "forfeited by an illegal move",
}


@dataclass(frozen=True)
class ShownSeat:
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
    seats: tuple[ShownSeat, ...]
    stock_size: int
    top_discard: int | None
    is_offer: bool
    reshuffles_left: int
    pot: int
    news: tuple[Phrase, ...]
    status: Phrase
    # Each seat's points by round. Empty except when a round has just been scored.
    sheet: dict[int, tuple[int, ...]]


def display_names(names: Sequence[str]) -> list[str]:
    """Users' names made short, distinct and free of control characters."""
    bare = (name.rstrip("/\\").removesuffix(".safetensors") for name in names)
    whole = ["".join(c if c.isprintable() else "?" for c in name).strip() or "?" for name in bare]
    shown = [_shortened(name, {*whole} - {name}) for name in whole]
    return [f"{name} {seat}" if shown.count(name) > 1 else name for seat, name in enumerate(shown)]


def _shortened(name: str, others: set[str]) -> str:
    """Its end, or else the last part of it that tells it from the others."""
    end, width = name[2 - LONGEST_NAME :], LONGEST_NAME - 4
    if len(name) <= LONGEST_NAME:
        return name
    if not any(other.endswith(end) for other in others):
        return f"..{end}"
    parts = [name[at : at + width] for at in range(len(name) - width + 1)]
    own = [part for part in parts if not any(part in other for other in others)][-width:]
    # The middle one has the difference in its middle.
    part = own[len(own) // 2] if own else end
    return f"{'..' * (not name.startswith(part))}{part}{'..' * (not name.endswith(part))}"


def move_phrase(action: int) -> Phrase:
    if action < MELD:
        return (action_name(action),)
    if action < LAY_OFF:
        return ("meld", *meld_cards(action))
    return ("lay off", action - LAY_OFF) if action < DISCARD else ("discard", action - DISCARD)


def scene_of(view: View, names: Sequence[str], *, since: int | None = None) -> Scene:
    """`since` is the first event to tell. By default the last few are told."""
    names = display_names(names)
    winners = _winners(view)
    most = _LATEST_NEWS if since is None else None
    news = list(itertools.islice(_news_backwards(view.events[since:]), most))[::-1]
    is_between_rounds = view.events[-1].kind in ("score", "deal")
    latest = [] if is_between_rounds else news[-2:]
    return Scene(
        round=view.round,
        seats=tuple(
            _seat(view, seat, name, latest, seat in winners) for seat, name in enumerate(names)
        ),
        stock_size=view.stock_size,
        top_discard=card_id(view.discards[-1]) if view.discards else None,
        is_offer=view.phase == "offer",
        reshuffles_left=view.reshuffles_left,
        pot=view.pot,
        news=tuple(_told(event, names) for event in news),
        status=_status(view, names, winners),
        sheet=view.sheet if view.phase == "over" else {},
    )


def _news_backwards(events: list[Event]) -> Iterator[Event]:
    """A pass is news only until something else happens."""
    told = (event for event in reversed(events) if event.kind in _NEWS)
    return (event for age, event in enumerate(told) if not age or event.kind != "pass")


def _winners(view: View) -> list[int]:
    if not view.over or view.events[-1].kind == "forfeit":
        return []
    return [seat for seat, score in enumerate(view.scores) if score == min(view.scores)]


def _ids(names: Iterable[str | None]) -> tuple[int, ...]:
    return tuple(card_id(name) for name in names if name)


def _sorted(round_number: int, names: Iterable[str]) -> tuple[int, ...]:
    """By rank and suit, with the wilds last."""
    return tuple(
        sorted(_ids(names), key=lambda card: card + JOKER * is_wild_in(round_number, card))
    )


def _seat(view: View, seat: int, name: str, latest: list[Event], has_won: bool) -> ShownSeat:
    is_open = view.seat in (None, seat)
    sets = [_sorted(view.round, laid.cards) for laid in view.sets if laid.owner == seat]
    taken: tuple[int, ...] = ()
    for event in latest:
        if event.seat == seat:
            taken = _ids(event.cards + event.drawn) if is_open and event.drawn else ()
    badges = {
        "dealer": seat == view.dealer,
        "down": len(sets) >= CONTRACT_SETS[view.round],
        "winner": has_won,
    }
    return ShownSeat(
        name=name,
        is_open=is_open,
        cards=_sorted(view.round, view.hands[seat]),
        hidden=view.hand_sizes[seat] - len(view.hands[seat]),
        just_taken=taken,
        sets=tuple(sets),
        score=view.scores[seat],
        pennies=None if view.pennies is None else view.pennies[seat],
        badges=tuple(badge for badge, applies in badges.items() if applies),
        is_active=has_won or (seat == view.actor and view.phase != "over"),
    )


def _told(event: Event, names: list[str]) -> Phrase:
    verb = _NEWS[event.kind].format(event.number)
    if event.seat is None:
        return (verb,)
    phrase: Phrase = (f"{names[event.seat]} {verb}".strip(), *_ids(event.cards))
    if not event.drawn:
        return phrase
    unseen = "a card" if len(event.drawn) == 1 else f"{len(event.drawn)} cards"
    return (*phrase, "and drew" if event.cards else "drew", *(_ids(event.drawn) or (unseen,)))


def _status(view: View, names: list[str], winners: list[int]) -> Phrase:
    actor = names[view.actor]
    if view.phase == "offer":
        decline = "draw" if view.actor == view.turn else "pass"
        return (f"{actor} to buy", card_id(view.discards[-1]), f"or {decline}")
    if view.phase == "play":
        return (f"{actor} to lay or discard",)
    if winners:
        who = " and ".join(names[seat] for seat in winners)
        return (f"{who} won with {view.scores[winners[0]]} points",)
    return ("the game is over" if view.over else f"round {view.round} is over",)
