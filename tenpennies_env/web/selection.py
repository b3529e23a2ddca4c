"""A plan of moves that lay the cards which a person has selected, or the reason why none do."""

import itertools
import operator
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tenpennies_env.core.game import Game
from tenpennies_env.core.rules.actions import LAY_OFF, action_name, meld_action, meld_cards
from tenpennies_env.core.rules.cards import CARD_NAMES, SUITS, card_id
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SETS,
    SMALLEST_SET,
    WILD_LIMIT,
    is_wild_in,
    wilds_to_spend,
)
from tenpennies_env.core.rules.refusals import IllegalActionError
from tenpennies_env.core.view.fields import new_set_size, open_places, sets_that_take
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.records.move_log import MoveLog
from tenpennies_env.records.view import View
from tenpennies_env.render.scene import Phrase
from tenpennies_env.web.table_json import Json, phrase_json


class _Melds(NamedTuple):
    """Some new sets, as actions, and what becomes of the other selected cards of their ranks.

    Attributes:
        left, on_old_sets: How many naturals cannot be laid, and how many go to older sets.
        wilds: How many the rules add to fill the new sets.
    """

    left: int = 0
    on_old_sets: int = 0
    wilds: int = 0
    contract: tuple[int, ...] = ()
    later: tuple[int, ...] = ()

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.wilds, len(self.contract), len(self.later)

    def plus(self, other: "_Melds") -> "_Melds":
        return _Melds(*map(operator.add, self, other))


def sets_owed(view: View) -> int:
    laid = sum(each.owner == view.observer for each in view.sets)
    return max(0, int(CONTRACT_SETS[view.round]) - laid)


def plan_json(game: Game, view: View, selected: Any, melds: bool) -> Json:
    """The moves for some selected cards. With `warnings`, the person must see its `sets` first."""
    if not isinstance(selected, list) or Counter(map(str, selected)) - Counter(view.hand):
        raise BadValueError("select cards from your hand")
    cards = [card_id(name) for name in selected]
    actions, after = _plan_for(game, view, cards, melds)
    sets = []
    for place, laid in enumerate(after.sets):
        old = view.sets[place].cards if place < len(view.sets) else ()
        if added := [*(Counter(laid.cards) - Counter(old)).elements()]:
            sets.append({"owner": laid.owner, "old": old, "added": added})
    warnings = _surprises(view, after, cards, actions)
    return {
        "moves": [action_name(action) for action in actions],
        "sets": sets,
        "warnings": [phrase_json(warning) for warning in warnings],
    }


def _surprises(view: View, after: View, cards: list[int], actions: list[int]) -> Iterator[Phrase]:
    """Each way in which a plan is not simply the selected cards, in one new set for each rank."""
    laid, new_sets = _cards_laid(view, after), after.sets[len(view.sets) :]
    if others := sorted((laid - Counter(cards)).elements()):
        rule = "A contract goes down whole"
        if all(is_wild_in(view.round, card) for card in others):
            rule = "The rules fill a set with your costliest wilds"
        yield (f"{rule}, so this also lays", *others)
    if left := sorted((Counter(cards) - laid).elements()):
        naturals = [card for card in left if not is_wild_in(view.round, card)]
        reason = f"({_why_not(after, left, melds=bool(new_sets) and len(naturals) > 1)})"
        yield ("Stays in your hand:", *left, reason if naturals or not others else "")
    ranks = [meld_cards(action)[0] // SUITS for action in actions if action < LAY_OFF]
    has_spare_wild = len(actions) > len(ranks) > 1 and wilds_to_spend(cards, view.round)
    if new_sets and after.sets[: len(view.sets)] != view.sets:
        yield ("Some of these cards go on sets that are already on the table.",)
    elif len(set(ranks)) < len(ranks) or has_spare_wild:
        yield ("Check how these cards are shared between the sets.",)
    # For one lay-off, the page's outline of its set says enough.
    if not new_sets and len(cards) > 1 and any(len(sets_that_take(view, c)) > 1 for c in cards):
        yield ("A card goes to the oldest set that takes it.",)


def _plan_for(game: Game, view: View, cards: Sequence[int], melds: bool) -> tuple[list[int], View]:
    """The actions that lay most of the cards, and the view after them. With `melds`, new sets."""
    actions = list(_best_melds(game, view, cards)) if melds else []
    if melds and not actions:
        if not sets_owed(view) and any(sets_that_take(view, card) for card in cards):
            raise IllegalActionError("these make no new set: to add cards to a set, press Lay off")
        raise IllegalActionError(_why_not(view, cards, melds))
    game = game.copy()
    game.end_with_this_round()
    for action in actions:
        game.step(action)
    if 0 < len(actions) < sets_owed(view):
        # A contract goes down whole, so its second set belongs in the plan, selected or not.
        sets = {action: {*meld_cards(action)} for action in game.legal_actions()}
        actions.append(max(sets, key=lambda each: (len(sets[each] & {*cards}), len(sets[each]))))
        game.step(actions[-1])
    melded = _cards_laid(view, MoveLog(game).view(view.seat))
    rest = (Counter(cards) - melded).elements()
    naturals = [card for card in rest if not is_wild_in(view.round, card)]
    # Wilds that the rules took stand in for selected ones, which then stay in the hand.
    taken = len(wilds_to_spend([*melded.elements()], view.round))
    for card in naturals + wilds_to_spend(cards, view.round)[taken:]:
        if game.refusal(LAY_OFF + card) is None:
            actions.append(LAY_OFF + card)
            game.step(actions[-1])
    if not actions:
        raise IllegalActionError(_why_not(view, cards, melds))
    return actions, MoveLog(game).view(view.seat)


def _cards_laid(before: View, after: View) -> Counter[int]:
    return Counter(map(card_id, before.hand)) - Counter(map(card_id, after.hand))


def _best_melds(game: Game, view: View, cards: Sequence[int]) -> tuple[int, ...]:
    """The new sets that let most of the cards be laid, with the fewest surprises."""
    owed, limit = sets_owed(view), int(WILD_LIMIT[view.round])
    in_hand = wilds_to_spend([*map(card_id, view.hand)], view.round)
    selected = wilds_to_spend(cards, view.round)
    places = [open_places([*map(card_id, laid.cards)], view.round) for laid in view.sets]
    open_naturals = Counter(card for naturals, _ in places for card in naturals)
    open_wilds = sum(wilds for _, wilds in places)

    # Ranks compete only for the wilds and for the contract. So go rank by rank, and keep the best
    # melds of each shape.
    best = {(0, 0, 0): _Melds()}
    for rank in sorted({card // SUITS for card in cards} - {wild // SUITS for wild in selected}):
        held = Counter(card for card in cards if card // SUITS == rank)
        pairs = itertools.product(best.values(), _melds_of_rank(view, held, open_naturals))
        sums = (one.plus(other) for one, other in pairs)
        allowed = (m for m in sums if m.wilds <= len(in_hand) and len(m.contract) <= owed)
        best = {melds.shape: melds for melds in sorted(allowed, reverse=True)}

    def faults(melds: _Melds) -> tuple[int, ...]:
        """What counts against them, the worst first."""
        sets = len(melds.contract + melds.later)
        return (
            max(0, melds.wilds - len(selected)),
            owed - len(melds.contract),
            melds.left + max(0, len(selected) - open_wilds - sets * limit),
            (Counter(in_hand[: melds.wilds]) - Counter(selected)).total(),
            melds.on_old_sets + min(open_wilds, max(0, len(selected) - melds.wilds)),
            sets,
        )

    for melds in sorted(best.values(), key=faults):
        actions = melds.contract + melds.later
        is_in_order = len(melds.contract) == owed or not melds.later
        if actions and is_in_order and game.refusal(actions[0]) is None:
            return actions
    return ()


def _melds_of_rank(view: View, held: Counter[int], open_naturals: Counter[int]) -> Iterator[_Melds]:
    """The ways to open sets with the selected cards of one rank, including none."""
    limit, rank, shapes = int(WILD_LIMIT[view.round]), min(held) // SUITS, set()
    wilds = len(wilds_to_spend([*map(card_id, view.hand)], view.round))

    def extended(melds: _Melds, rest: Counter[int]) -> Iterator[_Melds]:
        shapes.add(melds.shape)
        sets = len(melds.contract + melds.later)
        left = sum(max(0, count - open_naturals[card] - sets) for card, count in held.items())
        yield melds._replace(left=left, on_old_sets=(rest & open_naturals).total())
        # Doubled suits go first, to leave most for another set, then those that older sets take.
        suits = sorted(rest, key=lambda card: (-rest[card], -open_naturals[card]))
        for is_contract in (True, False) if len(melds.contract) < sets_owed(view) else (False,):
            size = new_set_size(view) if is_contract else SMALLEST_SET
            for count in range(max(1, size - limit), min(size, len(suits)) + 1):
                new = (meld_action(rank, sum(1 << card % SUITS for card in suits[:count])),)
                added = _Melds(contract=new) if is_contract else _Melds(later=new)
                more = melds.plus(added._replace(wilds=size - count))
                if more.wilds <= wilds and more.shape not in shapes:
                    yield from extended(more, rest - Counter(suits[:count]))

    return extended(_Melds(), held)


def _why_not(view: View, cards: Sequence[int], melds: bool) -> str:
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
