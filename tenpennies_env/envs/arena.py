"""A batch of tables with a learner in some seats and agents, who move in batches, in the rest."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from tenpennies_env.agents.protocol import Agent
from tenpennies_env.agents.seats.driver import Driver
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.agents.seats.seat import Decisions, Seat
from tenpennies_env.core.kernels import WAIT
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.state import STATE, Integers, States, blank_states
from tenpennies_env.core.rules.streams import seed_keys
from tenpennies_env.core.tables import BatchStep, Tables
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.older_releases import Upgradable

# In a seating, in place of an entrant's number.
LEARNER, EMPTY = -1, -2


class Pool(Upgradable):
    """Who may sit down with the learner.

    Attributes:
        entrants: By number. Those who have been replaced stay until their last game ends.
    """

    _chances: Sequence[float] | None = None

    def __init__(self, entrants: Sequence[Entrant], chances: Sequence[float] | None = None) -> None:
        """Without `chances`, each is as likely as any other."""
        self.entrants = dict(enumerate(entrants))
        self._drawn, self._chances = range(len(entrants)), chances

    def draw(self, random: np.random.Generator, seats: int) -> Integers:
        """For each of the other seats, an entrant's number, or LEARNER."""
        return self._drawn.start + random.choice(len(self._drawn), seats, p=self._chances)

    def report(self, seating: Integers, scores: Integers, rounds: int) -> None:
        """Hear how a game of so many rounds ended."""

    def replace(
        self, entrants: Sequence[Entrant], seating: Integers, chances: Sequence[float] | None = None
    ) -> range:
        """Draw from these from now on, and return their numbers."""
        for number in self.entrants.keys() - set(np.unique(seating).tolist()):
            del self.entrants[number]
        self._drawn = range(self._drawn.stop, self._drawn.stop + len(entrants))
        self._chances = chances
        self.entrants.update(zip(self._drawn, entrants, strict=True))
        return self._drawn


class Arena(Upgradable):
    """Every step plays one decision at each table, whoever's it is.

    Attributes:
        now: The tables as they stand. Its arrays are overwritten by the next step.
        played: The action at each table that led there, or WAIT.
        seating: `[tables, seats]`, who sits where.
    """

    now: BatchStep
    played: Integers

    def __init__(self, options: Sequence[Options], reward_kind: int, pool: Pool) -> None:
        """There is a table for each of `options`."""
        count = len(options)
        kinds = {each: number for number, each in enumerate(set(options))}
        blanks = np.array([blank_states(1, each)[0] for each in kinds], STATE)
        self.games = blanks[[kinds[each] for each in options]]
        self.pool = pool
        self._require_seats(pool.entrants.values())
        self.seating = np.full((count, self.games["players"].max()), EMPTY)
        self.tables = Tables(self.games, reward_kind, reuse_arrays=True)
        self._driver = Driver(self.tables, pool.entrants)
        self._all = np.arange(count)
        self._staggered = np.zeros(count, np.bool_)

    def _require_seats(self, entrants: Iterable[Entrant]) -> None:
        for entrant in entrants:
            entrant.require_seats(int((self.games["players"] - 1).sum()))

    def close(self) -> None:
        """Free the agents for other tables. The games cannot go on without a `reset`."""
        self._driver.leave()
        vars(self).pop("now", None)

    @property
    def has_started(self) -> bool:
        return hasattr(self, "now")

    def endings(self) -> States:
        """Each table's last finished game, as it ended. They are kept from the first call on."""
        if not len(self.tables.endings):
            self.tables.keep_endings()
        return self.tables.endings

    def reset(self, seed: int | None, starts: Mapping[int, States] | None = None) -> None:
        """Start each table's first game of a seed, or with no seed its next game.

        `starts` has a game in a loaded position for each table that is not to be dealt.
        """
        if seed is None and self.has_started:
            self.games["game_number"] += 1
        else:
            self.games["seed_key"] = seed_keys(seed, len(self.games))
            self.games["game_number"] = 0
            self._random = np.random.default_rng(seed)
        self.now = self.tables.start()
        for table, start in (starts or {}).items():
            for field in ("seed_key", "game_number"):
                start[field] = self.games[field][table]
            self.games[table] = start[0]
        if starts:
            self.now = self.tables.take_up()
        self._driver.reset_entrants({number: self._new_seed() for number in self.pool.entrants})
        for table in range(len(self.games)):
            self._take_seats(table)

    def replace_opponents(
        self, entrants: Sequence[Entrant], chances: Sequence[float] | None = None
    ) -> None:
        """Each table draws from these for its next game."""
        self._require_seats(entrants)
        numbers = self.pool.replace(entrants, self.seating, chances)
        if self.has_started:
            self._driver.reset_entrants({number: self._new_seed() for number in numbers})

    def stagger(self, agent: Agent, most_moves: Integers) -> None:
        """Let one agent play each table forward by a random number of moves.

        The pool does not hear of these games, as others than those seated have played part of them.
        """
        self._staggered[:] = True
        player, moves = Seat("", agent), self._random.integers(most_moves)
        for move in range(moves.max()):
            actions = player.answers(Decisions(self.now.observation, self.now.action_mask))
            self._advance(np.where(move < moves, actions, WAIT), may_wait=True)
            for table in self.now.done.nonzero()[0].tolist():
                self._driver.begin_history(table)

    def _advance(self, actions: Integers, may_wait: bool) -> None:
        self.now, self.played = self.tables.step(actions, may_wait=may_wait), actions
        self._driver.note(actions)

    def to_act(self) -> Integers:
        """Who is to act at each table."""
        return self.seating[self._all, self.now.seat]

    def step(self, learner_actions: ArrayLike | None) -> Integers:
        """Play the agents' moves and the learner's, one for each table that is waiting for it.

        With None, the learner's tables go on waiting. Returns the seating that played the step.
        """
        waiting = (self.to_act() == LEARNER).nonzero()[0]
        own = WAIT if learner_actions is None else _action_ids(learner_actions, len(waiting))
        actions = self.agents_actions()
        actions[waiting] = own
        return self.play(actions, may_wait=learner_actions is None)

    def agents_actions(self) -> Integers:
        """The agents' move at each table, and WAIT where the learner is to act."""
        return self._driver.choose(self.now, self.to_act())

    def play(self, actions: Integers, may_wait: bool = False) -> Integers:
        """Play an action at each table. Returns the seating that played the step."""
        self._advance(actions, may_wait)
        seating = self.seating.copy()
        for table in self.now.done.nonzero()[0].tolist():
            if not self._staggered[table]:
                rounds = int(self.games["plays_round"][table].sum())
                self.pool.report(seating[table], self.now.final_scores[table], rounds)
            self._staggered[table] = False
            self._take_seats(table)
        return seating

    def _take_seats(self, table: int) -> None:
        players = self.games["players"][table]
        seating = self.pool.draw(self._random, players)
        seating[self._random.integers(players)] = LEARNER
        self.seating[table, :players] = seating
        self._driver.seat_entrants(table, seating.tolist(), self._new_seed)

    def _new_seed(self) -> int:
        return int(self._random.integers(2**31))


def _action_ids(answers: ArrayLike, count: int) -> Integers:
    actions = np.asarray(answers)
    if actions.shape != (count,) or actions.dtype.kind not in "iu" or (actions < 0).any():
        raise BadValueError(
            f"the learner must give {count} action ids, not {reprlib.repr(answers)}"
        )
    return actions
