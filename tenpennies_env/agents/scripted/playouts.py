"""Playing a round out with experts in every seat, and judging its result for seat 0."""

import numpy as np

from tenpennies_env.agents.scripted.expert import expert_action
from tenpennies_env.agents.scripted.hidden_cards import guess_again
from tenpennies_env.core.observation.layout import Obs, ObsRows
from tenpennies_env.core.observation.writing import observe
from tenpennies_env.core.rules.contracts import ROUNDS
from tenpennies_env.core.rules.legal import list_legal
from tenpennies_env.core.rules.moves import play_in_round
from tenpennies_env.core.rules.scoring import points_of
from tenpennies_env.core.rules.state import Floats, Integers, State, States
from tenpennies_env.core.runtime.compiling import compiled, kernel, pasted
from tenpennies_env.core.runtime.intrinsics import copy_to

# The first penny for the rounds to come saves this many points, and each further one saves less.
FIRST_PENNY_POINTS = 32.0
PENNIES_USED_IN_ROUND = np.array([0.3, 0.3, 0.6, 0.4, 1.8, 1.5, 1.8])
# A lead of this many points multiplies the odds of winning by e.
LEAD_AT_END = 15.0
LEAD_WITH_ONE_ROUND_LEFT = 35.0
# Points count for a little even when the winner is no longer in doubt.
WINS_PER_POINT = 0.0005


@kernel
def play_out(
    worlds: States, scratch: States, observed: ObsRows, candidates: Integers, values: Floats
) -> None:
    """Fill `values[guess, candidate]`. All candidates meet the same guesses at the hidden cards."""
    world, game = worlds[0], scratch[0]
    for guess in range(len(values)):
        guess_again(world)
        world.game_number += 1  # other reshuffles
        for column in range(len(candidates)):
            copy_to(game, world)
            _finish_round(game, observed[0], candidates[column])
            values[guess, column] = _value(game)


@pasted
def _finish_round(game: State, obs: Obs, action: int) -> None:
    while play_in_round(game, action):
        list_legal(game)
        observe(game, game.actor, obs)
        action = expert_action(obs, game.legal)


@pasted
def _value(game: State) -> float:
    """Roughly seat 0's chance of winning, once the hands as they stand are scored."""
    later, demand = 0, 0.0
    for index in range(game.round, ROUNDS):
        later += game.plays_round[index]
        demand += game.plays_round[index] * PENNIES_USED_IN_ROUND[index]
    spread = np.sqrt(LEAD_AT_END**2 + LEAD_WITH_ONE_ROUND_LEFT**2 * later)
    own = _standing(game, int(np.int64(0)), demand)
    odds_against = leads = 0.0
    for seat in range(1, game.players):
        lead = _standing(game, seat, demand) - own
        odds_against += np.exp(-lead / spread)
        leads += lead
    return float(1 / (1 + odds_against) + WINS_PER_POINT * leads / (game.players - 1))


@compiled
def _standing(game: State, seat: int, demand: float) -> float:
    """A seat's score, less what its pennies should save it later."""
    points = game.scores[seat] + points_of(game.hands[seat])
    if demand == 0:
        return float(points)
    return float(points - FIRST_PENNY_POINTS * demand * (1 - np.exp(-game.pennies[seat] / demand)))
