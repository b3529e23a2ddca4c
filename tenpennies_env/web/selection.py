"""The moves that lay the cards which a person has selected, or the reason why none do."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tenpennies_env.core.game import Game
from tenpennies_env.core.rules.actions import DISCARD, LAY_OFF, MELD, meld_cards
from tenpennies_env.core.rules.cards import CARD_NAMES, SUITS
from tenpennies_env.core.rules.contracts import is_wild_in, wilds_to_spend
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.view.fields import is_down, new_set_size, wilds_of_meld
from tenpennies_env.records.move_log import MoveLog
from tenpennies_env.records.view import View

# Of the ways to begin. Only a selection of most of a very large hand has more.
_MOST_TRIED = 100


class Plan(NamedTuple):
    """Some moves, and where they leave the selection.

    Attributes:
        game, view: After them.
        moves: Each with the view from which it is made.
        left: The selected cards that are not laid.
        unselected: The wilds that the rules take, though they were not selected.
    """

    game: Game
    view: View
    left: Counter[int]
    moves: tuple[tuple[View, int], ...] = ()
    unselected: tuple[int, ...] = ()


def plan_for(game: Game, view: View, cards: Sequence[int], melds: bool) -> Plan:
    """The plan that lays most of the cards, and then takes fewest others. It may only lay off."""
    start = Plan(game, view, Counter(cards))
    beginnings = _first_sets(start) if melds else [start]
    plans = (_finished(plan, melds) for plan in itertools.islice(beginnings, _MOST_TRIED))
    best = min(plans, key=lambda plan: (plan.left.total(), len(plan.unselected)), default=start)
    if not best.moves and melds and _possible(start, LAY_OFF, DISCARD):
        raise IllegalActionError("these make no new set: to add cards to a set, press Lay off")
    if not best.moves:
        raise IllegalActionError(why_not(view, cards, melds))
    return best


def _first_sets(plan: Plan) -> Iterator[Plan]:
    """One set, or both of a contract. Which suits go in the first decides what the second has."""
    for action in _possible(plan, MELD, LAY_OFF):
        after = _after(plan, action)
        if not is_down(after.view, after.view.observer):
            yield from _first_sets(after)
        yield after


def _finished(plan: Plan, melds: bool) -> Plan:
    """Further sets if the selection has their wilds, and then lay-offs."""
    while True:
        wilds = len(wilds_to_spend([*plan.left.elements()], plan.view.round))
        sets = _possible(plan, MELD, LAY_OFF) if melds else []
        actions = [each for each in sets if len(wilds_of_meld(plan.view, each)) <= wilds]
        if not (actions := actions or _possible(plan, LAY_OFF, DISCARD)):
            return plan
        plan = _after(plan, actions[0])


def _possible(plan: Plan, first: int, end: int) -> list[int]:
    """The legal actions in a range that name only selected cards, with the most cards first."""
    legal = plan.game.legal_actions() if plan.left else []
    actions = [a for a in legal if first <= a < end and all(plan.left[c] for c in _named_by(a))]
    return sorted(actions, key=lambda action: -len(_named_by(action)))


def _named_by(action: int) -> list[int]:
    return meld_cards(action) if action < LAY_OFF else [action - LAY_OFF]


def _after(plan: Plan, action: int) -> Plan:
    laid = Counter(
        _named_by(action) + (wilds_of_meld(plan.view, action) if action < LAY_OFF else [])
    )
    left, others = plan.left - laid, [*(laid - plan.left).elements()]
    # They take the place of selected wilds, which were not meant to be laid off as well.
    left -= Counter(wilds_to_spend([*left.elements()], plan.view.round)[: len(others)])
    game = plan.game.copy()
    game.end_with_this_round()
    game.step(action)
    view = MoveLog(game).view(plan.view.seat)
    return Plan(game, view, left, (*plan.moves, (plan.view, action)), (*plan.unselected, *others))


def why_not(view: View, cards: Sequence[int], melds: bool) -> str:
    """The rules' reason against the first part of a selection that they refuse."""
    parts = [[card] for card in cards]
    if melds:
        naturals = sorted(card for card in cards if not is_wild_in(view.round, card))
        ranks = itertools.groupby(naturals, lambda card: card // SUITS)
        parts = [[*same][: new_set_size(view)] for _, same in ranks]
        # Cards of many ranks were meant as one set, or as a run.
        parts = parts if len(parts) < len(naturals) else [list(cards)]
    for part in parts:
        try:
            view.parse(" ".join(["meld" if melds else "lay off", *(CARD_NAMES[c] for c in part)]))
        except IllegalActionError as error:
            return str(error)
    return "they make no set"
