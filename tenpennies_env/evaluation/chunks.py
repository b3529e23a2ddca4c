"""A chunk of deals: the unit of work, which plays the same in whichever process it lands."""

import copy
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from tenpennies_env.agents.copying import copy_agent
from tenpennies_env.agents.drivers import BatchDriver, GameDriver
from tenpennies_env.agents.global_generators import generators_kept
from tenpennies_env.agents.protocol import Agent, BuiltInAgent
from tenpennies_env.agents.seating import Entrant, sit_down
from tenpennies_env.core.game import Game
from tenpennies_env.core.kernels import WAIT
from tenpennies_env.core.rules.options import Options
from tenpennies_env.core.rules.scoring import WIN
from tenpennies_env.core.rules.state import STATE, States, blank_states
from tenpennies_env.core.rules.streams import seed_keys
from tenpennies_env.core.tables import Tables
from tenpennies_env.evaluation.score_sheets import Sheets, read_sheets
from tenpennies_env.evaluation.seeding import agent_seed

# Agents are seeded by chunk, so changing these sizes changes the results of those that sample.
GAMES_IN_LOCK_STEP = 256
GAMES_ONE_BY_ONE = 8

# The agent, and then who sits in each seat to its left.
Lineup: TypeAlias = Sequence[Entrant]
Sitter = TypeVar("Sitter")


class Chunk(NamedTuple):
    match: int
    seeds: Sequence[int]


class Played(NamedTuple):
    sheets: Sheets
    moves: list[list[int]]


class Fixtures(NamedTuple):
    """All that a process needs to play any chunk: a lineup for each match, and the game."""

    lineups: Sequence[Lineup]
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
        seated = _refreshed(self.lineups[chunk.match])
        with generators_kept(agent_seed(chunk.seeds[0], -1)):
            if any(entrant.remembers for entrant in seated):
                games, moves = _play_one_by_one(seated, self.options, chunk.seeds)
            else:
                games, moves = _play_in_lock_step(
                    seated, self.options, chunk.seeds, self.keep_moves
                )
        return Played(read_sheets(games, self.options), moves if self.keep_moves else [])

    def compile(self) -> None:
        """Fill the cache of compiled code, or every worker would compile for itself."""
        game = Game(self.options, 0)
        first_move = game.legal_actions()[0]
        Tables(game.copy().states, WIN).step([first_move])
        game.copy().step(first_move)
        agents = [entrant.agent for seated in self.lineups for entrant in seated]
        for agent in {type(a): a for a in agents if isinstance(a, BuiltInAgent)}.values():
            twin = copy.copy(agent)
            twin.reset(0)
            twin.act(game.observe())


def lineup(entrants: Sequence[Entrant]) -> Lineup:
    """Each seat with the object that is to sit in it. No factory then has to reach a worker."""
    return tuple(Entrant(seat.name, seat.agent) for seat in sit_down(entrants))


def by_seat(seated: Sequence[Sitter], agent_seat: int) -> list[Sitter]:
    """The lineup, turned so that the agent has this seat."""
    return [seated[(seat - agent_seat) % len(seated)] for seat in range(len(seated))]


def _games_in_chunk(seated: Lineup) -> int:
    if not all(getattr(entrant.agent, "gains_from_batches", True) for entrant in seated):
        return 1  # such a game takes seconds, and is better shared among the workers
    return GAMES_ONE_BY_ONE if any(e.remembers for e in seated) else GAMES_IN_LOCK_STEP


def _refreshed(seated: Lineup) -> Lineup:
    """The lineup for one chunk of games, unaffected by the chunks that were played before it."""

    def fresh(entrant: Entrant) -> Agent:
        if isinstance(entrant.agent, BuiltInAgent):
            return copy.copy(entrant.agent)  # seeding it leaves the caller's generator alone
        if hasattr(entrant.agent, "reset"):
            return entrant.agent
        return copy_agent(entrant.agent, entrant.name, for_another_seat=False)

    distinct = {id(entrant.agent): entrant for entrant in seated}
    agents = {key: fresh(entrant) for key, entrant in distinct.items()}
    return [Entrant(entrant.name, agents[id(entrant.agent)]) for entrant in seated]


def _play_one_by_one(
    seated: Lineup, options: Options, seeds: Sequence[int]
) -> tuple[States, list[list[int]]]:
    played = [
        _play_game(by_seat(seated, agent_seat), options, seed)
        for seed in seeds
        for agent_seat in range(options.players)
    ]
    games = np.array([game.states[0] for game, _ in played], STATE)
    return games, [moves for _, moves in played]


def _play_game(seats: Lineup, options: Options, seed: int) -> tuple[Game, list[int]]:
    game, moves = Game(options, seed), []

    def step(action: int) -> None:
        game.step(action)
        moves.append(action)

    driver = GameDriver(game, deal_seed=seed, skip_forced=True)
    driver.seat(
        dict(enumerate(seats)), {seat: agent_seed(seed, seat) for seat in range(len(seats))}
    )
    driver.play(step)
    return game, moves


def _play_in_lock_step(
    seated: Lineup, options: Options, seeds: Sequence[int], keep_moves: bool
) -> tuple[States, list[list[int]]]:
    """Each deal at one table for each seat that the agent can take."""
    players = options.players
    games = blank_states(len(seeds) * players, options)
    games["seed_key"] = np.repeat([seed_keys(seed, 1)[0] for seed in seeds], players)
    tables = Tables(games, WIN, restart=False, reuse_arrays=True)
    step = tables.start()

    # An opponent that has several places plays them all under the number of the first.
    opponents = [id(entrant.agent) for entrant in seated[1:]]
    numbers = [0, *(1 + opponents.index(opponent) for opponent in opponents)]
    seating = np.tile([by_seat(numbers, seat) for seat in range(players)], (len(seeds), 1))
    entrants = {number: seated[number] for number in numbers}
    driver = BatchDriver(games, entrants, np.repeat(seeds, players).tolist(), skip_forced=True)
    driver.reset({number: agent_seed(seeds[0], number) for number in entrants})

    history, rows, playing = [], np.arange(len(games)), len(games)
    while playing:
        actions = driver.choose(step, seating[rows, step.seat])
        step = tables.step(actions, may_wait=True)
        seating[step.done] = WAIT
        playing -= int(step.done.sum())
        if keep_moves:
            history.append(actions.astype(np.int16))
    return games, [moves[moves != WAIT].tolist() for moves in np.transpose(history)]
