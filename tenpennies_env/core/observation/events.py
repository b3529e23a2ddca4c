"""Playing a move and writing its events. It is the only place that decides who sees which."""

from typing import Any

from tenpennies_env.core.observation.logs import (
    BEGINS_EVENT,
    FACE_DOWN,
    KINDS,
    NOBODY,
    Logs,
    append,
    row_of,
)
from tenpennies_env.core.rules.actions import BUY, DISCARD, LAY_OFF
from tenpennies_env.core.rules.cards import CARDS, NO_CARD, SUITS
from tenpennies_env.core.rules.legal import list_legal
from tenpennies_env.core.rules.moves import move_on, play_in_round, set_for
from tenpennies_env.core.rules.places import left_of
from tenpennies_env.core.rules.scoring import score_round
from tenpennies_env.core.rules.state import MAX_CARDS, OVER, State
from tenpennies_env.core.runtime.compiling import compiled, inlined, pasted
from tenpennies_env.core.runtime.intrinsics import clear

_ROUND, _DEAL, _PASS, _BUY, _DRAW, _MELD, _LAY_OFF, _DISCARD = range(1, 9)
_RESHUFFLE, _OUT, _BLOCKED, _SCORE, _FORFEIT = range(9, len(KINDS) + 1)
# No move writes more, and no opening of a position, which has a row for each card at most.
MOST_ROWS_AT_ONCE = MAX_CARDS + 16


@compiled
def begin_logs(game: State, logs: Logs) -> None:
    for observer in range(len(logs)):
        logs[observer, -1] = 0
    _log_opening(game, logs)


@compiled
def apply_and_log(game: State, action: int, logs: Logs) -> int:
    """As `apply`."""
    ended = 0
    if not _play_and_log(game, action, logs):
        ended = game.round
        score_round(game)
        _log_scores(game, logs)
        move_on(game)
        if game.phase != OVER:
            _log_opening(game, logs)
    list_legal(game)
    return ended


@pasted
def forfeit_and_log(game: State, logs: Logs) -> None:
    _log(game, logs, _FORFEIT | BEGINS_EVENT, game.actor, NO_CARD, 0)
    game.phase = OVER
    clear(game.legal)


@pasted
def _play_and_log(game: State, action: int, logs: Logs) -> bool:
    actor, reshuffles, stock = game.actor, game.reshuffles_used, game.stock_size
    drawer = left_of(game, game.turn) if action >= DISCARD else game.turn
    actor_held, drawer_held = game.hand_size[actor], game.hand_size[drawer]
    # A move draws three cards at most, and a reshuffle would write over them.
    tops = _in_stock(game, stock - 1), _in_stock(game, stock - 2), _in_stock(game, stock - 3)
    if action < BUY:
        _log(game, logs, _PASS | BEGINS_EVENT, actor, NO_CARD, 0)
    elif action == BUY:
        _log(game, logs, _BUY | BEGINS_EVENT, actor, game.discards[game.discards_size - 1], 0)
    elif action >= DISCARD:
        _log(game, logs, _DISCARD | BEGINS_EVENT, actor, action - DISCARD, 0)
    elif action >= LAY_OFF:
        card = action - LAY_OFF
        _log(game, logs, _LAY_OFF | BEGINS_EVENT, actor, card, set_for(game, card))
    goes_on = play_in_round(game, action)
    if BUY < action < LAY_OFF:
        _log_newest_set(game, logs)
    bought = game.hand_size[actor] - actor_held - 1 if action == BUY else 0
    has_drawn = game.hand_size[drawer] > drawer_held and not (action == BUY and actor == drawer)
    draws = bought + has_drawn
    if bought:
        one = _drawn(game, tops, stock, draws, 0)
        other = _drawn(game, tops, stock, draws, bought - 1)
        _log_drawn(game, logs, _DRAW, actor, min(one, other), max(one, other), bought)
    if game.reshuffles_used > reshuffles:
        _log(game, logs, _RESHUFFLE | BEGINS_EVENT, NOBODY, NO_CARD, 0)
    if has_drawn:
        card = _drawn(game, tops, stock, draws, bought)
        _log_drawn(game, logs, _DRAW | BEGINS_EVENT, drawer, card, card, 1)
    return goes_on


@inlined
def _in_stock(game: State, place: int) -> int:
    return int(game.stock[max(0, place)])


@inlined
def _drawn(game: State, tops: Any, old_stock: int, draws: int, number: int) -> int:
    """One of the cards that a move drew. After a reshuffle, it still lies above the new stock."""
    if number < old_stock:
        return int(tops[number])
    return _in_stock(game, game.stock_size + draws - 1 - number)


@inlined
def _write(
    game: State, logs: Logs, observer: int, kind: int, seat: int, card: int, number: int
) -> None:
    append(logs, observer, row_of(kind, seat, card, number, observer, game.players))


@inlined
def _log(game: State, logs: Logs, kind: int, seat: int, card: int, number: int) -> None:
    for observer in range(len(logs)):
        _write(game, logs, observer, kind, seat, card, number)


@inlined
def _sees_hand(game: State, observer: int, seat: int) -> bool:
    return observer == seat or observer == game.players


@inlined
def _log_drawn(
    game: State, logs: Logs, kind: int, seat: int, lower: int, higher: int, count: int
) -> None:
    for observer in range(len(logs)):
        if not _sees_hand(game, observer, seat):
            _write(game, logs, observer, kind | FACE_DOWN, seat, NO_CARD, count)
            continue
        for number in range(count):
            _write(game, logs, observer, kind | FACE_DOWN, seat, higher if number else lower, 0)


@pasted
def _log_newest_set(game: State, logs: Logs) -> None:
    index, mark = game.set_count - 1, BEGINS_EVENT
    for card in range(CARDS):
        copies = game.set_suits[index] >> card % SUITS & (card // SUITS == game.set_rank[index])
        for place in range(game.set_wild_count[index]):
            copies += game.set_wilds[index, place] == card
        for _ in range(copies):
            _log(game, logs, _MELD | mark, game.turn, card, index)
            mark = 0


@pasted
def _log_scores(game: State, logs: Logs) -> None:
    is_out = game.hand_size[game.turn] == 0
    kind, seat = (_OUT, game.turn) if is_out else (_BLOCKED, NOBODY)
    _log(game, logs, kind | BEGINS_EVENT, seat, NO_CARD, game.round)
    for seat in range(game.players):
        points = game.round_points[game.round - 1, seat]
        _log(game, logs, _SCORE | BEGINS_EVENT, seat, NO_CARD, points)


@compiled
def _log_opening(game: State, logs: Logs) -> None:
    """A position may have any pile, and known cards."""
    for place in range(max(1, game.discards_size)):
        card = game.discards[place] if game.discards_size else NO_CARD
        _log(game, logs, _ROUND | BEGINS_EVENT * (place == 0), game.dealer, card, game.round)
    for seat in range(game.players):
        mark, unknown = BEGINS_EVENT, game.hand_size[seat]
        if not unknown:
            _log(game, logs, _DEAL | mark, seat, NO_CARD, 0)
        for card in range(CARDS):
            for _ in range(game.known[seat, card]):
                _log(game, logs, _DEAL | mark, seat, card, 0)
                mark, unknown = 0, unknown - 1
        for observer in range(len(logs)):
            if _sees_hand(game, observer, seat):
                _write_unknown_cards(game, logs, observer, seat, mark)
            elif unknown:
                _write(game, logs, observer, _DEAL | FACE_DOWN | mark, seat, NO_CARD, unknown)


@pasted
def _write_unknown_cards(game: State, logs: Logs, observer: int, seat: int, mark: int) -> None:
    for card in range(CARDS):
        for _ in range(game.hands[seat, card] - game.known[seat, card]):
            _write(game, logs, observer, _DEAL | FACE_DOWN | mark, seat, card, 0)
            mark = 0
