"""What agents would have done at each move of a recorded game."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tenpennies_env.agents.errors import AGENT_FAILURES, exception_error
from tenpennies_env.agents.network.choices import choices_of_actions
from tenpennies_env.agents.search.advice import adviser
from tenpennies_env.agents.seats.driver import Driver
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.records.game_record import GameRecord
from tenpennies_env.records.move_log import MoveLog

_MOST_ROWS, _LEAST_CHANCE = 6, 0.01


class Opinion(NamedTuple):
    """Of one decision. Moves that differ only in suit count as one.

    Attributes:
        rows: The move that was played and the likeliest others, each with every agent's chance.
        win_chance: The mover's, as the legend sees it from that seat.
    """

    rows: list[tuple[int, list[float]]]
    win_chance: float


def opinions(
    record: GameRecord, entrants: Sequence[Entrant], numbers: Sequence[int]
) -> dict[int, Opinion]:
    """For the moves with these numbers, counted from 0."""
    if not numbers:
        return {}
    arrays = record.arrays()
    observations, masks, seats = (
        arrays[key][numbers] for key in ("observations", "masks", "seats")
    )
    advised, win_chances = adviser().assess(observations, masks)
    chances = [
        _probabilities(entrant, record, numbers, observations, masks, seats)
        if hasattr(entrant.agent, "probabilities")
        else np.eye(ACTIONS)[_picks(entrant, record, seats, numbers[-1] + 1)[numbers]]
        for entrant in entrants
    ]
    kinds = choices_of_actions(observations, masks)
    return {
        number: _opinion(
            record.moves[number],
            kinds[row],
            np.array([each[row] for each in (*chances, advised)]),
            float(win_chances[row]),
        )
        for row, number in enumerate(numbers)
    }


def _opinion(played: int, kinds: Integers, chances: Floats, win_chance: float) -> Opinion:
    """`chances` has a row for each agent, and the legend's last."""
    legal = np.flatnonzero(kinds >= 0)
    favourites = legal[(-chances[:, legal].max(axis=0)).argsort(kind="stable")].tolist()
    action_of_kind = {kinds[action]: action for action in reversed([played, *favourites])}
    shares = {
        action: chances[:, kinds == kind].sum(axis=1) for kind, action in action_of_kind.items()
    }
    others = [a for a in shares if a != played and shares[a][:-1].max(initial=0) >= _LEAST_CHANCE]
    others = sorted(others, key=lambda action: -shares[action][:-1].max())[: _MOST_ROWS - 1]
    rows = [(action, shares[action][:-1].round(3).tolist()) for action in (played, *others)]
    return Opinion(sorted(rows, key=lambda row: row[1], reverse=True), win_chance)


def _probabilities(
    entrant: Entrant,
    record: GameRecord,
    numbers: Sequence[int],
    observations: Bytes,
    masks: Bytes,
    seats: Integers,
) -> Floats:
    agent: Any = entrant.agent
    chances, move_log = np.empty(masks.shape), MoveLog(record.game(0))
    for row, number in enumerate(numbers):
        obs = {"observation": observations[row].copy(), "action_mask": masks[row].copy()}
        if entrant.history:
            move_log.moves += record.moves[len(move_log.moves) : number]
            obs["history"] = move_log.history(int(seats[row]), entrant.history)
        try:
            given = np.asarray(agent.probabilities(obs), np.float64)
        except AGENT_FAILURES as error:
            raise exception_error(
                entrant.name, error, None, record.game(number).states[0]
            ) from error
        if given.shape != (ACTIONS,) or not (
            given.min() >= 0 and abs(given @ masks[row] - 1) < 0.01
        ):
            raise BadValueError(
                f"agent {entrant.name!r}: probabilities(obs) must give {ACTIONS} numbers, and "
                f"those of the legal actions must add up to 1. At move {number + 1} it does not."
            )
        chances[row] = given
    return chances


def _picks(entrant: Entrant, record: GameRecord, seats: Integers, end: int) -> Integers:
    """Seat the agent, and ask it at each of its moves. The game goes on as it was recorded."""
    game, picks = record.game(0), np.zeros(end, np.int64)
    move_log = MoveLog(game)
    driver = Driver(game, move_logs={0: move_log})
    driver.seat(dict.fromkeys(seats.tolist(), entrant), {seat: seat for seat in seats.tolist()})

    def go_on(pick: int) -> None:
        number = len(move_log.moves)
        picks[number] = pick
        game.step(record.moves[number])
        move_log.moves.append(record.moves[number])
        if number + 1 == end:
            driver.seats = {}

    while len(move_log.moves) < end:
        if game.actor in seats:
            driver.play(game, go_on)
        else:
            go_on(0)
    return picks
