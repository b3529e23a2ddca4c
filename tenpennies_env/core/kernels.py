"""The compiled entry points that `Game` and `Tables` call."""

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.observation.events import (
    MOST_ROWS_AT_ONCE,
    apply_and_log,
    begin_logs,
    forfeit_and_log,
)
from tenpennies_env.core.observation.layout import ObsRows
from tenpennies_env.core.observation.logs import Logs
from tenpennies_env.core.observation.writing import observe, reveal
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.cards import CARDS
from tenpennies_env.core.rules.moves import apply, start_game
from tenpennies_env.core.rules.scoring import pay_rewards
from tenpennies_env.core.rules.state import OVER, STATE, Bytes, Floats, Integers, State, States
from tenpennies_env.core.runtime.compiling import exclusive_kernel, kernel, pasted
from tenpennies_env.core.runtime.intrinsics import copy_to, prefetch

ILLEGAL = -1
# In place of an action: leave this table as it is.
WAIT = -1
# In place of a game's last move.
FORFEIT = -1
# `step_one` returns the next actor, plus this if a round ended.
ROUND_ENDED = 16

_LOOKAHEAD = 8
_TWO_HANDS = 2 * CARDS
_TURN_BYTES = STATE.fields["paid"][1]  # type: ignore[index]
_COUNTS_BYTES = STATE.fields["discarded"][1] - _TURN_BYTES  # type: ignore[index]


@kernel
def start_games(games: States) -> None:
    for table in range(len(games)):
        start_game(games[table])


@exclusive_kernel
def observe_one(games: States, seat: int, observed: ObsRows) -> None:
    observe(games[0], seat, observed[0])


@exclusive_kernel
def step_one(
    games: States, action: int, observed: ObsRows, reward_kind: int, rewards: Floats
) -> int:
    """Play an action if it is legal, and write the next actor's observation."""
    game = games[0]
    if not (0 <= action < ACTIONS and game.legal[action]):
        return ILLEGAL
    ended_round = apply(game, action)
    observe(game, game.actor, observed[0])
    if ended_round:
        pay_rewards(game, ended_round, reward_kind, rewards)
        return int(game.actor + ROUND_ENDED)
    return int(game.actor)


@exclusive_kernel
def retell(games: States, moves: Integers, logs: Logs, observed: ObsRows) -> int:
    """Play moves while the logs have room. Returns how many, or ILLEGAL. Empty logs are begun."""
    game, played = games[0], 0
    if logs[-1, -1] == 0:
        begin_logs(game, logs)
    while played < len(moves) and logs[-1, -1] + MOST_ROWS_AT_ONCE < logs.shape[1]:
        action = moves[played]
        if action == FORFEIT:
            forfeit_and_log(game, logs)
        elif 0 <= action < ACTIONS and game.legal[action]:
            apply_and_log(game, action, logs)
        else:
            return ILLEGAL
        played += 1
    observe(game, game.actor, observed[0])
    return played


@kernel
def begin_all_logs(games: States, logs: Logs) -> None:
    for table in range(len(games)):
        begin_logs(games[table], logs[table, : games[table].players])


@kernel
def first_illegal(games: States, actions: Integers, may_wait: bool) -> int:
    """The first table whose action is illegal, or -1."""
    for table in range(len(games)):
        action = actions[table]
        is_legal = 0 <= action < ACTIONS and games[table].legal[action]
        if not (is_legal or (may_wait and action == WAIT)):
            return table
    return -1


@kernel
def step_many(
    games: States,
    actions: Integers,
    reward_kind: int,
    restart: bool,
    endings: States,
    logs: Logs | None,
    ended_logs: Logs | None,
    observed: ObsRows,
    masks: Bytes,
    seats: Integers,
    rewards: Floats,
    done: NDArray[np.bool_],
    final_scores: Integers,
    start: int,
    stop: int,
) -> None:
    """Play checked actions at one thread's tables.

    Unless `endings` is empty, it gets each game that ends, as it ended, and so does `ended_logs`.
    Without logs, numba compiles a version that has none of the lines for them.
    """
    for table in range(start, stop):
        # A large batch does not fit in the cache. A later game is fetched in three parts, because
        # the processor stalls if it is asked for all at once.
        later = games[min(table + _LOOKAHEAD, stop - 1)]
        prefetch(later, _TURN_BYTES)
        _fetch_pile_tops(games[min(table + _LOOKAHEAD // 2, stop - 1)])
        game = games[table]
        done[table] = False
        for seat in range(rewards.shape[1]):
            rewards[table, seat] = final_scores[table, seat] = 0
        if actions[table] == WAIT:
            ended_round = 0
        elif logs is None:
            ended_round = apply(game, actions[table])
        else:
            ended_round = apply_and_log(game, actions[table], logs[table, : game.players])
        if ended_round:
            pay_rewards(game, ended_round, reward_kind, rewards[table])
            if game.phase == OVER:
                done[table] = True
                for seat in range(game.players):
                    final_scores[table, seat] = game.scores[seat]
                if len(endings):
                    copy_to(endings[table], game)
                    if logs is not None and ended_logs is not None:
                        copy_to(ended_logs[table], logs[table])
                if restart:
                    game.game_number += 1
                    start_game(game)
                    if logs is not None:
                        begin_logs(game, logs[table, : game.players])
        prefetch(later.paid, _COUNTS_BYTES)
        observe(game, game.actor, observed[table])
        _fetch_two_hands(later)
        copy_to(masks[table], game.legal)
        seats[table] = game.actor


@pasted
def _fetch_pile_tops(game: State) -> None:
    prefetch(game.stock[max(0, game.stock_size - 1) :], 1)
    prefetch(game.discards[max(0, game.discards_size - 1) :], 1)


@pasted
def _fetch_two_hands(game: State) -> None:
    prefetch(game.discarded, _TWO_HANDS)
    prefetch(game.hands, _TWO_HANDS)
    prefetch(game.known, _TWO_HANDS)
    prefetch(game.recycled, _TWO_HANDS)


@kernel
def write_states(games: States, observed: ObsRows, hidden: ObsRows) -> None:
    for table in range(len(games)):
        observe(games[table], 0, observed[table])
        reveal(games[table], hidden[table])
