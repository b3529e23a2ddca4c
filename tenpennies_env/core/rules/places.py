"""Moving one card in or out of a hand, pile or set, with every count kept in step."""

import numpy as np

from tenpennies_env.core.rules.cards import SUITS
from tenpennies_env.core.rules.contracts import CONTRACT_SETS, IS_WILD_RANK, WILD_LIMIT
from tenpennies_env.core.rules.state import State
from tenpennies_env.core.runtime.compiling import compiled, inlined


@inlined
def left_of(game: State, seat: int) -> int:
    return seat + 1 if seat + 1 < game.players else 0


@inlined
def is_wild(game: State, card: int) -> bool:
    return bool(IS_WILD_RANK[game.round, card // SUITS])


@inlined
def sets_owed(game: State, seat: int) -> int:
    """How many sets of the contract a player has yet to lay."""
    return int(max(0, CONTRACT_SETS[game.round] - game.sets_owned[seat]))


@compiled
def add_to_hand(game: State, seat: int, card: int) -> None:
    game.hands[seat, card] += 1
    game.hand_size[seat] += 1
    game.wilds_held[seat] += is_wild(game, card)
    game.suits_held[seat, card // SUITS] |= 1 << card % SUITS


@compiled
def show_from_hand(game: State, seat: int, card: int) -> None:
    """Take a card out of a hand, face up."""
    game.hands[seat, card] -= 1
    game.hand_size[seat] -= 1
    game.wilds_held[seat] -= is_wild(game, card)
    game.suits_held[seat, card // SUITS] ^= (game.hands[seat, card] == 0) << card % SUITS
    # Onlookers cannot tell two copies apart, so it may be the one that they saw bought.
    game.known[seat, card] -= game.known[seat, card] > 0


@inlined
def pop_stock(game: State) -> int:
    game.stock_size -= 1
    return int(np.int64(game.stock[game.stock_size]))


@inlined
def push_discard(game: State, card: int) -> None:
    game.discards[game.discards_size] = card
    game.discards_size += 1
    game.in_discards[card] += 1


@inlined
def pop_discard(game: State) -> int:
    game.discards_size -= 1
    card = int(np.int64(game.discards[game.discards_size]))
    game.in_discards[card] -= 1
    return card


@compiled
def open_set(game: State, owner: int, rank: int) -> int:
    """Start an empty set and return its index."""
    index = int(np.int64(game.set_count))
    game.set_count += 1
    game.set_rank[index] = rank
    game.set_owner[index] = owner
    game.set_suits[index] = 0
    game.set_wild_count[index] = 0
    if sets_owed(game, owner) > 0:
        game.contract_ranks[owner, game.sets_owned[owner]] = rank
    game.sets_owned[owner] += 1
    game.sets_of_rank[rank] += 1
    game.wild_places += WILD_LIMIT[game.round]
    for suit in range(SUITS):
        game.open_places[SUITS * rank + suit] += 1
    return index


@compiled
def add_to_set(game: State, index: int, card: int) -> None:
    game.laid[card] += 1
    if is_wild(game, card):
        game.set_wilds[index, game.set_wild_count[index]] = card
        game.set_wild_count[index] += 1
        game.wilds_on_rank[game.set_rank[index]] += 1
        game.wild_places -= 1
    else:
        game.set_suits[index] |= 1 << card % SUITS
        game.open_places[card] -= 1
