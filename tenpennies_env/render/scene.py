"""A view or a whole record, arranged for showing. Text and pictures are made from scenes alone."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from tenpennies_env.core.rules.actions import DISCARD, LAY_OFF, MELD, action_name, meld_cards
from tenpennies_env.core.rules.cards import JOKER, card_id
from tenpennies_env.core.rules.contracts import CONTRACT_SETS, is_wild_in
from tenpennies_env.core.view.events import Event
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.records.game_record import GameRecord
from tenpennies_env.records.move_log import MoveLog
from tenpennies_env.records.view import View

# Words and card numbers, so that each medium can show a card in its own way.
Phrase: TypeAlias = tuple[str | int, ...]

# In a page or an animation. A game of eight takes about 5,000.
MAX_MOVES = 50_000
# A name of over 64 characters keeps its start and its end.
_LONG_NAME = re.compile("^(.{15}).{3,}(.{47})$")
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
    shown = [_LONG_NAME.sub(r"\1..\2", name) for name in whole]
    return [f"{name} {seat}" if shown.count(name) > 1 else name for seat, name in enumerate(shown)]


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


class Moment(NamedTuple):
    moves: int
    scene: Scene


def views_by_move(
    record: GameRecord, viewer: int | None
) -> Iterator[tuple[int, View, int, MoveLog]]:
    """At the start and after each move: their count, the view, its first new event, and the log."""
    move_log = MoveLog(record.game(0))
    first_new = 0
    for count in range(len(record.moves) + 1):
        move_log.moves += record.moves[len(move_log.moves) : count]
        for view in move_log.latest_views(viewer):
            yield count, view, first_new, move_log
            first_new = len(view.events)


def moments(
    record: GameRecord, viewer: int | None, rounds: Collection[int] | None, *, recap: bool
) -> Iterator[Moment]:
    """Each deal, each move that shifts a card, and each round's end, in the given rounds.

    With `recap` a scene tells the last few events, and without it only those that are new.
    """
    for count, view, first_new, _ in views_by_move(record, viewer):
        is_idle = view.events[-1].kind == "pass" and count < len(record.moves)
        if not is_idle and (rounds is None or view.round in rounds):
            yield Moment(count, scene_of(view, record.names, since=None if recap else first_new))


def check_length(record: GameRecord) -> None:
    if len(record.moves) > MAX_MOVES:
        raise BadValueError(
            f"a page or a GIF holds up to {MAX_MOVES:,} moves, and this game has "
            f"{len(record.moves):,}. `tenpennies review` lists its costly moves."
        )
