"""The course of a game: starting it, and applying one legal action."""

from tenpennies_env.core.rules.actions import BUY, DISCARD, LAY_OFF, meld_parts
from tenpennies_env.core.rules.cards import DECK_SIZE, SUIT_COUNT, SUITS
from tenpennies_env.core.rules.contracts import HAND_SIZE, ROUNDS, WILD_LIMIT, WILD_ORDER
from tenpennies_env.core.rules.dealing import cut_for_dealer, deal, draw
from tenpennies_env.core.rules.legal import list_legal, new_set_size
from tenpennies_env.core.rules.places import (
    add_to_hand,
    add_to_set,
    is_wild,
    left_of,
    open_set,
    pop_discard,
    push_discard,
    show_from_hand,
)
from tenpennies_env.core.rules.scoring import score_round
from tenpennies_env.core.rules.state import OFFER, OVER, PLAY, UNLIMITED, State
from tenpennies_env.core.runtime.compiling import compiled, inlined, pasted
from tenpennies_env.core.runtime.intrinsics import clear


@pasted
def start_game(game: State) -> None:
    """Start game number `game.game_number`."""
    for seat in range(game.players):
        game.pennies[seat] = max(0, game.penny_limit)
    clear(game.paid)
    clear(game.scores)
    clear(game.round_points)
    clear(game.round_buys)
    clear(game.round_down)
    clear(game.round_out)
    clear(game.round_blocked)
    cut_for_dealer(game)
    _start_round(game, _next_round(game))
    list_legal(game)


@pasted
def apply(game: State, action: int) -> int:
    """Play a legal action. Returns the number of the round that it ended, or 0."""
    ended = 0
    if not play_in_round(game, action):
        ended = game.round
        score_round(game)
        move_on(game)
    list_legal(game)
    return ended


@pasted
def move_on(game: State) -> None:
    """After a round has been scored, deal the next one, or end the game."""
    if _next_round(game):
        game.dealer = left_of(game, game.dealer)
        _start_round(game, _next_round(game))
    else:
        game.phase = OVER


@compiled
def play_in_round(game: State, action: int) -> bool:
    """Play a legal action. False if it ends the round, by an empty hand or by blocking it."""
    if action < BUY:
        game.actor = left_of(game, game.actor)
        return _end_offer(game) if game.actor == game.turn else _offer_to_next_buyer(game)
    if action == BUY:
        return _buy(game)
    if action < LAY_OFF:
        _meld(game, action)
    elif action < DISCARD:
        _lay(game, set_for(game, action - LAY_OFF), action - LAY_OFF)
    else:
        _discard(game, action - DISCARD)
    if game.hand_size[game.turn] == 0:
        return False
    return action < DISCARD or _start_turn(game, left_of(game, game.turn))


@inlined
def _next_round(game: State) -> int:
    for number in range(game.round + 1, ROUNDS + 1):
        if game.plays_round[number - 1]:
            return number
    return 0


@compiled
def _start_round(game: State, number: int) -> None:
    game.round = number
    deal(game)
    # The deal always leaves a stock, so the first turn cannot block.
    _start_turn(game, left_of(game, game.dealer))


@pasted
def _start_turn(game: State, seat: int) -> bool:
    game.turn = game.actor = seat
    game.phase = OFFER
    return _offer_to_next_buyer(game)


@inlined
def may_buy(game: State, seat: int) -> bool:
    if game.pennies[seat] == 0 and game.penny_limit != UNLIMITED:
        return False
    if game.buy_own_discard or left_of(game, seat) != game.turn:
        return True
    # Nobody discarded a round's first upcard.
    dealt_stock = DECK_SIZE * game.decks - HAND_SIZE * game.players - 1
    return bool(game.stock_size == dealt_stock and game.reshuffles_used == 0)


@compiled
def _offer_to_next_buyer(game: State) -> bool:
    """Move the offer left from the actor, past all who may not buy."""
    while not may_buy(game, game.actor):
        game.actor = left_of(game, game.actor)
        if game.actor == game.turn:
            return _end_offer(game)
    return True


@inlined
def _end_offer(game: State) -> bool:
    """The turn player has not bought, and so draws."""
    game.actor, game.phase = game.turn, PLAY
    return draw(game, game.turn)


@pasted
def _buy(game: State) -> bool:
    buyer = game.actor
    if game.penny_limit != UNLIMITED:
        game.pennies[buyer] -= 1
    game.paid[buyer] += 1
    game.round_buys[game.round - 1, buyer] += 1
    card = pop_discard(game)
    add_to_hand(game, buyer, card)
    game.known[buyer, card] += 1
    if not (draw(game, buyer) and draw(game, buyer)):
        return False
    game.phase = PLAY
    return buyer == game.turn or _end_offer(game)


@inlined
def _lay(game: State, index: int, card: int) -> None:
    show_from_hand(game, game.turn, card)
    add_to_set(game, index, card)


@pasted
def _meld(game: State, action: int) -> None:
    rank, suits = meld_parts(action)
    wilds = new_set_size(game) - SUIT_COUNT[suits]
    index = open_set(game, game.turn, rank)
    for suit in range(SUITS):
        if suits >> suit & 1:
            _lay(game, index, SUITS * rank + suit)
    for card in WILD_ORDER:
        while wilds > 0 and game.hands[game.turn, card] > 0:
            _lay(game, index, card)
            wilds -= 1


@pasted
def _set_takes(game: State, index: int, card: int) -> bool:
    if is_wild(game, card):
        return bool(game.set_wild_count[index] < WILD_LIMIT[game.round])
    return game.set_rank[index] == card // SUITS and not game.set_suits[index] >> card % SUITS & 1


@compiled
def set_for(game: State, card: int) -> int:
    """A card that is laid off goes to the oldest set that takes it."""
    index = 0
    while index < game.set_count - 1 and not _set_takes(game, index, card):
        index += 1
    return index


@pasted
def _discard(game: State, card: int) -> None:
    show_from_hand(game, game.turn, card)
    push_discard(game, card)
    game.discarded[game.turn, card // SUITS] |= 1 << card % SUITS
