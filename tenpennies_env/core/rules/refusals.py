"""Why an action is illegal, in words. The mask has already decided that it is."""

from tenpennies_env.core.rules.actions import BUY, DISCARD, LAY_OFF, MELD, action_name, meld_cards
from tenpennies_env.core.rules.cards import CARD_NAMES, CARDS
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SETS,
    CONTRACT_SIZE,
    SMALLEST_SET,
    WILD_LIMIT,
    contract_name,
    is_wild_in,
)
from tenpennies_env.core.rules.state import OFFER, OVER, State
from tenpennies_env.exceptions import BadValueError


class IllegalActionError(BadValueError):
    """A well-formed action that the rules do not allow now. The game is unchanged."""


def illegal_action(game: State, action: int, where: str = "") -> IllegalActionError:
    return IllegalActionError(
        f"{where}action {action} ({action_name(action)}) is illegal for "
        f"player_{game['actor']}: {refusal(game, action)}"
    )


def refusal(game: State, action: int) -> str:
    """The reason, from what the actor can see."""
    if game["phase"] == OVER:
        return "the game is over"
    if game["phase"] == OFFER:
        decline = "draw" if game["actor"] == game["turn"] else "pass"
        whose = "your own" if decline == "draw" else "another player's"
        return f"the discard is on offer on {whose} turn, so buy or {decline}"
    if action < MELD:
        missed = "the offer is over" if action == BUY else "the draw is over"
        return f"{missed}, so lay cards or discard"

    seat, number = game["turn"], game["round"]
    owned = game["sets_owned"][seat]
    owed = max(0, CONTRACT_SETS[number] - owned)
    cards = meld_cards(action) if action < LAY_OFF else [(action - LAY_OFF) % CARDS]
    missing = [CARD_NAMES[card] for card in cards if game["hands"][seat, card] == 0]
    if missing:
        return f"{' '.join(missing)} {'is' if len(missing) == 1 else 'are'} not in the hand"
    if action < LAY_OFF:
        return _meld_refusal(game, cards, CONTRACT_SIZE[number] if owed else SMALLEST_SET)
    if owned and owed:
        return "the contract's second set must be laid first"
    if owed and action < DISCARD:
        return f"the contract ({contract_name(number)}) must be laid first"
    return f"no set on the table can take {CARD_NAMES[cards[0]]}"


def _meld_refusal(game: State, cards: list[int], size: int) -> str:
    number = game["round"]
    wilds = size - len(cards)
    held = game["wilds_held"][game["turn"]]
    if is_wild_in(number, cards[0]):
        return "aces and twos are wild in this round, and form no set of their own"
    if wilds < 0:
        return f"a new set has {size} cards now; lay off the rest afterwards"
    if wilds > WILD_LIMIT[number]:
        return f"a set of {size} would need {wilds} wilds, and the limit is {WILD_LIMIT[number]}"
    if wilds > held:
        return f"a set of {size} would need {wilds} wild(s), and the hand has {held}"
    return f"the contract is {contract_name(number)}, and no second set could follow this one"
