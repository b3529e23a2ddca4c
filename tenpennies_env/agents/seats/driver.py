"""The one way to reset seated agents, ask for their moves and blame their faults."""

import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from tenpennies_env.agents.errors import (
    AGENT_FAILURES,
    AgentError,
    exception_error,
    illegal_move_error,
)
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.agents.seats.seat import Decisions, Seat
from tenpennies_env.core.game import Game
from tenpennies_env.core.kernels import WAIT
from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.refusals import IllegalActionError, illegal_action
from tenpennies_env.core.rules.state import Bytes, Integers, State
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.core.tables import BatchStep, Tables
from tenpennies_env.exceptions import RefusalError
from tenpennies_env.records.game_record import GameRecord
from tenpennies_env.records.move_log import MoveLog


class StandIn:
    """Plays a random legal move in the place of an illegal one, as `on_illegal="random"` asks.

    Attributes:
        decisions: `[tables, seats]`, the moves so far. Whoever steps the games counts them here.
        needed: `[tables, seats]`, how many of them it played.
        replaced: For each table, the places of those moves in its game.
        first_reason: Why it first had to play.
    """

    def __init__(self, seed: int, tables: int, players: int) -> None:
        self._random = np.random.default_rng(seed)
        self.decisions, self.needed = np.zeros((2, tables, players), np.int32)
        self.replaced: list[list[int]] = [[] for _ in range(tables)]
        self.first_reason = ""

    def move(self, table: int, game: State, reason: str) -> int:
        self.needed[table, game["actor"]] += 1
        self.replaced[table].append(int(self.decisions[table].sum()))
        self.first_reason = self.first_reason or reason
        return int(self._random.choice(np.flatnonzero(game["legal"])))


@dataclass
class Driver:
    """Plays the agents' seats at some tables. A single game is table 0.

    Attributes:
        entrants: For a batch, by number. Its owner may add to it, and drop those who sit nowhere.
        deal_seeds: In an evaluation, the seed of each table's deal, which other games repeat.
            Built-in agents are then not asked about a forced move. That saves a search its time,
            but shifts the agents' random numbers, so it is part of what a seed means.
        stand_in: If there is one, an illegal move is no error.
        seats: By table and seat. In a batch, only those who remember need one.
        move_logs: By table, where a seat takes views or a history. Whoever steps it keeps it up.
    """

    games: Game | Tables
    entrants: Mapping[int, Entrant] = field(default_factory=dict)
    deal_seeds: Sequence[int] | None = None
    stand_in: StandIn | None = None
    seats: dict[int, dict[int, Seat]] = field(default_factory=dict)
    move_logs: dict[int, MoveLog] = field(default_factory=dict)

    def seat(
        self, entrants: Mapping[int, Entrant], seeds: Mapping[int, int], table: int = 0
    ) -> None:
        """Seat the agents and reset each object once, with the last seed that is given for it."""
        self.leave(table)
        seats = self.seats[table] = {}
        try:
            for number, entrant in entrants.items():
                seats[number] = entrant.sit(deals_repeat=bool(self.deal_seeds))
            for number in {id(seats[number].agent): number for number in seeds}.values():
                self._reset(seats[number], seeds[number], table)
        except BaseException:
            self.leave(table)
            raise

    def leave(self, table: int | None = None) -> None:
        """Free the agents for other seats: those at one table, or at all."""
        for number in list(self.seats) if table is None else [table]:
            for seat in self.seats.pop(number, {}).values():
                seat.leave()

    def rejoin(self, entrants: Mapping[int, Entrant], record: GameRecord, person: int) -> None:
        """Seat a person's opponents in a game that stands where its record ends.

        One with a memory is seeded as at the game's start, and shown its decisions again.
        """
        others = [seat for seat in range(record.options.players) if seat != person]
        first, now = (_seeds_after(record, moves, others) for moves in (0, len(record.moves)))
        self.seat(entrants, {s: (first if entrants[s].remembers else now)[s] for s in entrants})
        remembering = {at: seat for at, seat in self.seats[0].items() if seat.abilities.remembers}
        for _ in _replayed(remembering, record, StandIn(0, 1, record.options.players)):
            pass

    def play(self, game: Game, step: Callable[[int], object]) -> None:
        """Give `step` each agent's legal move, until the game ends or another seat is to act."""
        while not game.over and (seat := self.seats.get(0, {}).get(game.actor)):
            obs = game.observe()
            step(self._move(seat, 0, game.actor, obs["observation"], obs["action_mask"]))

    def reset_entrants(self, seeds: Mapping[int, int]) -> None:
        """Reset the entrants of these numbers that play in batches. The others are as they sit."""
        for number, seed in seeds.items():
            if not self.entrants[number].remembers:
                self._reset(self.entrants[number].sit(), seed, 0)
                cast(Tables, self.games).keep_history(self.entrants[number].history)

    def seat_entrants(
        self, table: int, seating: Sequence[int], new_seed: Callable[[], int]
    ) -> None:
        """Start a table's game. `seating` has entrants' numbers, and is negative for the others."""
        seated = {seat: self.entrants[number] for seat, number in enumerate(seating) if number >= 0}
        own = {seat: entrant for seat, entrant in seated.items() if entrant.remembers}
        if own or table in self.seats:
            seeds = {seat: new_seed() for seat in own if hasattr(own[seat].agent, "reset")}
            self.seat(own, seeds, table)
            self.begin_history(table)

    def begin_history(self, table: int) -> None:
        self.move_logs.pop(table, None)
        seated = [seat.abilities for seat in self.seats.get(table, {}).values()]
        if any(each.history or each.method == "choose" for each in seated):
            self.move_logs[table] = MoveLog(Game.at_table(self.games.states[table]))

    def note(self, actions: Integers) -> None:
        """Hear what was played at each table, by anyone."""
        for table, move_log in self.move_logs.items():
            if actions[table] != WAIT:
                move_log.moves.append(int(actions[table]))

    def choose(self, step: BatchStep, to_act: Integers) -> Integers:
        """A legal action for each table, where `to_act` has an entrant's number, or else WAIT."""
        actions = np.full(len(to_act), WAIT)
        for number, entrant in self.entrants.items():
            tables = (to_act == number).nonzero()[0]
            if entrant.remembers:
                for table, seat in zip(tables.tolist(), step.seat[tables].tolist(), strict=True):
                    seen = step.observation[table].copy(), step.action_mask[table].copy()
                    actions[table] = self._move(self.seats[table][seat], table, seat, *seen)
                continue
            if self.deal_seeds and entrant.abilities.is_built_in:
                masks = step.action_mask[tables]
                actions[tables] = masks.view(np.bool_).argmax(axis=1)
                tables = tables[masks.sum(axis=1, dtype=np.int16) > 1]
            if len(tables):
                actions[tables] = self._moves(entrant.sit(), tables, step)
        return actions

    def _reset(self, who: Seat, seed: int, table: int) -> None:
        try:
            who.reset(seed)
        except AGENT_FAILURES as error:
            raise self._blame(exception_error, who, error, table) from error

    def _move(self, who: Seat, table: int, seat: int, observation: Bytes, mask: Bytes) -> int:
        if self.deal_seeds and who.abilities.is_built_in and np.count_nonzero(mask) == 1:
            return int(mask.argmax())
        length = who.abilities.history
        history = self.move_logs[table].history(seat, length)[None] if length else None
        decision = Decisions(
            observation[None], mask[None], lambda: self.move_logs[table].view(seat), history
        )
        try:
            answer = who.answers(decision)[0]
        except AGENT_FAILURES as error:
            raise self._blame(exception_error, who, error, table) from error
        return self._legal(who, table, answer)

    def _moves(self, who: Seat, tables: Integers, step: BatchStep) -> Integers:
        length = who.abilities.history

        def decisions_at(some: Integers) -> Decisions:
            histories = cast(Tables, self.games).histories(length, some) if length else None
            return Decisions(step.observation[some], step.action_mask[some], None, histories)

        try:
            answers = np.asarray(who.answers(decisions_at(tables)))
        except AGENT_FAILURES as error:
            table = _first_to_raise(who, decisions_at, tables)
            raise self._blame(exception_error, who, error, table) from error
        if answers.shape != tables.shape or answers.dtype.kind not in "iu":
            fault = TypeError(
                f"it must return {len(tables)} whole numbers, one for each row, but returned "
                f"{answers.dtype} of shape {answers.shape}: {reprlib.repr(answers.tolist())}"
            )
            raise self._blame(illegal_move_error, who, fault, tables[0])
        in_range = (answers >= 0) & (answers < ACTIONS)
        is_legal = in_range & (step.action_mask[tables, answers * in_range] != 0)
        actions = answers.astype(np.int64)
        for row in (~is_legal).nonzero()[0]:
            actions[row] = self._legal(who, tables[row], answers[row])
        return actions

    def _legal(self, who: Seat, table: int, answer: Any) -> int:
        """The answer as an action, or the stand-in's move, or else an error."""
        game = self.games.states[table]
        try:
            if isinstance(answer, IllegalActionError):
                raise answer
            action = whole_number("an action", answer, 0, ACTIONS - 1)
            if game["legal"][action]:
                return action
            raise illegal_action(game, action)
        except RefusalError as fault:
            if self.stand_in is None:
                raise self._blame(illegal_move_error, who, fault, table) from None
            return self.stand_in.move(table, game, f"agent {who.name!r}: {fault}")

    def _blame(
        self, kind: Callable[..., AgentError], who: Seat, error: BaseException, table: int
    ) -> AgentError:
        seed = self.deal_seeds[table] if self.deal_seeds else None
        return kind(who.name, error, seed, self.games.states[table])


def _first_to_raise(
    who: Seat, decisions_at: Callable[[Integers], Decisions], tables: Integers
) -> int:
    """The first table that fails when it is asked about alone, or else the batch's first."""
    for table in tables.tolist() if len(tables) > 1 else ():
        try:
            who.answers(decisions_at(np.array([table])))
        except AGENT_FAILURES:
            return int(table)
    return int(tables[0])


def picks_in(record: GameRecord, entrants: Mapping[int, Entrant]) -> Iterator[tuple[int, int]]:
    """The place of each move of those seats, and what their agents would have played there."""
    driver = Driver(record.game(0))
    driver.seat(entrants, {seat: seat for seat in entrants})
    try:
        yield from _replayed(driver.seats[0], record, None)
    finally:
        driver.leave()


def _replayed(
    seats: dict[int, Seat], record: GameRecord, stand_in: StandIn | None
) -> Iterator[tuple[int, int]]:
    """Ask some seats at each of their decisions. The game goes on as it was recorded."""
    game = record.game(0)
    driver = Driver(game, stand_in=stand_in, move_logs={0: MoveLog(game)})
    for place, played in enumerate(record.moves):
        if seat := seats.get(game.actor):
            obs = game.observe()
            yield place, driver._move(seat, 0, game.actor, obs["observation"], obs["action_mask"])
        game.step(played)
        driver.move_logs[0].moves.append(played)


def _seeds_after(record: GameRecord, moves: int, seats: Sequence[int]) -> dict[int, int]:
    """The record's own seed would tell the agents the deal."""
    random = np.random.default_rng([record.seed, moves])
    return {seat: int(random.integers(2**31)) for seat in seats}
