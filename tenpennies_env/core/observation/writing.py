"""What a seat's observation holds. No other code decides this."""

from tenpennies_env.core.observation.layout import Obs, write_number
from tenpennies_env.core.rules.cards import SUITS
from tenpennies_env.core.rules.places import left_of, sets_owed
from tenpennies_env.core.rules.state import UNLIMITED, State
from tenpennies_env.core.runtime.compiling import compiled, inlined, pasted
from tenpennies_env.core.runtime.intrinsics import clear, copy_to


@compiled
def observe(game: State, observer: int, obs: Obs) -> None:
    """Write one seat's observation. Seats in it count leftwards from the observer, who is 0."""
    clear(obs)
    copy_to(obs.hand, game.hands[observer])
    if game.reshuffles_used > 0:
        copy_to(obs.recycled, game.recycled[observer])
    _observe_table(game, obs)
    _observe_options(game, obs)
    obs.dealer = _relative(game, game.dealer, observer)
    obs.turn = _relative(game, game.turn, observer)
    obs.actor = _relative(game, game.actor, observer)
    seat = observer
    for row in range(game.players):
        obs.down[row] = sets_owed(game, seat) == 0
        write_number(obs.sets_owned[row], game.sets_owned[seat])
        write_number(obs.hand_size[row], game.hand_size[seat])
        write_number(obs.pennies[row], game.pennies[seat])
        write_number(obs.paid[row], game.paid[seat])
        write_number(obs.scores[row], game.scores[seat])
        copy_to(obs.contract_ranks[row], game.contract_ranks[seat])
        copy_to(obs.discarded[row], game.discarded[seat])
        copy_to(obs.known[row], game.known[seat])
        seat = left_of(game, seat)


@inlined
def _relative(game: State, seat: int, observer: int) -> int:
    return seat - observer if seat >= observer else int(seat - observer + game.players)


@pasted
def _observe_table(game: State, obs: Obs) -> None:
    # A turn buys one card at most and discards one, so no deeper card can come to the top.
    if game.discards_size > 0:
        obs.top_discard[game.discards[game.discards_size - 1]] = 1
    if game.discards_size > 1:
        second = game.discards[game.discards_size - 2]
        obs.second_discard[0] = second // SUITS + 1
        obs.second_discard[1] = second % SUITS
    copy_to(obs.discards, game.in_discards)
    copy_to(obs.laid, game.laid)
    copy_to(obs.open_places, game.open_places)
    copy_to(obs.sets_of_rank, game.sets_of_rank)
    copy_to(obs.wilds_on_rank, game.wilds_on_rank)
    write_number(obs.wild_places, game.wild_places)
    write_number(obs.stock_size, game.stock_size)
    obs.reshuffles_used = game.reshuffles_used
    obs.round[game.round - 1] = 1
    obs.phase[game.phase] = 1


@pasted
def _observe_options(game: State, obs: Obs) -> None:
    obs.players = game.players
    obs.decks = game.decks
    copy_to(obs.plays_round, game.plays_round)
    obs.unlimited_pennies = game.penny_limit == UNLIMITED
    write_number(obs.penny_limit, max(0, game.penny_limit))
    obs.reshuffle_limit = game.reshuffle_limit
    obs.buy_own_discard = game.buy_own_discard


@pasted
def reveal(game: State, hidden: Obs) -> None:
    """Write what no player sees, for `state()`."""
    clear(hidden)
    copy_to(hidden.hands, game.hands)
    for depth in range(game.stock_size):
        hidden.stock[depth] = game.stock[game.stock_size - 1 - depth] + 1
