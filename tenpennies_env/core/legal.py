"""Which actions are legal. `game.legal` is kept current, and is the only judge of a move."""

from tenpennies_env.core.actions import BUY, DISCARD, DRAW, LAY_OFF, PASS, meld_action
from tenpennies_env.core.cards import CARDS, JOKER, RANKS, SUIT_COUNT, SUITS
from tenpennies_env.core.compiling import compiled, inlined
from tenpennies_env.core.contracts import (
    CONTRACT_SIZE,
    IS_WILD_RANK,
    SMALLEST_SET,
    WILD_KINDS,
    WILD_LIMIT,
    WILD_ORDER,
)
from tenpennies_env.core.memory import clear
from tenpennies_env.core.places import sets_owed
from tenpennies_env.core.state import OFFER, PLAY, State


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
def _allow_melds(game: State) -> None:
    size = new_set_size(game)
    fewest = _fewest_naturals(game, game.wilds_held[game.turn])
    needs_second = sets_owed(game, game.turn) == 2
    for rank in range(RANKS):
        held = game.suits_held[game.turn, rank]
        if SUIT_COUNT[held] < fewest or IS_WILD_RANK[game.round, rank]:
            continue
        suits = held
        while suits:
            if fewest <= SUIT_COUNT[suits] <= size and (
                not needs_second or _second_set_can_follow(game, rank, suits)
            ):
                game.legal[meld_action(rank, suits)] = 1
            suits = (suits - 1) & held  # the next smaller group of the suits held


@compiled
def _second_set_can_follow(game: State, first_rank: int, first_suits: int) -> bool:
    wilds_used = new_set_size(game) - SUIT_COUNT[first_suits]
    fewest = _fewest_naturals(game, game.wilds_held[game.turn] - wilds_used)
    for rank in range(RANKS):
        naturals = SUIT_COUNT[game.suits_held[game.turn, rank]]
        if rank == first_rank:
            for suit in range(SUITS):
                if first_suits >> suit & 1 and game.hands[game.turn, SUITS * rank + suit] == 1:
                    naturals -= 1
        if naturals >= fewest and not IS_WILD_RANK[game.round, rank]:
            return True
    return False


@inlined
def _allow_lay_offs(game: State) -> None:
    hand = game.hands[game.turn]
    for card in range(JOKER):
        game.legal[LAY_OFF + card] = (hand[card] > 0) & (game.open_places[card] > 0)
    if game.wild_places > 0 and game.wilds_held[game.turn] > 0:
        for kind in range(WILD_KINDS[game.round]):
            game.legal[LAY_OFF + WILD_ORDER[kind]] = hand[WILD_ORDER[kind]] > 0


@inlined
def _allow_discards(game: State) -> None:
    hand = game.hands[game.turn]
    for card in range(CARDS):
        game.legal[DISCARD + card] = hand[card] > 0
