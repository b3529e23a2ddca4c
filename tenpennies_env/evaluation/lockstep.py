"""Playing many games at once, for agents that choose in batches."""

from collections.abc import Sequence

import numpy as np

from tenpennies_env.agents.faults import AGENT_FAILURES, agent_error, ask, raised
from tenpennies_env.agents.protocol import BuiltInAgent, reset_agent
from tenpennies_env.core.kernels import WAIT
from tenpennies_env.core.options import Options
from tenpennies_env.core.scoring import WIN
from tenpennies_env.core.state import Integers, States, blank_states
from tenpennies_env.core.streams import seed_keys
from tenpennies_env.core.tables import BatchStep, Tables
from tenpennies_env.evaluation.entrants import Entrant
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
                failure = agent_error(entrant.name, raised(error), self._seeds[0], self._games[0])
                raise failure from error

    def _decide(self, entrant: Entrant, step: BatchStep, rows: Integers, actions: Integers) -> None:
        if isinstance(entrant.agent, BuiltInAgent):
            # A network or a search need not think about a forced move.
            masks = step.action_mask[rows]
            actions[rows] = masks.view(np.bool_).argmax(axis=1)
            rows = rows[masks.sum(axis=1, dtype=np.int16) > 1]
        if len(rows):
            actions[rows] = ask(entrant.agent, entrant.name, self._games, step, rows, self._seeds)
