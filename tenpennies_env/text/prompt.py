"""A view as a prompt for a language model. Cards are written as the legal moves write them."""

from collections.abc import Iterable, Iterator

from tenpennies_env.core.rules.contracts import contract_name, wilds_rule
from tenpennies_env.core.view.events import Event
from tenpennies_env.core.view.fields import ViewFields, is_down
from tenpennies_env.text.replies import RULE

_VERBS = {"buy": "bought", "meld": "melded", "lay off": "laid off", "discard": "discarded"}
_NOTATION = "A card is its rank and suit: TH is the ten of hearts. JK is a joker."


def prompt(view: ViewFields, since: int = 0) -> str:
    """For a reader who has been told `since` events. A round's first prompt has the whole table."""
    events = view.events
    opening = next(at for at in reversed(range(len(events))) if events[at].kind == "round")
    if since > opening:
        lines = [*_turns(view, events[since:]), f"Your hand: {_cards(view.hand) or 'empty'}"]
    else:
        lines = [*_turns(view, events[since:opening] if since else []), *_table(view, opening)]
    if view.moves and not since:
        lines += [_NOTATION, RULE]
    return "\n".join([*lines, _question(view)])


def _table(view: ViewFields, opening: int) -> list[str]:
    rounds = ", ".join(map(str, view.options.rounds))
    top = view.discards[-1] if view.discards else "none"
    sets = "; ".join(f"[{_cards(laid.cards)}] by {_who(view, laid.owner)}" for laid in view.sets)
    players = view.options.players
    return [
        f"Ten Pennies, round {view.round} (of rounds {rounds}). "
        f"Contract: {contract_name(view.round)}; {wilds_rule(view.round)}.",
        "This round so far:",
        *_turns(view, view.events[opening:]),
        "Players, in the order of play:",
        *(_player(view, (view.observer + step) % players) for step in range(players)),
        f"Sets: {sets or 'none'}",
        f"Top discard: {top}. Stock: {view.stock_size} cards. "
        f"Reshuffles left: {view.reshuffles_left}.",
    ]


def _who(view: ViewFields, seat: int) -> str:
    return "you" if seat == view.seat else f"player_{seat}"


def _cards(cards: Iterable[str | None]) -> str:
    return " ".join(card or "?" for card in cards)


def _turns(view: ViewFields, events: list[Event]) -> Iterator[str]:
    """A line for each turn. Passes go without saying: whoever did not buy has passed."""
    told = []
    for event in events:
        if event.kind == "round":
            told += [f"{card} was turned up" for card in event.cards[-1:]]
        elif event.kind not in ("deal", "pass"):
            told.append(_told(view, event))
        if event.kind == "discard":
            yield f"- {'; '.join(told)}"
            told = []
    if told:
        yield f"- {'; '.join(told)}"


def _told(view: ViewFields, event: Event) -> str:
    if event.seat is None:
        return "the round is blocked" if event.kind == "blocked" else "the discards were reshuffled"
    deeds = {
        "out": ["went out"],
        "score": [f"scored {event.number}"],
        "forfeit": ["forfeited"],
        "draw": [],
    }.get(event.kind, [f"{_VERBS.get(event.kind)} {_cards(event.cards)}"])
    drawn = [f"drew {_cards(event.drawn)}"] if event.drawn else []
    return f"{_who(view, event.seat)} {' and '.join(deeds + drawn)}"


def _player(view: ViewFields, seat: int) -> str:
    pennies = "unlimited" if view.pennies is None else view.pennies[seat]
    purse = "1 penny" if pennies == 1 else f"{pennies} pennies"
    line = (
        f"- {_who(view, seat)}: score {view.scores[seat]}, {purse}, "
        f"{'down' if is_down(view, seat) else 'not down'}, {view.hand_sizes[seat]} cards"
    )
    if not view.hands[seat]:
        return line
    is_whole = len(view.hands[seat]) == view.hand_sizes[seat]
    return f"{line}{':' if is_whole else ', among them'} {_cards(view.hands[seat])}"


def _question(view: ViewFields) -> str:
    if view.over:
        totals = (f"{_who(view, seat)} {score}" for seat, score in enumerate(view.scores))
        return f"The game is over. Scores: {', '.join(totals)}."
    if not view.moves:
        return f"It is for player_{view.actor} to act."
    offer = f"{view.discards[-1]} is on offer. " if view.phase == "offer" else ""
    if any(move.startswith("meld") for move in view.moves):
        offer = "A meld names its natural cards, and your wilds fill it up. "
    return f"{offer}Answer with one of these moves: {', '.join(view.moves)}"
