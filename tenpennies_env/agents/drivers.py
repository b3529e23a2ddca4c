"""Resetting seated agents, asking for their moves and blaming their faults, in a game or batch."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tenpennies_env.agents.errors import AGENT_FAILURES, AgentError, illegal_move, raising
from tenpennies_env.agents.protocol import (
    Agent,
    BuiltInAgent,
    act_on_rows,
    answer_of,
    reset_agent,
    takes_views,
)
from tenpennies_env.agents.seating import Entrant, Seat, sit_down
from tenpennies_env.agents.stand_in import StandIn
from tenpennies_env.core.game import Game
from tenpennies_env.core.kernels import WAIT
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.refusals import IllegalActionError, illegal_action
from tenpennies_env.core.rules.state import Integers, States
from tenpennies_env.core.tables import BatchStep
from tenpennies_env.records.chronicle import Chronicle


@dataclass
class GameDriver:
    """Plays some or all of one game's seats.

    Attributes:
        chronicle: Of the game. Its owner keeps it up, for agents that take views.
        seats: By number.
        deal_seed: For errors to name, if `env.reset` would give this deal for it.
        skip_forced: Built-in agents are not asked about a forced move. That saves a search its
            time, but shifts the agents' random numbers, so it is part of what a seed means.
        stand_in: If there is one, an illegal move is no error.
    """

    game: Game
    chronicle: Chronicle
    seats: dict[int, Seat] = field(default_factory=dict)
    deal_seed: int | None = None
    skip_forced: bool = False
    stand_in: StandIn | None = None

    def seat(self, entrants: Mapping[int, Entrant], seeds: Mapping[int, int]) -> None:
        """Seat the agents and reset each object once, with the last seed that is given for it."""
        self.seats = {}
        self.seats = dict(zip(entrants, sit_down(list(entrants.values())), strict=True))
        resets = {id(self.seats[number].agent): number for number in seeds}
        for number in resets.values():
            seat = self.seats[number]
            try:
                reset_agent(seat.agent, seeds[number])
            except AGENT_FAILURES as error:
                raise raising(seat.name, error, self.deal_seed, self.game.states[0]) from error

    def play(self, step: Callable[[int], object]) -> None:
        """Give `step` each agent's legal move, until the game ends or another seat is to act."""
        game = self.game
        while not game.over and (seat := self.seats.get(game.actor)):
            try:
                answer = self._ask(seat.agent)
            except AGENT_FAILURES as error:
                if not _is_refused_text(seat.agent, error):
                    raise raising(seat.name, error, self.deal_seed, game.states[0]) from error
                action = self._replace(seat, error)
            else:
                try:
                    action = game.checked(answer)
                except (TypeError, ValueError) as error:
                    action = self._replace(seat, error)
            step(action)

    def _ask(self, agent: Agent) -> Any:
        obs = self.game.observe()
        mask = obs["action_mask"]
        if self.skip_forced and isinstance(agent, BuiltInAgent) and np.count_nonzero(mask) == 1:
            return int(mask.argmax())
        view = self.chronicle.view(self.game.actor) if takes_views(agent) else None
        return answer_of(agent, obs, view)

    def _replace(self, seat: Seat, fault: BaseException) -> int:
        game = self.game
        if self.stand_in is None:
            raise illegal_move(seat.name, fault, self.deal_seed, game.states[0]) from None
        return self.stand_in.move(0, game.actor, game.observe()["action_mask"])


def _is_refused_text(agent: Agent, error: BaseException) -> bool:
    """It is the same whether the driver parses an answer, or the agent does so itself."""
    return isinstance(error, IllegalActionError) and takes_views(agent)


@dataclass
class BatchDriver:
    """Plays the agents' seats at many tables. A *seating* gives each seat an entrant's number.

    A negative number is a seat that someone else plays.

    Attributes:
        entrants: By number. Its owner may add to it, and drop those who sit nowhere.
        deal_seeds: One for each table, if errors can name them.
        skip_forced, stand_in: As for `GameDriver`.
        own_seats: By table and seat, for the agents that remember.
        chronicles: By table, where an agent takes views. Its owner tells `note` of every step.
    """

    games: States
    entrants: Mapping[int, Entrant]
    deal_seeds: Sequence[int] | None = None
    skip_forced: bool = False
    stand_in: StandIn | None = None
    own_seats: dict[int, dict[int, Seat]] = field(default_factory=dict)
    chronicles: dict[int, Chronicle] = field(default_factory=dict)

    def reset(self, seeds: Mapping[int, int]) -> None:
        """Reset the entrants of these numbers that play in batches. The others are as they sit."""
        for number, seed in seeds.items():
            if not self.entrants[number].remembers:
                self._reset(self.entrants[number], seed, 0)

    def seat(self, table: int, seating: Sequence[int], new_seed: Callable[[], int]) -> None:
        """Start a table's game for the agents that remember."""
        self.own_seats.pop(table, None)
        own = {
            seat: self.entrants[number]
            for seat, number in enumerate(seating)
            if number >= 0 and self.entrants[number].remembers
        }
        if own:
            self.own_seats[table] = dict(zip(own, sit_down(list(own.values())), strict=True))
            for seat in self.own_seats[table].values():
                if hasattr(seat.agent, "reset"):
                    self._reset(seat, new_seed(), table)
        self.begin_history(table)

    def begin_history(self, table: int) -> None:
        self.chronicles.pop(table, None)
        if any(takes_views(seat.agent) for seat in self.own_seats.get(table, {}).values()):
            self.chronicles[table] = Chronicle(Game.at_table(self.games[table]))

    def note(self, actions: Integers) -> None:
        """Hear what was played at each table, by anyone."""
        for table, chronicle in self.chronicles.items():
            if actions[table] != WAIT:
                chronicle.moves.append(int(actions[table]))

    def choose(self, step: BatchStep, to_act: Integers) -> Integers:
        """A legal action for each table, where `to_act` has an entrant's number, or else WAIT."""
        actions = np.full(len(to_act), WAIT)
        for number, entrant in self.entrants.items():
            rows = (to_act == number).nonzero()[0]
            if entrant.remembers:
                for table in rows.tolist():
                    seat = self.own_seats[table][int(step.seat[table])]
                    actions[table] = self._ask_seat(seat, step, table)
                continue
            if self.skip_forced and isinstance(entrant.agent, BuiltInAgent):
                masks = step.action_mask[rows]
                actions[rows] = masks.view(np.bool_).argmax(axis=1)
                rows = rows[masks.sum(axis=1, dtype=np.int16) > 1]
            if len(rows):
                actions[rows] = self._ask(entrant, step, rows)
        return actions

    def _reset(self, who: Entrant | Seat, seed: int, table: int) -> None:
        try:
            reset_agent(who.agent, seed)
        except AGENT_FAILURES as error:
            raise self._blame(raising, who, error, table) from error

    def _ask_seat(self, seat: Seat, step: BatchStep, table: int) -> int:
        obs = {
            "observation": step.observation[table].copy(),
            "action_mask": step.action_mask[table].copy(),
        }
        view = self.chronicles[table].view(step.seat[table]) if takes_views(seat.agent) else None
        try:
            chosen = np.asarray([answer_of(seat.agent, obs, view)])
        except AGENT_FAILURES as error:
            kind = illegal_move if _is_refused_text(seat.agent, error) else raising
            raise self._blame(kind, seat, error, table) from error
        return int(self._checked(seat, step, np.array([table]), chosen)[0])

    def _ask(self, who: Entrant, step: BatchStep, rows: Integers) -> Integers:
        try:
            chosen = np.asarray(
                act_on_rows(who.agent, step.observation[rows], step.action_mask[rows])
            )
        except AGENT_FAILURES as error:
            raise self._blame(
                raising, who, error, _row_that_raises(who.agent, step, rows)
            ) from error
        return self._checked(who, step, rows, chosen)

    def _checked(
        self, who: Entrant | Seat, step: BatchStep, rows: Integers, chosen: Integers
    ) -> Integers:
        fault: Exception
        if chosen.shape != rows.shape or chosen.dtype.kind not in "iu":
            fault = TypeError(
                f"it must return {len(rows)} whole numbers, one for each row, but returned "
                f"{chosen.dtype} of shape {chosen.shape}: {reprlib.repr(chosen.tolist())}"
            )
            raise self._blame(illegal_move, who, fault, rows[0])
        in_range = (chosen >= 0) & (chosen < ACTIONS)
        legal = in_range & (step.action_mask[rows, chosen * in_range] != 0)
        actions = chosen.astype(np.int64)
        if self.stand_in:
            for at in np.flatnonzero(~legal):
                table = rows[at]
                actions[at] = self.stand_in.move(table, step.seat[table], step.action_mask[table])
        elif not legal.all():
            first = legal.argmin()
            table, action = rows[first], int(chosen[first])
            fault = ValueError(f"an action must be from 0 to {ACTIONS - 1}, not {action}")
            if in_range[first]:
                fault = illegal_action(self.games[table], action)
            raise self._blame(illegal_move, who, fault, table)
        return actions

    def _blame(
        self, kind: Callable[..., AgentError], who: Entrant | Seat, error: BaseException, table: int
    ) -> AgentError:
        seed = self.deal_seeds[table] if self.deal_seeds else None
        return kind(who.name, error, seed, self.games[table])


def _row_that_raises(agent: Agent, step: BatchStep, rows: Integers) -> int:
    """The first row that fails when it is asked alone, or else the batch's first."""
    for row in rows.tolist() if len(rows) > 1 else ():
        try:
            act_on_rows(agent, step.observation[[row]], step.action_mask[[row]])
        except AGENT_FAILURES:
            return int(row)
    return int(rows[0])
