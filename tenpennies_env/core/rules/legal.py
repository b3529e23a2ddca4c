"""Which actions are legal. `game.legal` is kept current, and is the only judge of a move."""

import numpy as np

from tenpennies_env.core.rules.actions import BUY, DISCARD, DRAW, LAY_OFF, PASS, meld_action
from tenpennies_env.core.rules.cards import CARDS, JOKER, RANKS, SUIT_COUNT, SUITS
from tenpennies_env.core.rules.contracts import (
    CONTRACT_SIZE,
    IS_WILD_RANK,
    SMALLEST_SET,
    WILD_KINDS,
    WILD_LIMIT,
    WILD_ORDER,
)
from tenpennies_env.core.rules.places import sets_owed
from tenpennies_env.core.rules.state import OFFER, PLAY, State
from tenpennies_env.core.runtime.compiling import compiled, inlined, pasted
from tenpennies_env.core.runtime.intrinsics import clear, lowest_bit, mark_both


@compiled
def list_legal(game: State) -> None:
    clear(game.legal)
    if game.phase == OFFER:
        game.legal[DRAW if game.actor == game.turn else PASS] = 1
        game.legal[BUY] = 1
    elif game.phase == PLAY:
        _allow_melds(game)
        is_down = sets_owed(game, game.turn) == 0
        if is_down:
            _allow_lay_offs(game)
        # A contract goes down whole: between its two sets there is nothing else to do.
        if is_down or game.sets_owned[game.turn] == 0:
            _allow_discards(game)


@inlined
def new_set_size(game: State) -> int:
    return int(CONTRACT_SIZE[game.round]) if sets_owed(game, game.turn) else SMALLEST_SET


@inlined
def _fewest_naturals(game: State, wilds: int) -> int:
    """Wilds fill a set up to their limit, and every set needs a natural."""
    return int(max(1, new_set_size(game) - min(wilds, WILD_LIMIT[game.round])))


@inlined
def _ranks_with(game: State, naturals: int) -> int:
    """A bit mask of the natural ranks that the turn player holds in at least so many suits."""
    ranks = 0
    for rank in range(RANKS):
        is_long = SUIT_COUNT[np.uint8(game.suits_held[game.turn, rank])] >= naturals
        ranks |= (is_long & (not IS_WILD_RANK[game.round, rank])) << rank
    return ranks


@pasted
def _allow_melds(game: State) -> None:
    size = new_set_size(game)
    fewest = _fewest_naturals(game, game.wilds_held[game.turn])
    needs_second = sets_owed(game, game.turn) == 2
    ranks = _ranks_with(game, fewest)
    while ranks:
        rank = lowest_bit(ranks)
        held = suits = int(np.int64(game.suits_held[game.turn, rank]))
        while suits:
            fits = (fewest <= SUIT_COUNT[suits]) & (SUIT_COUNT[suits] <= size)
            if needs_second and fits:
                fits = _second_set_can_follow(game, rank, suits)
            game.legal[meld_action(rank, suits)] = fits
            suits = (suits - 1) & held  # the next smaller group of the suits held
        ranks ^= 1 << rank


@pasted
def _second_set_can_follow(game: State, rank: int, suits: int) -> bool:
    """After a first set, is there a second: of another rank, or from what is left of this one?"""
    wilds_used = new_set_size(game) - SUIT_COUNT[suits]
    fewest = _fewest_naturals(game, game.wilds_held[game.turn] - wilds_used)
    suits_left = 0
    for suit in range(SUITS):
        suits_left += game.hands[game.turn, SUITS * rank + suit] > (suits >> suit & 1)
    return suits_left >= fewest or _ranks_with(game, fewest) & ~(1 << rank) != 0


@pasted
def _allow_lay_offs(game: State) -> None:
    hand = game.hands[game.turn]
    mark_both(game.legal[LAY_OFF:], hand, game.open_places, JOKER)
    if game.wild_places > 0 and game.wilds_held[game.turn] > 0:
        for kind in range(WILD_KINDS[game.round]):
            game.legal[LAY_OFF + WILD_ORDER[kind]] = hand[WILD_ORDER[kind]] > 0


@pasted
def _allow_discards(game: State) -> None:
    hand = game.hands[game.turn]
    mark_both(game.legal[DISCARD:], hand, hand, CARDS)
