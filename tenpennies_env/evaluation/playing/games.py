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
from tenpennies_env.core.rules.state import Integers, States, blank_states
from tenpennies_env.core.rules.streams import seed_keys
from tenpennies_env.core.tables import Tables
from tenpennies_env.evaluation.playing.deals import STAND_IN, DealtGame, agent_seed
from tenpennies_env.evaluation.playing.score_sheets import Finished
from tenpennies_env.records.move_log import MoveLog

# The agent, and then an opponent for each other seat.
Lineup: TypeAlias = Sequence[Entrant]


class Conditions(NamedTuple):
    options: Options
    keep_moves: bool = False
    replace_illegal: bool = False


def play_game(
    lineup: Lineup, dealt: DealtGame, conditions: Conditions, stop: threading.Event | None = None
) -> Finished:
    game, seed = Game(conditions.options, dealt.seed), dealt.seed
    move_log, stand_in = MoveLog(game), StandIn(agent_seed(seed, STAND_IN), 1, len(lineup))

    def step(action: int) -> None:
        if stop and stop.is_set():
            raise CancelledError
        stand_in.decisions[0, game.actor] += 1
        game.step(action)
        move_log.moves.append(action)

    driver = Driver(game, deal_seeds=[seed], move_logs={0: move_log})
    driver.stand_in = stand_in if conditions.replace_illegal else None
    seated = {seat: lineup[place] for seat, place in enumerate(dealt.seating)}
    driver.seat(seated, {seat: agent_seed(seed, seat) for seat in seated})
    try:
        driver.play(game, step)
    finally:
        driver.leave()
    return _finished(game.states, stand_in, [move_log.moves] if conditions.keep_moves else [])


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
    driver = Driver(tables, entrants, np.repeat(seeds, players).tolist())
    stand_in = StandIn(agent_seed(seeds[0], STAND_IN), len(games), players)
    driver.stand_in = stand_in if conditions.replace_illegal else None
    driver.reset_entrants({number: agent_seed(seeds[0], number) for number in entrants})

    history, rows, playing = [], np.arange(len(games)), len(games)
    while playing:
        actions = driver.choose(step, seating[rows, step.seat])
        stand_in.decisions[rows, step.seat] += actions != WAIT
        step = tables.step(actions, may_wait=True)
        seating[step.done] = WAIT
        playing -= int(step.done.sum())
        if conditions.keep_moves:
            history.append(actions.astype(np.int16))
    moves = [moves[moves != WAIT].tolist() for moves in np.transpose(history)]
    return _finished(games, stand_in, moves)


def _finished(games: States, stand_in: StandIn, moves: list[list[int]]) -> Finished:
    counts = stand_in.decisions, stand_in.needed
    return Finished(games, *counts, moves, stand_in.replaced, stand_in.first_reason)
