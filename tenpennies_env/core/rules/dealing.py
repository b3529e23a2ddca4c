"""The cut, the deal and the stock."""

from tenpennies_env.core.rules.cards import CARDS, COPIES_IN_DECK, SUITS
from tenpennies_env.core.rules.contracts import HAND_SIZE
from tenpennies_env.core.rules.places import (
    add_to_hand,
    left_of,
    pop_discard,
    pop_stock,
    push_discard,
)
from tenpennies_env.core.rules.state import State
from tenpennies_env.core.rules.streams import open_stream, shuffle
from tenpennies_env.core.runtime.compiling import compiled, pasted
from tenpennies_env.core.runtime.intrinsics import clear, copy_to


@compiled
def _shuffle_pack(game: State) -> None:
    """Put every card in the stock, shuffled."""
    size = 0
    for card in range(CARDS):
        for _ in range(game.decks * COPIES_IN_DECK[card]):
            game.stock[size] = card
            size += 1
    game.stock_size = size
    shuffle(game, game.stock, game.stock_size)


@pasted
def cut_for_dealer(game: State) -> None:
    """Everyone cuts a card and the highest deals. Those tied for highest cut again."""
    game.round = game.reshuffles_used = 0
    open_stream(game)
    cutting = (1 << game.players) - 1
    while cutting & (cutting - 1):
        _shuffle_pack(game)
        highest, leaders = -1, 0
        for seat in range(game.players):
            if cutting >> seat & 1:
                rank = pop_stock(game) // SUITS
                if rank > highest:
                    highest, leaders, game.dealer = rank, 0, seat
                if rank == highest:
                    leaders |= 1 << seat
        cutting = leaders


@pasted
def _clear_table(game: State) -> None:
    """Gather the cards, and forget all that was seen of them."""
    game.stock_size = game.discards_size = game.set_count = game.wild_places = 0
    clear(game.hands)
    clear(game.hand_size)
    clear(game.suits_held)
    clear(game.wilds_held)
    clear(game.known)
    clear(game.discarded)
    clear(game.recycled)
    clear(game.in_discards)
    clear(game.laid)
    clear(game.open_places)
    clear(game.sets_of_rank)
    clear(game.wilds_on_rank)
    clear(game.sets_owned)
    clear(game.contract_ranks)


@pasted
def deal(game: State) -> None:
    """Deal `game.round`: eleven cards each, one at a time from the dealer's left, and an upcard."""
    _clear_table(game)
    game.reshuffles_used = 0
    open_stream(game)
    _shuffle_pack(game)
    seat = game.dealer
    for _ in range(HAND_SIZE * game.players):
        seat = left_of(game, seat)
        add_to_hand(game, seat, pop_stock(game))
    push_discard(game, pop_stock(game))


@pasted
def _reshuffle(game: State) -> None:
    """Shuffle the discard pile, less its top card, into a new stock."""
    top = pop_discard(game)
    for seat in range(game.players):
        copy_to(game.recycled[seat], game.in_discards)
    copy_to(game.stock, game.discards)
    game.stock_size, game.discards_size = game.discards_size, 0
    clear(game.in_discards)
    push_discard(game, top)
    game.reshuffles_used += 1
    open_stream(game)
    shuffle(game, game.stock, game.stock_size)


@compiled
def draw(game: State, seat: int) -> bool:
    """Give a player the stock's top card. False if there is none to be had: the round blocks."""
    if game.stock_size == 0:
        if game.reshuffles_used == game.reshuffle_limit or game.discards_size <= 1:
            return False
        _reshuffle(game)
    card = pop_stock(game)
    add_to_hand(game, seat, card)
    game.recycled[seat, card] -= game.recycled[seat, card] > 0
    return True
