"""What a seat may see. No other code decides this."""

from tenpennies_env.core.observation.layout import View, write_number
from tenpennies_env.core.rules.cards import SUITS
from tenpennies_env.core.rules.places import left_of, sets_owed
from tenpennies_env.core.rules.state import UNLIMITED, State
from tenpennies_env.core.runtime.compiling import compiled, inlined
from tenpennies_env.core.runtime.intrinsics import clear, copy_to


@compiled
def observe(game: State, observer: int, view: View) -> None:
    """Write one seat's view. Seats in it count leftwards from the observer, who is 0."""
    clear(view)
    copy_to(view.hand, game.hands[observer])
    if game.reshuffles_used > 0:
        copy_to(view.recycled, game.recycled[observer])
    _observe_table(game, view)
    _observe_options(game, view)
    view.dealer = _relative(game, game.dealer, observer)
    view.turn = _relative(game, game.turn, observer)
    view.actor = _relative(game, game.actor, observer)
    seat = observer
    for row in range(game.players):
        view.down[row] = sets_owed(game, seat) == 0
        write_number(view.sets_owned[row], game.sets_owned[seat])
        write_number(view.hand_size[row], game.hand_size[seat])
        write_number(view.pennies[row], game.pennies[seat])
        write_number(view.paid[row], game.paid[seat])
        write_number(view.scores[row], game.scores[seat])
        copy_to(view.contract_ranks[row], game.contract_ranks[seat])
        copy_to(view.discarded[row], game.discarded[seat])
        copy_to(view.known[row], game.known[seat])
        seat = left_of(game, seat)


@inlined
def _relative(game: State, seat: int, observer: int) -> int:
    return seat - observer if seat >= observer else int(seat - observer + game.players)


@inlined
def _observe_table(game: State, view: View) -> None:
    # A turn buys one card at most and discards one, so no deeper card can come to the top.
    if game.discards_size > 0:
        view.top_discard[game.discards[game.discards_size - 1]] = 1
    if game.discards_size > 1:
        second = game.discards[game.discards_size - 2]
        view.second_discard[0] = second // SUITS + 1
        view.second_discard[1] = second % SUITS
    copy_to(view.discards, game.in_discards)
    copy_to(view.laid, game.laid)
    copy_to(view.open_places, game.open_places)
    copy_to(view.sets_of_rank, game.sets_of_rank)
    copy_to(view.wilds_on_rank, game.wilds_on_rank)
    write_number(view.wild_places, game.wild_places)
    write_number(view.stock_size, game.stock_size)
    view.reshuffles_used = game.reshuffles_used
    view.round[game.round - 1] = 1
    view.phase[game.phase] = 1


@inlined
def _observe_options(game: State, view: View) -> None:
    view.players = game.players
    view.decks = game.decks
    copy_to(view.plays_round, game.plays_round)
    view.unlimited_pennies = game.penny_limit == UNLIMITED
    write_number(view.penny_limit, max(0, game.penny_limit))
    view.reshuffle_limit = game.reshuffle_limit
    view.buy_own_discard = game.buy_own_discard


@compiled
def reveal(game: State, hidden: View) -> None:
    """Write what no player sees, for `state()`."""
    clear(hidden)
    copy_to(hidden.hands, game.hands)
    for depth in range(game.stock_size):
        hidden.stock[depth] = game.stock[game.stock_size - 1 - depth] + 1
