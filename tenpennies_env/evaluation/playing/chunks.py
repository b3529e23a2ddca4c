"""A chunk of deals: the unit of work, which plays the same in whichever process it lands."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import NamedTuple, TypeAlias

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.global_generators import generators_kept
from tenpennies_env.agents.seats.driver import Driver, StandIn
from tenpennies_env.agents.seats.entrants import Entrant
from tenpennies_env.core.game import Game
from tenpennies_env.core.kernels import WAIT
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.scoring import WIN
from tenpennies_env.core.rules.state import Integers, blank_states
from tenpennies_env.core.rules.streams import seed_keys
from tenpennies_env.core.tables import Tables
from tenpennies_env.evaluation.playing.deals import DealtGame, agent_seed, dealt_games, seatings
from tenpennies_env.evaluation.playing.kept import KeptGames
from tenpennies_env.evaluation.playing.score_sheets import Finished, Sheets, read_sheets
from tenpennies_env.records.move_log import MoveLog

# The agent, and then an opponent for each other seat.
Lineup: TypeAlias = Sequence[Entrant]

# For `agent_seed`, in the place of a seat.
_GLOBAL_GENERATORS, _STAND_IN = -1, -2
# Agents are seeded by chunk, so changing these sizes changes the results of those that sample.
GAMES_IN_LOCK_STEP = 256
GAMES_ONE_BY_ONE = 8
# Whoever stops a job holds this, so that no thread writes in its folder after it has ended.
SAVING = threading.Lock()


class Chunk(NamedTuple):
    match: int
    first_deal: int
    seeds: Sequence[int]


class Played(NamedTuple):
    sheets: Sheets
    first_fault: str


class Job(NamedTuple):
    """All that a process needs to play any chunk: a lineup for each match, and the game.

    Attributes:
        is_mixed: The opponents differ, and so change places between deals.
        records: For a single match, where its games are saved, and looked for first.
    """

    lineups: Sequence[Lineup]
    options: Options
    replaces_illegal: bool
    is_mixed: bool
    records: KeptGames | None

    def chunks(self, seeds: Sequence[int], most_games: int = GAMES_IN_LOCK_STEP) -> list[Chunk]:
        chunks = []
        for match, seated in enumerate(self.lineups):
            size = max(1, min(most_games, _games_in_chunk(seated)) // len(seated))
            chunks += [Chunk(match, at, seeds[at : at + size]) for at in range(0, len(seeds), size)]
        return chunks

    def seatings(self, chunk: Chunk) -> Integers:
        return seatings(chunk.first_deal, len(chunk.seeds), self.options.players, self.is_mixed)

    def games(self, chunk: Chunk) -> list[DealtGame]:
        return dealt_games(chunk.first_deal, chunk.seeds, self.options.players, self.is_mixed)

    def play(self, chunk: Chunk) -> Played:
        """Play each deal once with the agent in each seat."""
        lineup = self.lineups[chunk.match]
        if not any(entrant.remembers for entrant in lineup):
            with generators_kept(agent_seed(chunk.seeds[0], _GLOBAL_GENERATORS)):
                return self.scored(chunk, self._play_together(lineup, chunk))
        finished = []
        for dealt in self.games(chunk):
            with generators_kept(agent_seed(dealt.seed, _GLOBAL_GENERATORS) + dealt.agents_seat):
                finished.append(self.play_alone(lineup, dealt))
        return self.scored(chunk, finished)

    def play_alone(
        self, lineup: Lineup, dealt: DealtGame, stop: threading.Event | None = None
    ) -> Finished:
        if self.records and self.records.has(dealt):
            return self.records.read(dealt)
        lineup, game = _with_own_generators(lineup), Game(self.options, dealt.seed)
        move_log = MoveLog(game)
        stand_in = StandIn(agent_seed(dealt.seed, _STAND_IN), 1, len(lineup))

        def step(action: int) -> None:
            if stop and stop.is_set():
                raise CancelledError
            stand_in.decisions[0, game.actor] += 1
            game.step(action)
            move_log.moves.append(action)

        driver = Driver(game, deal_seeds=[dealt.seed], move_logs={0: move_log})
        driver.stand_in = stand_in if self.replaces_illegal else None
        seated = {seat: lineup[place] for seat, place in enumerate(dealt.seating)}
        driver.seat(seated, {seat: agent_seed(dealt.seed, seat) for seat in seated})
        try:
            driver.play(game, step)
        finally:
            driver.leave()
        with SAVING:
            if self.records and not (stop and stop.is_set()):
                self.records.write(dealt, move_log.moves, stand_in.replaced[0])
        return Finished(game.states, stand_in.decisions, stand_in.needed, stand_in.first_reason)

    def _play_together(self, lineup: Lineup, chunk: Chunk) -> list[Finished]:
        """Its games share the agents' random numbers, so a chunk is played whole or not at all."""
        if self.records and any(map(self.records.has, games := self.games(chunk))):
            if not all(map(self.records.has, games)):
                self._play_in_lock_step(lineup, chunk)  # which saves the missing ones
            return [self.records.read(dealt) for dealt in games]
        return [self._play_in_lock_step(lineup, chunk)]

    def _play_in_lock_step(self, lineup: Lineup, chunk: Chunk) -> Finished:
        lineup, players, seeds = _with_own_generators(lineup), len(lineup), chunk.seeds
        games = blank_states(len(seeds) * players, self.options)
        games["seed_key"] = np.repeat([seed_keys(seed, 1)[0] for seed in seeds], players)
        tables = Tables(games, WIN, restart=False, reuse_arrays=True)
        step = tables.start()

        # An opponent that has several places plays them all under the number of the first.
        opponents = [id(entrant.agent) for entrant in lineup[1:]]
        numbers = [0, *(1 + opponents.index(opponent) for opponent in opponents)]
        seating = np.array(numbers)[self.seatings(chunk).reshape(-1, players)]
        entrants = {number: lineup[number] for number in numbers}
        driver = Driver(tables, entrants, np.repeat(seeds, players).tolist())
        stand_in = StandIn(agent_seed(seeds[0], _STAND_IN), len(games), players)
        driver.stand_in = stand_in if self.replaces_illegal else None
        driver.reset_entrants({number: agent_seed(seeds[0], number) for number in entrants})

        history, rows, playing = [], np.arange(len(games)), len(games)
        while playing:
            actions = driver.choose(step, seating[rows, step.seat])
            stand_in.decisions[rows, step.seat] += actions != WAIT
            step = tables.step(actions, may_wait=True)
            seating[step.done] = WAIT
            playing -= int(step.done.sum())
            if self.records:
                history.append(actions.astype(np.int16))
        if self.records:
            played = zip(self.games(chunk), np.transpose(history), stand_in.replaced, strict=True)
            for dealt, moves, replaced in played:
                self.records.write(dealt, moves[moves != WAIT].tolist(), replaced)
        return Finished(games, stand_in.decisions, stand_in.needed, stand_in.first_reason)

    def scored(self, chunk: Chunk, finished: Sequence[Finished]) -> Played:
        first_fault = next((each.first_fault for each in finished if each.first_fault), "")
        return Played(read_sheets(finished, self.seatings(chunk), self.options), first_fault)

    def compile(self) -> None:
        """Fill the cache of compiled code, or every worker would compile for itself."""
        game = Game(self.options, 0)
        first_move = game.legal_actions()[0]
        Tables(game.copy().states, WIN).step([first_move])
        game.copy().step(first_move)
        entrants = [each for seated in self.lineups for one in seated for each in one.members]
        built_in = {type(each.agent): each for each in entrants if each.abilities.is_built_in}
        for entrant in built_in.values():
            history = np.zeros((entrant.history, 4), np.int16)
            twin = entrant.with_own_generator()
            twin.sit().reset(0)
            twin.agent.act(game.observe() | {"history": history})


def _games_in_chunk(seated: Lineup) -> int:
    agents = [member.agent for entrant in seated for member in entrant.members]
    if any(isinstance(agent, BuiltInAgent) and not agent.gains_from_batches for agent in agents):
        return 1  # such a game takes seconds, and is better shared among the workers
    return GAMES_ONE_BY_ONE if any(e.remembers for e in seated) else GAMES_IN_LOCK_STEP


def _with_own_generators(lineup: Lineup) -> Lineup:
    """An agent that has several places gets one copy for them all."""
    distinct = {id(entrant.agent): entrant for entrant in lineup}
    copies = {key: entrant.with_own_generator() for key, entrant in distinct.items()}
    return [copies[id(entrant.agent)] for entrant in lineup]
