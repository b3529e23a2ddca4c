"""A view as a prompt for a language model. Cards are written as the legal moves write them."""

import itertools
from collections.abc import Iterable, Iterator

from tenpennies_env.core.rules.contracts import contract_name, wilds_rule
from tenpennies_env.core.view.events import Event
from tenpennies_env.core.view.fields import ViewFields, is_down

_VERBS = {"buy": "bought", "meld": "melded", "lay off": "laid off", "discard": "discarded"}


def prompt(view: ViewFields) -> str:
    rounds = ", ".join(map(str, view.options.rounds))
    top = view.discards[-1] if view.discards else "none"
    sets = "; ".join(f"[{_cards(laid.cards)}] by {_who(view, laid.owner)}" for laid in view.sets)
    return "\n".join(
        [
            f"Ten Pennies, round {view.round} (of rounds {rounds}). "
            f"Contract: {contract_name(view.round)}; {wilds_rule(view.round)}.",
            "This round so far:",
            *_turns(view),
            "Players, in the order of play:",
            *(_player(view, seat) for seat in _from_observer(view)),
            f"Sets: {sets or 'none'}",
            f"Top discard: {top}. Stock: {view.stock_size} cards. "
            f"Reshuffles left: {view.reshuffles_left}.",
            _question(view),
        ]
    )


def _who(view: ViewFields, seat: int) -> str:
    return "you" if seat == view.seat else f"player_{seat}"


def _cards(cards: Iterable[str | None]) -> str:
    return " ".join(card or "?" for card in cards)


def _from_observer(view: ViewFields) -> list[int]:
    players = view.options.players
    return [(view.observer + step) % players for step in range(players)]


def _turns(view: ViewFields) -> Iterator[str]:
    """A line for each turn. Passes go without saying: whoever did not buy has passed."""
    latest_first = itertools.takewhile(lambda event: event.kind != "deal", reversed(view.events))
    opening = next((event for event in reversed(view.events) if event.kind == "round"), None)
    told = [f"{opening.cards[-1]} was turned up"] if opening and opening.cards else []
    for event in reversed(list(latest_first)):
        if event.kind != "pass":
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
    line = (
        f"- {_who(view, seat)}: score {view.scores[seat]}, {pennies} pennies, "
        f"{'down' if is_down(view, seat) else 'not down'}, {view.hand_sizes[seat]} cards"
    )
    if not view.hands[seat]:
        return line
    is_whole = len(view.hands[seat]) == view.hand_sizes[seat]
    return f"{line}{':' if is_whole else ', among them'} {_cards(view.hands[seat])}"


def _question(view: ViewFields) -> str:
    if view.over:
        return "The game is over."
    if not view.moves:
        return f"It is for player_{view.actor} to act."
    offer = f"{view.discards[-1]} is on offer. " if view.phase == "offer" else ""
    if any(move.startswith("meld") for move in view.moves):
        offer = "A meld names its natural cards, and your wilds fill it up. "
    how = "Your last line must be a single move, written as it is below."
    return f"{how}\n{offer}Answer with one of these moves: {', '.join(view.moves)}"
