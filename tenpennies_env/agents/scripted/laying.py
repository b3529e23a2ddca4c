"""The expert's laying: what goes down now, and what is held back."""

from tenpennies_env.agents.scripted import expert_weights as weights
from tenpennies_env.agents.scripted.card_values import danger_of, loose_wilds, wilds_held
from tenpennies_env.core.observation.layout import Obs, number
from tenpennies_env.core.observation.reading import round_of, suits_in
from tenpennies_env.core.rules.actions import DISCARD, LAY_OFF, MELD, meld_action, meld_parts
from tenpennies_env.core.rules.cards import JOKER, POINTS, RANK_POINTS, RANKS, SUIT_COUNT, SUITS
from tenpennies_env.core.rules.contracts import (
    IS_WILD_RANK,
    SMALLEST_SET,
    WILD_KINDS,
    WILD_LIMIT,
    WILD_ORDER,
)
from tenpennies_env.core.rules.scoring import points_of
from tenpennies_env.core.rules.state import Bytes
from tenpennies_env.core.runtime.compiling import compiled, pasted

NO_ACTION = -1


@pasted
def choose_lay(obs: Obs, mask: Bytes) -> int:
    """The next meld or lay-off, or `NO_ACTION` when it is time to discard."""
    may_lay = 0
    for action in range(MELD, DISCARD):
        may_lay |= mask[action]
    if not may_lay:
        return NO_ACTION
    meld = _best_meld(obs, mask)
    if not obs.down[0]:
        return meld
    naturals = 0 if meld == NO_ACTION else SUIT_COUNT[meld_parts(meld)[1]]
    going_out = _cards_left_after_laying(obs) <= 1
    lays_set = naturals > 1 and (going_out or _set_is_worth_opening(obs, meld))
    if lays_set and naturals == SMALLEST_SET:
        return meld
    for card in range(JOKER):
        if mask[LAY_OFF + card] and not IS_WILD_RANK[round_of(obs), card // SUITS]:
            return LAY_OFF + card
    if lays_set:
        return meld
    return _lay_spare_wilds(obs, mask, meld if naturals == 1 else NO_ACTION, going_out)


@pasted
def _best_meld(obs: Obs, mask: Bytes) -> int:
    """The meld with fewest wilds, then fewest cards that could be laid off, then most points."""
    best, best_worth = NO_ACTION, 0
    for rank in range(RANKS):
        held = suits = suits_in(obs.hand, rank)
        while suits:
            if mask[meld_action(rank, suits)]:
                needing_set = suits & ~suits_in(obs.open_places, rank)
                worth = 1000 * SUIT_COUNT[suits] + 100 * SUIT_COUNT[needing_set] + RANK_POINTS[rank]
                if worth > best_worth:
                    best, best_worth = meld_action(rank, suits), worth
            suits = (suits - 1) & held
    return best


@pasted
def _cards_left_after_laying(obs: Obs) -> int:
    """The size of the hand of a player who is down, if it laid all that it could."""
    round_number = round_of(obs)
    wilds, places = obs.hand[JOKER], number(obs.wild_places)
    pairs = singles = 0
    for rank in range(RANKS):
        copies = cards = 0
        for card in range(SUITS * rank, SUITS * rank + SUITS):
            cards += obs.hand[card]
            copies = max(copies, obs.hand[card])
        if IS_WILD_RANK[round_number, rank]:
            wilds += cards
            continue
        for copy in range(copies):
            suits = stuck = 0
            for card in range(SUITS * rank, SUITS * rank + SUITS):
                suits += obs.hand[card] > copy
                stuck += obs.hand[card] - obs.open_places[card] > copy
            if suits >= SMALLEST_SET:
                places += WILD_LIMIT[round_number]
            else:
                pairs += stuck == 2
                singles += stuck == 1
    paired = min(pairs, wilds)
    wilds -= paired
    places += paired * (WILD_LIMIT[round_number] - 1)
    if WILD_LIMIT[round_number] > 1:
        carried = min(singles, wilds // 2)
        singles -= carried
        wilds -= 2 * carried
        places += carried * (WILD_LIMIT[round_number] - 2)
    return int(2 * (pairs - paired) + singles + max(0, wilds - places))


@pasted
def _set_is_worth_opening(obs: Obs, meld: int) -> bool:
    """A new set sheds its points, but its open places may let another player go out."""
    rank, suits = meld_parts(meld)
    opened = 0
    for card in range(SUITS * rank, SUITS * rank + SUITS):
        if not (obs.hand[card] or obs.open_places[card]):
            opened += obs.decks - obs.laid[card]
    wilds = SMALLEST_SET - SUIT_COUNT[suits]
    if number(obs.wild_places) == 0 and wilds < WILD_LIMIT[round_of(obs)]:
        opened += loose_wilds(obs)
    shed = SUIT_COUNT[suits] * RANK_POINTS[rank] + wilds * POINTS[costliest_wild(obs)]
    danger = danger_of(obs, 0.0)
    added_danger = danger_of(obs, 1.0 * opened) - danger
    cost = weights.OPENING_COST * added_danger * points_of(obs.hand)
    return bool(weights.SET_LAID_WORTH + danger * shed >= cost)


@pasted
def _lay_spare_wilds(obs: Obs, mask: Bytes, meld_of_one: int, going_out: bool) -> int:
    """A wild in hand makes a set of the next pair, so it stays until that is too risky."""
    wild = costliest_wild(obs)
    risk = danger_of(obs, 0.0) * POINTS[wild] * wilds_held(obs) ** 2
    if not going_out and risk < weights.SPARE_WILD_WORTH:
        return NO_ACTION
    if meld_of_one != NO_ACTION:
        return meld_of_one
    return LAY_OFF + wild if mask[LAY_OFF + wild] else NO_ACTION


@compiled
def costliest_wild(obs: Obs) -> int:
    for kind in range(WILD_KINDS[round_of(obs)]):
        if obs.hand[WILD_ORDER[kind]]:
            return int(WILD_ORDER[kind])
    return JOKER
