"""The error for an agent that fails, with all that it takes to see the failure again."""

import json
import reprlib
import traceback
from collections.abc import Sequence

import numpy as np

from tenpennies_env.agents.protocol import Agent, act_on_rows
from tenpennies_env.core.actions import ACTIONS
from tenpennies_env.core.position import Position, write_position
from tenpennies_env.core.refusals import illegal_action
from tenpennies_env.core.state import Integers, State, States
from tenpennies_env.core.tables import BatchStep

# An agent that calls `sys.exit` has failed too; it must not end the program silently.
AGENT_FAILURES = (Exception, SystemExit)


class AgentError(ValueError):
    """An agent raised, or chose a move that is not legal.

    `env.reset(seed=error.seed, options={"position": error.position})` shows it the same decision.

    Attributes:
        agent: Its name.
        problem: What it did.
        seed: The deal's seed for `env.reset`. None in training, whose deals have no such seed.
        position: The game at that decision.
    """

    def __init__(self, agent: str, problem: str, seed: int | None, position: Position) -> None:
        super().__init__(agent, problem, seed, position)
        self.agent, self.problem, self.seed, self.position = agent, problem, seed, position

    def __str__(self) -> str:
        deal = "" if self.seed is None else f" of the deal with seed {self.seed}"
        return (
            f"agent {self.agent!r} {self.problem}\n"
            f"It was player_{self.position['actor']} in round {self.position['round']}"
            f"{deal}, at this position:\n"
            f"{json.dumps(self.position, separators=(',', ':'))}"
        )


def agent_error(name: str, problem: str, seed: int | None, game: State) -> AgentError:
    return AgentError(name, problem, seed, write_position(game))


def raised(error: BaseException) -> str:
    """What was raised and where, in one line: the command line shows no traceback."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"raised {type(error).__name__}: {error}{place}"


def ask(
    agent: Agent,
    name: str,
    games: States,
    step: BatchStep,
    rows: Integers,
    seeds: Sequence[int] | None = None,
) -> Integers:
    """An agent's legal actions at some of a batch's tables, or an AgentError."""

    def failure(problem: str, row: int) -> AgentError:
        return agent_error(name, problem, seeds[row] if seeds else None, games[row])

    try:
        chosen = np.asarray(act_on_rows(agent, step.observation[rows], step.action_mask[rows]))
    except AGENT_FAILURES as error:
        raise failure(raised(error), _row_that_raises(agent, step, rows)) from error
    if chosen.shape != rows.shape or chosen.dtype.kind not in "iu":
        problem = (
            f"must return {len(rows)} whole numbers, one for each row, but returned "
            f"{chosen.dtype} of shape {chosen.shape}: {reprlib.repr(chosen.tolist())}"
        )
        raise failure(problem, rows[0])
    in_range = (chosen >= 0) & (chosen < ACTIONS)
    legal = in_range & (step.action_mask[rows, chosen * in_range] != 0)
    if not legal.all():
        first = legal.argmin()
        row, action = rows[first], int(chosen[first])
        reason = (
            illegal_action(games[row], action)
            if in_range[first]
            else f"an action must be from 0 to {ACTIONS - 1}, not {action}"
        )
        raise failure(f"played an illegal move: {reason}", row)
    return chosen.astype(np.int64)


def _row_that_raises(agent: Agent, step: BatchStep, rows: Integers) -> int:
    """The first row that fails when it is asked alone, or else the batch's first."""
    for row in rows.tolist():
        try:
            act_on_rows(agent, step.observation[[row]], step.action_mask[[row]])
        except AGENT_FAILURES:
            return int(row)
    return int(rows[0])
