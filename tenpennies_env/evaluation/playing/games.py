"""Playing out duplicate deals: one game at a time, or many in lock step."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import NamedTuple, TypeAlias

import numpy as np

from tenpennies_env.agents.seats.driver import Driver, StandIn
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.core.game import Game
from tenpennies_env.core.kernels import WAIT
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.scoring import WIN
from tenpennies_env.core.rules.state import Integers, blank_states
from tenpennies_env.core.rules.streams import seed_keys
from tenpennies_env.core.tables import Tables
from tenpennies_env.evaluation.playing.deals import STAND_IN, agent_seed
from tenpennies_env.evaluation.playing.score_sheets import Finished
from tenpennies_env.records.move_log import MoveLog

# The agent, and then an opponent for each other seat.
Lineup: TypeAlias = Sequence[Entrant]


class Conditions(NamedTuple):
    options: Options
    keep_moves: bool = False
    replace_illegal: bool = False


def play_game(
    seats: Sequence[Entrant], seed: int, conditions: Conditions, stop: threading.Event | None = None
) -> Finished:
    game, players = Game(conditions.options, seed), len(seats)
    move_log, decisions = MoveLog(game), np.zeros((1, players), np.int32)
    stand_in = StandIn(agent_seed(seed, STAND_IN), 1, players)

    def step(action: int) -> None:
        if stop and stop.is_set():
            raise CancelledError
        decisions[0, game.actor] += 1
        game.step(action)
        move_log.moves.append(action)

    driver = Driver(game, deal_seeds=[seed], skip_forced=True, move_logs={0: move_log})
    driver.stand_in = stand_in if conditions.replace_illegal else None
    driver.seat(dict(enumerate(seats)), {seat: agent_seed(seed, seat) for seat in range(players)})
    driver.play(game, step)
    moves = [move_log.moves] if conditions.keep_moves else []
    return Finished(game.states, decisions, stand_in.needed, moves, stand_in.first_reason)


def play_in_lock_step(
    lineup: Lineup, seeds: Sequence[int], seatings: Integers, conditions: Conditions
) -> Finished:
    """`seatings` is `[deal, game of that deal, seat]`, and holds places in the lineup."""
    players = len(lineup)
    games = blank_states(len(seeds) * players, conditions.options)
    games["seed_key"] = np.repeat([seed_keys(seed, 1)[0] for seed in seeds], players)
    tables = Tables(games, WIN, restart=False, reuse_arrays=True)
    step = tables.start()

    # An opponent that has several places plays them all under the number of the first.
    opponents = [id(entrant.agent) for entrant in lineup[1:]]
    numbers = [0, *(1 + opponents.index(opponent) for opponent in opponents)]
    seating = np.array(numbers)[seatings.reshape(-1, players)]
    entrants = {number: lineup[number] for number in numbers}
    driver = Driver(tables, entrants, np.repeat(seeds, players).tolist(), skip_forced=True)
    stand_in = StandIn(agent_seed(seeds[0], STAND_IN), len(games), players)
    driver.stand_in = stand_in if conditions.replace_illegal else None
    driver.reset_entrants({number: agent_seed(seeds[0], number) for number in entrants})

    history, rows, playing = [], np.arange(len(games)), len(games)
    decisions = np.zeros((len(games), players), np.int32)
    while playing:
        actions = driver.choose(step, seating[rows, step.seat])
        decisions[rows, step.seat] += actions != WAIT
        step = tables.step(actions, may_wait=True)
        seating[step.done] = WAIT
        playing -= int(step.done.sum())
        if conditions.keep_moves:
            history.append(actions.astype(np.int16))
    moves = [moves[moves != WAIT].tolist() for moves in np.transpose(history)]
    return Finished(games, decisions, stand_in.needed, moves, stand_in.first_reason)
