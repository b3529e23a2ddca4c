"""A lean rollout buffer in which each seat has its own trajectory.

Decisions are stored in the order that they were made, and each points to the same seat's next.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.agents.network.choices import UNAVAILABLE, Choices
from tenpennies_env.agents.network.inputs import HIDDEN_FEATURES, Inputs
from tenpennies_env.core.rules.cards import CARDS
from tenpennies_env.core.rules.options import MAX_PLAYERS
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.compiling import kernel

Singles = NDArray[np.float32]

# In place of the index of a seat's next, or latest, decision.
NONE_YET, GAME_OVER = -1, -2
BYTES_BESIDE_INPUTS = HIDDEN_FEATURES + 92


class Experience(NamedTuple):
    """A row for each decision: what was on offer, what was chosen and what a teacher would."""

    choices: Choices
    hidden: Bytes
    picks: Integers
    taught: Integers
    log_chances: Singles
    values: Singles
    players: Bytes
    hands: Bytes


class Played(NamedTuple):
    """A batch of decisions, as they were in the rollout.

    Attributes:
        mask: Which choices were available.
        picks, taught: The one that was played, and the teacher's.
        scales: What the critic's error is multiplied by.
    """

    mask: NDArray[np.bool_]
    picks: Integers
    taught: Integers
    log_chances: Singles
    values: Singles
    advantages: Singles
    returns: Singles
    scales: Singles


class Trajectories:
    def __init__(
        self,
        size: int,
        shape: tuple[int, ...],
        inputs: Inputs,
        keeps_hands: bool = False,
        history: int = 0,
    ) -> None:
        self.size, (tables, seats) = size, shape
        # The step that fills the buffer may bring a decision from every table.
        capacity = size + tables
        shapes = *inputs.shapes, *[(history, 4)] * (history > 0)
        self.inputs = [np.empty((capacity, *shape), np.int8) for shape in shapes]
        self.decisions = Experience(
            choices=np.empty((capacity, inputs.choices), np.int16),
            hidden=np.empty((capacity, HIDDEN_FEATURES), np.int8),
            picks=np.empty(capacity, np.int64),
            taught=np.zeros(capacity, np.int64),
            log_chances=np.empty(capacity, np.float32),
            values=np.empty(capacity, np.float32),
            players=np.empty(capacity, np.int8),
            hands=np.empty((capacity, MAX_PLAYERS * keeps_hands, CARDS), np.int8),
        )
        self.rewards = np.empty(capacity, np.float32)
        self.advantages = np.empty(capacity, np.float32)
        self.value_errors = np.empty(capacity, np.float32)
        self.scales = np.ones(capacity, np.float32)
        self._next = np.empty(capacity, np.int64)
        self._latest = np.empty((tables, seats), np.int64)
        self.reset()

    def reset(self) -> None:
        self.count = 0
        self.rewards.fill(0)
        self._next.fill(NONE_YET)
        self._latest.fill(NONE_YET)

    def add(self, tables: Integers, seats: Integers) -> tuple[list[Bytes], Experience]:
        """Make room for one decision from each of the given tables, for the caller to fill."""
        rows = slice(self.count, self.count + len(tables))
        _link(tables, seats, self.count, self._latest, self._next)
        self.count = rows.stop
        inputs = [part[rows] for part in self.inputs]
        return inputs, Experience._make(column[rows] for column in self.decisions)

    def pay(self, rewards: Floats, done: NDArray[np.bool_]) -> None:
        """Credit each seat's reward to its latest decision, and close finished games."""
        _pay(rewards, done, self._latest, self._next, self.rewards)

    def finish(
        self, gamma: float, gae_lambda: float, value_lambda: float | None = None
    ) -> Integers:
        """Work out advantages and the critic's errors, and return the decisions to learn from.

        A seat's last decision in an unfinished game has no outcome yet. It only lends its value.
        """
        following, values = self._next[: self.count], self.decisions.values
        _estimate(following, self.rewards, values, gamma, gae_lambda, self.advantages)
        value_lambda = gae_lambda if value_lambda is None else value_lambda
        _estimate(following, self.rewards, values, gamma, value_lambda, self.value_errors)
        return np.flatnonzero(following != NONE_YET)

    def balance_sizes(self, rows: Integers) -> None:
        """Scale each table size's advantages to one spread. A win moves least at a large table."""
        players, squares = self.decisions.players[rows], self.advantages[rows] ** 2 + 1e-12
        by_size = np.bincount(players, squares) / np.bincount(players).clip(1)
        self.scales[rows] = np.sqrt(squares.mean() / by_size[players])

    def scaled_advantages(self, rows: Integers, normalized: bool) -> Singles:
        advantages: Singles = self.scales[rows] * self.advantages[rows]
        if normalized:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        return advantages

    def played(self, rows: Integers, advantages: Singles) -> Played:
        kept, values = self.decisions, self.decisions.values[rows]
        return Played(
            mask=kept.choices.take(rows, 0) != UNAVAILABLE,
            picks=kept.picks[rows],
            taught=kept.taught[rows],
            log_chances=kept.log_chances[rows],
            values=values,
            advantages=advantages,
            returns=values + self.value_errors[rows],
            scales=self.scales[rows],
        )

    def largest_advantages(self, rows: Integers, share: float) -> Integers:
        """That share of the rows, by the size of their advantages. The others teach little."""
        if share == 1:
            return rows
        count = max(1, int(len(rows) * share))
        sizes = np.abs(self.advantages[rows] * self.scales[rows])
        return rows[np.argpartition(-sizes, count - 1)[:count]]


@kernel
def _link(
    tables: Integers, seats: Integers, first: int, latest: Integers, following: Integers
) -> None:
    for row in range(len(tables)):
        previous = latest[tables[row], seats[row]]
        if previous != NONE_YET:
            following[previous] = first + row
        latest[tables[row], seats[row]] = first + row


@kernel
def _pay(
    paid: Floats, done: NDArray[np.bool_], latest: Integers, following: Integers, rewards: Singles
) -> None:
    for table in range(latest.shape[0]):
        for seat in range(latest.shape[1]):
            decision = latest[table, seat]
            if decision != NONE_YET:
                rewards[decision] += paid[table, seat]
                if done[table]:
                    following[decision] = GAME_OVER
                    latest[table, seat] = NONE_YET


@kernel
def _estimate(
    following: Integers,
    rewards: Singles,
    values: Singles,
    gamma: float,
    gae_lambda: float,
    advantages: Singles,
) -> None:
    """Generalised advantage estimation along each seat's chain."""
    for decision in range(len(following) - 1, -1, -1):
        after = following[decision]
        if after == NONE_YET:
            advantages[decision] = 0
        elif after == GAME_OVER:
            advantages[decision] = rewards[decision] - values[decision]
        else:
            outlook = gamma * (values[after] + gae_lambda * advantages[after])
            advantages[decision] = rewards[decision] + outlook - values[decision]
