"""Dealing many worlds that an observer cannot tell from the real one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tenpennies_env.agents.scripted.hidden_cards import guess_again, take_unseen
from tenpennies_env.core.rules.cards import CARDS
from tenpennies_env.core.rules.contracts import CONTRACT_SETS
from tenpennies_env.core.rules.legal import list_legal
from tenpennies_env.core.rules.places import add_to_hand
from tenpennies_env.core.rules.state import MAX_CARDS, STATE, Bytes, Integers, State, States
from tenpennies_env.core.rules.streams import seed_keys, shuffle
from tenpennies_env.core.runtime.compiling import kernel, pasted
from tenpennies_env.core.runtime.intrinsics import clear, copy_to
from tenpennies_env.core.sampling import sample_world
from tenpennies_env.exceptions import BadValueError

_FIRST_SWEEPS = 8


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
        for _ in range(likely * (1 if index else _FIRST_SWEEPS)):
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
                take_unseen(game, seat, card)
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
