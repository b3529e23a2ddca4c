"""A chunk of deals: the unit of work, which plays the same in whichever process it lands."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tenpennies_env.agents.faults import AGENT_FAILURES, agent_error, raised
from tenpennies_env.agents.protocol import Agent, BuiltInAgent, reset_agent
from tenpennies_env.core.game import Game
from tenpennies_env.core.options import Options
from tenpennies_env.core.scoring import WIN
from tenpennies_env.core.state import STATE, States
from tenpennies_env.core.tables import Tables
from tenpennies_env.evaluation.entrants import Entrant, refreshed
from tenpennies_env.evaluation.lockstep import LockStep
from tenpennies_env.evaluation.seeding import agent_seed, global_generators_seeded
from tenpennies_env.evaluation.sheets import Sheets, read_sheets

# Agents are seeded by chunk, so changing these sizes changes the results of those that sample.
GAMES_IN_LOCK_STEP = 256
GAMES_ONE_BY_ONE = 8


class Chunk(NamedTuple):
    match: int
    seeds: Sequence[int]


class Played(NamedTuple):
    sheets: Sheets
    moves: list[list[int]]


class Fixtures(NamedTuple):
    """All that a process needs to play any chunk: a lineup for each match, and the game."""

    lineups: Sequence[Sequence[Entrant]]
    options: Options
    keep_moves: bool = False

    def chunks(self, seeds: Sequence[int]) -> list[Chunk]:
        chunks = []
        for match, seated in enumerate(self.lineups):
            size = max(1, _games_in_chunk(seated) // self.options.players)
            chunks += [Chunk(match, seeds[at : at + size]) for at in range(0, len(seeds), size)]
        return chunks

    def play(self, chunk: Chunk) -> Played:
        """Play each deal once with the agent in each seat."""
        seated = refreshed(self.lineups[chunk.match])
        with global_generators_seeded(chunk.seeds[0]):
            if all(entrant.plays_batches for entrant in seated):
                games, moves = LockStep(seated, self.options, chunk.seeds).play(self.keep_moves)
            else:
                games, moves = _play_one_by_one(seated, self.options, chunk.seeds)
        return Played(read_sheets(games, self.options), moves if self.keep_moves else [])

    def compile(self) -> None:
        """Fill the cache of compiled code, or every worker would compile for itself."""
        game = Game(self.options, 0)
        first_move = game.legal_actions()[0]
        Tables(game.copy()._games, WIN).step([first_move])
        game.copy().step(first_move)
        agents = [entrant.agent for seated in self.lineups for entrant in seated]
        for agent in {type(a): a for a in agents if isinstance(a, BuiltInAgent)}.values():
            twin = copy.copy(agent)
            twin.reset(0)
            twin.act(game.observe())


def by_seat(seated: Sequence[Entrant], agent_seat: int) -> list[Entrant]:
    """The lineup, turned so that the agent has this seat."""
    return [seated[(seat - agent_seat) % len(seated)] for seat in range(len(seated))]


def _games_in_chunk(seated: Sequence[Entrant]) -> int:
    if any(type(entrant.agent).__name__ == "SearchAgent" for entrant in seated):
        return 1  # a search takes seconds for a game, and gains nothing from a batch
    in_lock_step = all(entrant.plays_batches for entrant in seated)
    return GAMES_IN_LOCK_STEP if in_lock_step else GAMES_ONE_BY_ONE


def _play_one_by_one(
    seated: Sequence[Entrant], options: Options, seeds: Sequence[int]
) -> tuple[States, list[list[int]]]:
    played = [
        _play_game(by_seat(seated, agent_seat), options, seed)
        for seed in seeds
        for agent_seat in range(options.players)
    ]
    games = np.array([game._record for game, _ in played], STATE)
    return games, [moves for _, moves in played]


def _play_game(seats: Sequence[Entrant], options: Options, seed: int) -> tuple[Game, list[int]]:
    game = Game(options, seed)
    for seat, entrant in enumerate(seats):
        try:
            reset_agent(entrant.agent, agent_seed(seed, seat))
        except AGENT_FAILURES as error:
            raise agent_error(entrant.name, raised(error), seed, game._record) from error
    moves = []
    while not game.over:
        entrant = seats[game.actor]
        try:
            action = _choose(entrant.agent, game)
        except AGENT_FAILURES as error:
            raise agent_error(entrant.name, raised(error), seed, game._record) from error
        try:
            game.step(action)
        except (TypeError, ValueError) as error:
            problem = f"played an illegal move: {error}"
            raise agent_error(entrant.name, problem, seed, game._record) from None
        moves.append(int(action))
    return game, moves


def _choose(agent: Agent, game: Game) -> int:
    obs = game.observe()
    if not isinstance(agent, BuiltInAgent):
        return agent.act(obs)
    mask = obs["action_mask"]
    if np.count_nonzero(mask) == 1:
        return int(mask.argmax())
    return int(agent._choose(obs["observation"][None], mask[None])[0])
