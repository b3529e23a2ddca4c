"""A batch of tables with a learner in some seats and agents, who move in batches, in the rest."""

import copy
import reprlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tenpennies_env.agents.faults import ask
from tenpennies_env.agents.protocol import Agent, act_on_rows, reset_agent
from tenpennies_env.core.kernels import WAIT
from tenpennies_env.core.options import Options
from tenpennies_env.core.state import STATE, Integers, blank_states
from tenpennies_env.core.streams import seed_keys
from tenpennies_env.core.tables import BatchStep, Tables

# In a seating, in place of an agent's index.
LEARNER, EMPTY = -1, -2


class Pool:
    """Who may sit down with the learner: each agent with equal chance."""

    def __init__(self, agents: Sequence[Agent]) -> None:
        self.agents = list(agents)

    def name_of(self, index: int) -> str:
        return type(self.agents[index]).__name__

    def draw(self, random: np.random.Generator, seats: int) -> Integers:
        """For each of the other seats, an index into `agents`, or LEARNER."""
        return random.integers(len(self.agents), size=seats)

    def report(self, seating: Integers, scores: Integers, rounds: int) -> None:
        """Hear how a game of so many rounds ended."""


class Arena:
    """Every step plays one decision at each table, whoever's it is.

    Attributes:
        now: The tables as they stand. Its arrays are overwritten by the next step.
        seating: `[tables, seats]`, who sits where.
    """

    now: BatchStep

    def __init__(self, options: Sequence[Options], reward_kind: int, pool: Pool) -> None:
        """There is a table for each of `options`."""
        tables = len(options)
        blanks = {each: blank_states(1, each)[0] for each in set(options)}
        self.games = np.array([blanks[each] for each in options], STATE)
        self.pool = pool
        self.seating = np.full((tables, self.games["players"].max()), EMPTY)
        self._tables = Tables(self.games, reward_kind, reuse_arrays=True)
        self._all = np.arange(tables)
        self._staggered = np.zeros(tables, np.bool_)
        self._own_copies: dict[tuple[int, int], Agent] = {}

    def reset(self, seed: int | None) -> None:
        """Start each table's first game of a seed, or with no seed its next game."""
        if seed is None and hasattr(self, "now"):
            self.games["game_number"] += 1
        else:
            self.games["seed_key"] = seed_keys(seed, len(self.games))
            self.games["game_number"] = 0
            self._random = np.random.default_rng(seed)
        for agent in self.pool.agents:
            reset_agent(agent, self._new_seed())
        self.now = self._tables.start()
        for table in range(len(self.games)):
            self._take_seats(table)

    def stagger(self, agent: Agent, most_moves: Integers) -> None:
        """Let one agent play each table forward by a random number of moves.

        The pool does not hear of these games, as others than those seated have played part of them.
        """
        self._staggered[:] = True
        moves = self._random.integers(most_moves)
        for move in range(moves.max()):
            actions = act_on_rows(agent, self.now.observation, self.now.action_mask)
            self.now = self._tables.step(np.where(move < moves, actions, WAIT), may_wait=True)

    def to_act(self) -> Integers:
        """Who is to act at each table."""
        return self.seating[self._all, self.now.seat]

    def step(self, learner_actions: ArrayLike | None) -> Integers:
        """Play the agents' moves and the learner's, one for each table that is waiting for it.

        With None, the learner's tables go on waiting. Returns the seating that played the step.
        """
        to_act = self.to_act()
        actions = np.full(len(to_act), WAIT)
        if learner_actions is not None:
            waiting = np.flatnonzero(to_act == LEARNER)
            actions[waiting] = _action_ids(learner_actions, len(waiting))
        for index in np.unique(to_act[to_act != LEARNER]):
            rows = np.flatnonzero(to_act == index)
            actions[rows] = self._ask(index, rows)
        self.now = self._tables.step(actions, may_wait=learner_actions is None)
        seating = self.seating.copy()
        for table in np.flatnonzero(self.now.done).tolist():
            if not self._staggered[table]:
                rounds = int(self.games["plays_round"][table].sum())
                self.pool.report(seating[table], self.now.final_scores[table], rounds)
            self._staggered[table] = False
            self._take_seats(table)
        return seating

    def _ask(self, index: int, rows: Integers) -> Integers:
        agent, name = self.pool.agents[index], self.pool.name_of(index)
        if not _may_remember(agent):
            return ask(agent, name, self.games, self.now, rows)
        copies = (self._own_copies[table, self.now.seat[table]] for table in rows)
        pairs = zip(copies, rows[:, None], strict=True)
        return np.concatenate([ask(own, name, self.games, self.now, row) for own, row in pairs])

    def _take_seats(self, table: int) -> None:
        players = self.games["players"][table]
        seating = self.pool.draw(self._random, players)
        seating[self._random.integers(players)] = LEARNER
        self.seating[table, :players] = seating
        for seat, index in enumerate(seating):
            if index != LEARNER and _may_remember(self.pool.agents[index]):
                self._own_copies[table, seat] = copy.deepcopy(self.pool.agents[index])
                reset_agent(self._own_copies[table, seat], self._new_seed())

    def _new_seed(self) -> int:
        return int(self._random.integers(2**31))


def _action_ids(answers: ArrayLike, count: int) -> Integers:
    actions = np.asarray(answers)
    if actions.shape != (count,) or actions.dtype.kind not in "iu" or (actions < 0).any():
        raise ValueError(f"the learner must give {count} action ids, not {reprlib.repr(answers)}")
    return actions


def _may_remember(agent: Agent) -> bool:
    """Such an agent expects one game at a time, so each seat gets a copy of it."""
    return hasattr(agent, "reset") and not hasattr(agent, "act_batch")
