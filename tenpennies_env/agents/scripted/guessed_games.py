"""Dealing many worlds that an observer cannot tell from the real one.

In a likely world, the hidden hands are ones that sensible players would have kept.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tenpennies_env.core.rules.cards import CARDS, POINTS, RANKS, SUIT_COUNT, SUITS
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SETS,
    CONTRACT_SIZE,
    IS_WILD_RANK,
    WILD_LIMIT,
)
from tenpennies_env.core.rules.legal import list_legal
from tenpennies_env.core.rules.places import add_to_hand, is_wild, sets_owed, show_from_hand
from tenpennies_env.core.rules.state import MAX_CARDS, STATE, Bytes, Integers, State, States
from tenpennies_env.core.rules.streams import random_below, seed_keys, shuffle
from tenpennies_env.core.runtime.compiling import compiled, inlined, kernel, pasted
from tenpennies_env.core.runtime.intrinsics import clear, copy_to
from tenpennies_env.core.sampling import sample_world
from tenpennies_env.exceptions import BadValueError

FIRST_SWEEPS = 8
SWAPS_PER_CARD = 2
STEPS_OF_CHANCE = 1 << 15

# The log-odds that a player has kept a card, before going down and after. They were fitted to the
# hands of experts and greedy players.
KEEPS_WILD = np.array([1.2, -4.3])
KEEPS_BY_OTHER_SUITS_HELD = np.array([[0.0, 2.2, 2.6, 2.9], [0.0, 2.4, -4.5, -4.5]])
KEEPS_DUPLICATE = np.array([-2.1, -0.3])
KEEPS_DISCARDED_RANK = np.array([-1.8, -1.4])
KEEPS_LAY_OFF = np.array([0.5, -2.9])
KEEPS_PER_POINT = np.array([-0.05, -0.25])
KEEPS_CONTRACT = -3.8
DISCARDS_TO_SHAPE_HAND = 3


def worlds_of(
    obs: Mapping[str, Any] | ArrayLike, count: int, seed: int | None, likely: bool
) -> States:
    """The games of `tp.sample_worlds`."""
    keys, first = seed_keys(seed, count), sample_world(obs, seed)
    if first.over:
        raise BadValueError("the game is over, so there is nothing to search")
    game, worlds = first.states[0], np.empty(count, STATE)
    if game["actor"] != 0 and 0 < game["sets_owned"][game["actor"]] < CONTRACT_SETS[game["round"]]:
        # That player must hold the contract's other set, which only the slow sampler arranges.
        for index, key in enumerate(keys.tolist()):
            worlds[index] = sample_world(obs, key).states[0]
    else:
        scratch = np.empty(MAX_CARDS, np.int8), np.empty(first.options.players, np.int64)
        _deal_worlds(first.states, keys, likely, *scratch, worlds)
    return worlds


@kernel
def _deal_worlds(
    first: States,
    keys: NDArray[np.uint64],
    likely: bool,
    cards: Bytes,
    sizes: Integers,
    worlds: States,
) -> None:
    """Fill `worlds` with games that seat 0 cannot tell from `first[0]`, which is used up."""
    game = first[0]
    for index in range(len(worlds)):
        game.seed_key = game.stream = keys[index]
        if not likely or index == 0:
            _deal_uniformly(game, cards, sizes)
        # Likely worlds are steps of one chain, which first has to leave the uniform deal behind.
        for _ in range(likely * (1 if index else FIRST_SWEEPS)):
            guess_again(game)
        _remember_reshuffle(game)
        list_legal(game)
        copy_to(worlds[index], game)


@pasted
def _deal_uniformly(game: State, cards: Bytes, sizes: Integers) -> None:
    """Gather the stock and the hidden cards, and deal them again."""
    count = game.stock_size
    copy_to(cards, game.stock)
    for seat in range(1, game.players):
        sizes[seat] = game.hand_size[seat]
        for card in range(CARDS):
            for _ in range(game.hands[seat, card] - game.known[seat, card]):
                _take_unseen(game, seat, card)
                cards[count] = card
                count += 1
    shuffle(game, cards, count)
    # After a reshuffle that seat 0 saw, only as many copies as went into the stock can be in it.
    allowed, free = game.recycled[1], 0  # borrowed: the others' memories are made afterwards
    clear(allowed)
    for place in range(count):
        if allowed[cards[place]] < game.recycled[0, cards[place]]:
            allowed[cards[place]] += 1
            cards[free], cards[place] = cards[place], cards[free]
            free += 1
    shuffle(game, cards, free if free >= game.stock_size else count)
    copy_to(game.stock, cards[: game.stock_size])
    left = cards[game.stock_size : count]
    shuffle(game, left, len(left))
    place = 0
    for seat in range(1, game.players):
        while game.hand_size[seat] < sizes[seat]:
            add_to_hand(game, seat, left[place])
            place += 1


@pasted
def _remember_reshuffle(game: State) -> None:
    """The others saw the same reshuffle as seat 0, and know their own draws from it."""
    for seat in range(1, game.players):
        memory = game.recycled[seat]
        clear(memory)
        for place in range(game.stock_size if game.reshuffles_used else 0):
            memory[game.stock[place]] += 1
        for card in range(CARDS):
            seen = game.recycled[0, card]
            memory[card] = max(seen - game.hands[seat, card], min(seen, memory[card]))


@inlined
def _take_unseen(game: State, seat: int, card: int) -> None:
    game.known[seat, card] += 1  # so that a copy seen bought is not the one to go
    show_from_hand(game, seat, card)


@compiled
def guess_again(game: State) -> None:
    """Change what seat 0 cannot see, by Metropolis swaps among the other hands and the stock."""
    for seat in range(1, game.players):
        for _ in range(SWAPS_PER_CARD * _hidden_count(game, seat)):
            partner = 1 + random_below(game, 2 * game.players - 2)
            if partner == seat or partner >= game.players:
                _try_swap_with_stock(game, seat)
            else:
                _try_swap_with_hand(game, seat, partner)
    shuffle(game, game.stock, game.stock_size)


@pasted
def _try_swap_with_stock(game: State, seat: int) -> None:
    card = _any_hidden_card(game, seat)
    if game.stock_size > 0 and _stock_may_take(game, card):
        place = random_below(game, int(np.int64(game.stock_size)))
        other = int(np.int64(game.stock[place]))
        if _accepts(game, _replace(game, seat, card, other)):
            game.stock[place] = card
        else:
            _replace(game, seat, other, card)


@pasted
def _try_swap_with_hand(game: State, seat: int, partner: int) -> None:
    if _hidden_count(game, partner) > 0:
        card, other = _any_hidden_card(game, seat), _any_hidden_card(game, partner)
        log_odds = _replace(game, seat, card, other) + _replace(game, partner, other, card)
        if not _accepts(game, log_odds):
            _replace(game, seat, other, card)
            _replace(game, partner, card, other)


@inlined
def _accepts(game: State, log_odds: float) -> bool:
    return bool(
        random_below(game, int(np.int64(STEPS_OF_CHANCE))) < STEPS_OF_CHANCE * np.exp(log_odds)
    )


@compiled
def _hidden_count(game: State, seat: int) -> int:
    count = 0
    for card in range(CARDS):
        count += game.hands[seat, card] - game.known[seat, card]
    return count


@compiled
def _any_hidden_card(game: State, seat: int) -> int:
    card, to_skip = -1, random_below(game, _hidden_count(game, seat))
    while to_skip >= 0:
        card += 1
        to_skip -= game.hands[seat, card] - game.known[seat, card]
    return card


@pasted
def _stock_may_take(game: State, card: int) -> bool:
    """After a reshuffle that seat 0 saw, the stock holds only cards that went into it."""
    recycled = copies = 0
    for other in range(CARDS):
        recycled += game.recycled[0, other]
    if recycled < game.stock_size:
        return True
    for place in range(game.stock_size):
        copies += game.stock[place] == card
    return bool(copies < game.recycled[0, card])


@compiled
def _replace(game: State, seat: int, old: int, new: int) -> float:
    """Change a hidden card, and return how much likelier that makes the hand, in log-odds."""
    discards = 0
    for rank in range(RANKS):
        discards += SUIT_COUNT[game.discarded[seat, rank]]
    # A player who has had a turn and is not down hardly ever holds the contract.
    passed_up_laying = discards > 0 and game.sets_owned[seat] == 0
    held_contract = passed_up_laying and _holds_contract(game, seat)
    _take_unseen(game, seat, old)
    change = _keeping_log_odds(game, seat, new) - _keeping_log_odds(game, seat, old)
    add_to_hand(game, seat, new)
    holds_contract = passed_up_laying and _holds_contract(game, seat)
    # A hand is random when dealt, and takes shape with each discard.
    shaped = discards / (discards + DISCARDS_TO_SHAPE_HAND)
    return shaped * change + KEEPS_CONTRACT * (int(holds_contract) - int(held_contract))


@pasted
def _keeping_log_odds(game: State, seat: int, card: int) -> float:
    """How well one more card would suit a hand."""
    down, rank = int(sets_owed(game, seat) == 0), card // SUITS
    if is_wild(game, card):
        return float(KEEPS_WILD[down])
    if game.hands[seat, card]:
        log_odds = KEEPS_DUPLICATE[down]
    else:
        log_odds = KEEPS_BY_OTHER_SUITS_HELD[down, SUIT_COUNT[game.suits_held[seat, rank]]]
    log_odds += KEEPS_DISCARDED_RANK[down] * (game.discarded[seat, rank] > 0)
    log_odds += KEEPS_LAY_OFF[down] * (game.open_places[card] > 0)
    return float(log_odds + KEEPS_PER_POINT[down] * POINTS[card])


@compiled
def _holds_contract(game: State, seat: int) -> bool:
    most = next_most = 0
    for rank in range(RANKS):
        suits = SUIT_COUNT[game.suits_held[seat, rank]] * (not IS_WILD_RANK[game.round, rank])
        most, next_most = max(most, suits), max(next_most, min(most, suits))
    size = CONTRACT_SIZE[game.round]
    first = max(0, size - most)
    second = max(0, size - next_most) * (CONTRACT_SETS[game.round] - 1)
    within_limit = max(first, second) <= WILD_LIMIT[game.round]
    return bool(within_limit and first + second <= game.wilds_held[seat])
