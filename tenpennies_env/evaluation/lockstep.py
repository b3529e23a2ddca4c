"""Playing many games at once, for agents that choose in batches."""

import reprlib
from collections.abc import Sequence

import numpy as np

from tenpennies_env.agents.protocol import BuiltInAgent, act_on_rows, reset_agent
from tenpennies_env.core.actions import ACTIONS
from tenpennies_env.core.kernels import WAIT
from tenpennies_env.core.options import Options
from tenpennies_env.core.refusals import illegal_action
from tenpennies_env.core.scoring import WIN
from tenpennies_env.core.state import Integers, States, blank_states
from tenpennies_env.core.streams import seed_keys
from tenpennies_env.core.tables import BatchStep, Tables
from tenpennies_env.evaluation.entrants import Entrant
from tenpennies_env.evaluation.faults import AGENT_FAILURES, AgentError, agent_error, raised
from tenpennies_env.evaluation.seeding import agent_seed


class LockStep:
    """Each deal at one table for each seat that the agent can take."""

    def __init__(self, seated: Sequence[Entrant], options: Options, seeds: Sequence[int]) -> None:
        players = options.players
        self._sides = seated[:2]
        self._seeds = [seed for seed in seeds for _ in range(players)]
        self._agent_seats = np.tile(np.arange(players), len(seeds))
        self._games = blank_states(len(self._seeds), options)
        self._games["seed_key"] = np.repeat([seed_keys(seed, 1)[0] for seed in seeds], players)

    def play(self, keep_moves: bool) -> tuple[States, list[list[int]]]:
        """The finished games, and each one's moves if they are wanted."""
        tables = Tables(self._games, WIN, restart=False, reuse_arrays=True)
        step = tables.start()
        self._reset_agents()
        playing = np.ones(len(self._games), np.bool_)
        history = []
        while playing.any():
            actions = np.full(len(playing), WAIT)
            agent_acts = step.seat == self._agent_seats
            for entrant, acts in zip(self._sides, (agent_acts, ~agent_acts), strict=True):
                self._decide(entrant, step, (playing & acts).nonzero()[0], actions)
            step = tables.step(actions, may_wait=True)
            playing &= ~step.done
            if keep_moves:
                history.append(actions.astype(np.int16))
        return self._games, [moves[moves != WAIT].tolist() for moves in np.transpose(history)]

    def _reset_agents(self) -> None:
        for side, entrant in enumerate(self._sides):
            try:
                reset_agent(entrant.agent, agent_seed(self._seeds[0], side))
            except AGENT_FAILURES as error:
                raise self._error(entrant, raised(error), 0) from error

    def _decide(self, entrant: Entrant, step: BatchStep, rows: Integers, actions: Integers) -> None:
        masks = step.action_mask[rows]
        if isinstance(entrant.agent, BuiltInAgent):
            # A network or a search need not think about a forced move.
            actions[rows] = masks.view(np.bool_).argmax(axis=1)
            has_choice = masks.sum(axis=1, dtype=np.int16) > 1
            rows, masks = rows[has_choice], masks[has_choice]
        if not len(rows):
            return
        try:
            chosen = np.asarray(act_on_rows(entrant.agent, step.observation[rows], masks))
        except AGENT_FAILURES as error:
            row = self._row_that_raises(entrant, step, rows)
            raise self._error(entrant, raised(error), row) from error
        if chosen.shape != rows.shape or chosen.dtype.kind not in "iu":
            problem = (
                f"must return {len(rows)} whole numbers from act_batch, one for each row, but "
                f"returned {chosen.dtype} of shape {chosen.shape}: {reprlib.repr(chosen.tolist())}"
            )
            raise self._error(entrant, problem, rows[0])
        in_range = (chosen >= 0) & (chosen < ACTIONS)
        legal = in_range & (step.action_mask[rows, chosen * in_range] != 0)
        if not legal.all():
            first = legal.argmin()
            row, action = rows[first], int(chosen[first])
            reason = (
                illegal_action(self._games[row], action)
                if in_range[first]
                else f"an action must be from 0 to {ACTIONS - 1}, not {action}"
            )
            raise self._error(entrant, f"played an illegal move: {reason}", row)
        actions[rows] = chosen

    def _row_that_raises(self, entrant: Entrant, step: BatchStep, rows: Integers) -> int:
        """The first row that fails when it is asked alone, or else the batch's first."""
        for row in rows.tolist():
            try:
                act_on_rows(entrant.agent, step.observation[[row]], step.action_mask[[row]])
            except AGENT_FAILURES:
                return int(row)
        return int(rows[0])

    def _error(self, entrant: Entrant, problem: str, row: int) -> AgentError:
        return agent_error(entrant.name, problem, self._seeds[row], self._games[row])
