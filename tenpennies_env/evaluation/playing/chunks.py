"""A chunk of deals: the unit of work, which plays the same in whichever process it lands."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.global_generators import generators_kept
from tenpennies_env.core.game import Game
from tenpennies_env.core.rules.scoring import WIN
from tenpennies_env.core.rules.state import Integers
from tenpennies_env.core.tables import Tables
from tenpennies_env.evaluation.playing.deals import (
    GLOBAL_GENERATORS,
    DealtGame,
    agent_seed,
    dealt_games,
    seatings,
)
from tenpennies_env.evaluation.playing.games import Conditions, Lineup, play_game, play_in_lock_step
from tenpennies_env.evaluation.playing.kept import KeptGames
from tenpennies_env.evaluation.playing.score_sheets import (
    Finished,
    Sheets,
    all_finished,
    read_sheets,
)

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
        records: For a single match, where its games are saved, and looked for first.
    """

    lineups: Sequence[Lineup]
    conditions: Conditions
    is_mixed: bool = False
    records: KeptGames | None = None

    def chunks(self, seeds: Sequence[int], most_games: int = GAMES_IN_LOCK_STEP) -> list[Chunk]:
        chunks = []
        for match, seated in enumerate(self.lineups):
            size = max(1, min(most_games, _games_in_chunk(seated)) // len(seated))
            chunks += [Chunk(match, at, seeds[at : at + size]) for at in range(0, len(seeds), size)]
        return chunks

    def seatings(self, chunk: Chunk) -> Integers:
        players = self.conditions.options.players
        return seatings(chunk.first_deal, len(chunk.seeds), players, self.is_mixed)

    def games(self, chunk: Chunk) -> list[DealtGame]:
        players = self.conditions.options.players
        return dealt_games(chunk.first_deal, chunk.seeds, players, self.is_mixed)

    def play(self, chunk: Chunk) -> Played:
        """Play each deal once with the agent in each seat."""
        lineup = self.lineups[chunk.match]
        if not any(entrant.remembers for entrant in lineup):
            if self.records:
                return self.scored(chunk, self._record_together(lineup, chunk, self.records))
            return self.scored(chunk, self._play_together(lineup, chunk))
        finished = []
        for dealt in self.games(chunk):
            with generators_kept(agent_seed(dealt.seed, GLOBAL_GENERATORS) + dealt.agents_seat):
                finished.append(self.play_alone(lineup, dealt))
        return self.scored(chunk, all_finished(finished))

    def play_alone(
        self, lineup: Lineup, dealt: DealtGame, stop: threading.Event | None = None
    ) -> Finished:
        if self.records and self.records.has(dealt):
            return self.records.read(dealt)
        finished = play_game(_with_own_generators(lineup), dealt, self.conditions, stop)
        with SAVING:
            if self.records and not (stop and stop.is_set()):
                self.records.write([dealt], finished)
        return finished

    def _play_together(self, lineup: Lineup, chunk: Chunk) -> Finished:
        lineup, seating = _with_own_generators(lineup), self.seatings(chunk)
        with generators_kept(agent_seed(chunk.seeds[0], GLOBAL_GENERATORS)):
            return play_in_lock_step(lineup, chunk.seeds, seating, self.conditions)

    def _record_together(self, lineup: Lineup, chunk: Chunk, records: KeptGames) -> Finished:
        """Its games share the agents' random numbers, so a chunk is played whole or not at all."""
        games = self.games(chunk)
        is_kept = [records.has(dealt) for dealt in games]
        if not all(is_kept):
            records.write(games, finished := self._play_together(lineup, chunk))
        return all_finished(map(records.read, games)) if any(is_kept) else finished

    def scored(self, chunk: Chunk, finished: Finished) -> Played:
        sheets = read_sheets(finished, self.seatings(chunk), self.conditions.options)
        return Played(sheets, finished.first_fault)

    def compile(self) -> None:
        """Fill the cache of compiled code, or every worker would compile for itself."""
        game = Game(self.conditions.options, 0)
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
