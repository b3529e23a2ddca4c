"""A chunk of deals: the unit of work, which plays the same in whichever process it lands."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.copying import fresh_agent
from tenpennies_env.agents.global_generators import generators_kept
from tenpennies_env.agents.protocol import members_of
from tenpennies_env.agents.seats.entrants import Entrant, sit_down
from tenpennies_env.core.game import Game
from tenpennies_env.core.rules.scoring import WIN
from tenpennies_env.core.rules.state import Integers
from tenpennies_env.core.tables import Tables
from tenpennies_env.evaluation.playing.deals import GLOBAL_GENERATORS, agent_seed, seatings
from tenpennies_env.evaluation.playing.games import Conditions, Lineup, play_game, play_in_lock_step
from tenpennies_env.evaluation.playing.score_sheets import (
    Finished,
    Sheets,
    all_finished,
    read_sheets,
)

# Agents are seeded by chunk, so changing these sizes changes the results of those that sample.
GAMES_IN_LOCK_STEP = 256
GAMES_ONE_BY_ONE = 8


class Chunk(NamedTuple):
    match: int
    first_deal: int
    seeds: Sequence[int]


class Played(NamedTuple):
    sheets: Sheets
    moves: list[list[int]]
    first_fault: str


class Job(NamedTuple):
    """All that a process needs to play any chunk: a lineup for each match, and the game."""

    lineups: Sequence[Lineup]
    conditions: Conditions
    is_mixed: bool = False

    def chunks(self, seeds: Sequence[int], most_games: int = GAMES_IN_LOCK_STEP) -> list[Chunk]:
        chunks = []
        for match, seated in enumerate(self.lineups):
            size = max(1, min(most_games, _games_in_chunk(seated)) // len(seated))
            chunks += [Chunk(match, at, seeds[at : at + size]) for at in range(0, len(seeds), size)]
        return chunks

    def seatings(self, chunk: Chunk) -> Integers:
        players = self.conditions.options.players
        return seatings(chunk.first_deal, len(chunk.seeds), players, self.is_mixed)

    def games(self, chunk: Chunk) -> Iterator[tuple[int, list[int]]]:
        """Each game's seed, and the place in the lineup of each seat's agent."""
        for seed, of_deal in zip(chunk.seeds, self.seatings(chunk).tolist(), strict=True):
            yield from ((seed, seating) for seating in of_deal)

    def play(self, chunk: Chunk) -> Played:
        """Play each deal once with the agent in each seat."""
        seated = refreshed(self.lineups[chunk.match])
        with generators_kept(agent_seed(chunk.seeds[0], GLOBAL_GENERATORS)):
            if any(entrant.remembers for entrant in seated):
                finished = all_finished(
                    play_game([seated[place] for place in seating], seed, self.conditions)
                    for seed, seating in self.games(chunk)
                )
            else:
                seating = self.seatings(chunk)
                finished = play_in_lock_step(seated, chunk.seeds, seating, self.conditions)
        return self.scored(chunk, finished)

    def scored(self, chunk: Chunk, finished: Finished) -> Played:
        sheets = read_sheets(finished, self.seatings(chunk), self.conditions.options)
        return Played(sheets, finished.moves, finished.first_fault)

    def compile(self) -> None:
        """Fill the cache of compiled code, or every worker would compile for itself."""
        game = Game(self.conditions.options, 0)
        first_move = game.legal_actions()[0]
        Tables(game.copy().states, WIN).step([first_move])
        game.copy().step(first_move)
        agents = [entrant.agent for seated in self.lineups for entrant in seated]
        for agent in {type(a): a for a in agents if isinstance(a, BuiltInAgent)}.values():
            twin = copy.copy(agent)
            twin.reset(0)
            twin.act(game.observe() | {"history": np.zeros((twin.history, 4), np.int16)})


def lineup(entrants: Sequence[Entrant]) -> Lineup:
    """Each seat with the object that is to sit in it. No factory then has to reach a worker."""
    # An agent that would share its tables has no `reset`, and so plays as a whole copy anyway.
    seats = zip(entrants, sit_down(entrants, share_tables=False), strict=True)
    return tuple(replace(entrant, agent=seat.agent, factory=None) for entrant, seat in seats)


def _games_in_chunk(seated: Lineup) -> int:
    agents = [member for entrant in seated for member in members_of(entrant.agent)]
    if not all(getattr(agent, "gains_from_batches", True) for agent in agents):
        return 1  # such a game takes seconds, and is better shared among the workers
    return GAMES_ONE_BY_ONE if any(e.remembers for e in seated) else GAMES_IN_LOCK_STEP


def refreshed(seated: Lineup) -> Lineup:
    """The lineup for some more games, unaffected by those that were played before."""
    agents = {id(entrant.agent): entrant.agent for entrant in seated}
    fresh = {key: fresh_agent(agent) for key, agent in agents.items()}
    return [Entrant(entrant.name, fresh[id(entrant.agent)]) for entrant in seated]
