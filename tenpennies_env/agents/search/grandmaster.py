"""The `grandmaster`: a network that tries its likeliest moves in guessed worlds."""

import math
from typing import Any

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.protocol import abilities_of
from tenpennies_env.agents.scripted.guessed_games import worlds_of
from tenpennies_env.agents.search.lookahead import play_on
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.core.game import Game
from tenpennies_env.core.observation.reading import by_block
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.exceptions import BadValueError

DEFAULT_POSITIONS = 2000
MAX_POSITIONS = 10_000_000
# A policy is far surer than it is right, so even its very unlikely moves are worth a look.
MOST_CANDIDATES, LEAST_CHANCE = 6, 1e-10
# A small budget tries fewer moves, so that each still meets this many worlds.
LEAST_WORLDS = 8
# A larger budget buys both more worlds and longer lines, about this many worlds for each turn.
WORLDS_PER_TURN, MOST_TURNS = 4, 6
# The lead that a move needs, in standard errors, for each unit that its log-probability is behind.
CAUTION = 0.12
# A game that is this near to won or lost is not searched.
DECIDED = 0.01
_WORLDS_AT_ONCE = 256


class Grandmaster(BuiltInAgent):
    """Weighs the policy's chance of each move against the chance of winning that it leads to."""

    gains_from_batches = False

    def __init__(self, seed: int | None, positions: int, entrant: Entrant) -> None:
        super().__init__(seed)
        self._positions = whole_number("positions", positions, 1, MAX_POSITIONS)
        if not hasattr(entrant.agent, "assess"):
            raise BadValueError(
                f"the grandmaster needs a network with assess(observations, masks), and "
                f"{entrant.name!r} has none"
            )
        if entrant.history:
            raise BadValueError(
                f"the grandmaster cannot search with {entrant.name!r}, which reads a history: the "
                "worlds that it guesses have none"
            )
        self._network: Any = entrant.agent
        self._network_version = entrant.version
        self.play_may_change = entrant.play_may_change
        # A network that cannot assess says so now, and not in the middle of a job.
        self._assess(*(part[None] for part in Game(seed=0).observe().values()))

    def _what_decides(self) -> list[Any]:
        return [self._positions, self._network_version]

    def _runs_users_code(self) -> bool:
        return super()._runs_users_code() or abilities_of(self._network).runs_users_code

    def _choose(self, observations: Bytes, masks: Bytes) -> Integers:
        rows = zip(observations, *self._assess(observations, masks), strict=True)
        return np.array([self._best(*row) for row in rows], int)

    def _best(self, observation: Bytes, chances: Floats, win: float) -> int:
        (obs,) = by_block(observation)
        affordable_turns = self._positions // _turn_length(int(obs["players"]))
        most = min(MOST_CANDIDATES, affordable_turns // LEAST_WORLDS)
        moves = (-chances).argsort(kind="stable")[:most]
        moves = moves[chances[moves] >= LEAST_CHANCE]
        if len(moves) < 2 or not DECIDED < win < 1 - DECIDED:
            return int(chances.argmax())
        if obs["actor"] != 0:
            raise BadValueError("the action mask allows a move that its observation does not")
        wins = self._try_moves(observation, moves, affordable_turns // len(moves))
        leads = wins - wins[0]
        standard_error = leads.std(axis=1).max() / math.sqrt(leads.shape[1])
        scores = leads.mean(axis=1) + CAUTION * standard_error * np.log(chances[moves])
        return int(moves[scores.argmax()])

    def _try_moves(self, observation: Bytes, moves: Integers, turns_in_all: int) -> Floats:
        """Spend so many turns on each move, in the same guessed worlds, as `[moves, worlds]`."""
        turns = min(math.isqrt(turns_in_all // WORLDS_PER_TURN), MOST_TURNS)
        worlds, wins = turns_in_all // turns, []
        for done in range(0, worlds, _WORLDS_AT_ONCE):
            count, seed = min(_WORLDS_AT_ONCE, worlds - done), int(self._random.integers(1 << 63))
            guesses = worlds_of(observation, count, seed, likely=True)
            wins.append(play_on(self._assess, guesses, moves, turns))
        return np.hstack(wins)

    def _assess(self, observations: Bytes, masks: Bytes) -> tuple[Floats, Floats]:
        chances, wins = (np.asarray(part) for part in self._network.assess(observations, masks))
        if (chances.shape, wins.shape) != (masks.shape, (len(masks),)):
            raise BadValueError(
                f"assess must give probabilities {masks.shape} and chances of winning "
                f"{(len(masks),)}, not {chances.shape} and {wins.shape}"
            )
        if not ((wins >= 0) & (wins <= 1)).all():
            raise BadValueError("assess must give chances of winning from 0 to 1")
        if not masks[np.arange(len(masks)), chances.argmax(axis=1)].all():
            raise BadValueError("assess gave its highest probability to a move that is not legal")
        return chances, wins


def _turn_length(players: int) -> int:
    """About how many decisions lie between two of one's turns: an offer to each, and a discard."""
    return players * (players + 1)
