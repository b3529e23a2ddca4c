"""The `search` agent: it tries its moves in sampled worlds, and has experts play the rounds out."""

from typing import Any

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.scripted.card_values import outlook_of, prospects_of
from tenpennies_env.agents.scripted.expert import ExpertAgent, discarding_cost, expert_action
from tenpennies_env.agents.scripted.guessed_games import guess_again
from tenpennies_env.core.game import Game
from tenpennies_env.core.observation.layout import OBS, Obs, ObsRows
from tenpennies_env.core.observation.writing import observe
from tenpennies_env.core.rules.actions import DISCARD, LAY_OFF, MELD, meld_cards, meld_parts
from tenpennies_env.core.rules.cards import SUITS
from tenpennies_env.core.rules.contracts import ROUNDS
from tenpennies_env.core.rules.legal import list_legal
from tenpennies_env.core.rules.moves import play_in_round
from tenpennies_env.core.rules.scoring import points_of
from tenpennies_env.core.rules.state import Bytes, Floats, Integers, State, States
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.core.runtime.compiling import compiled, kernel, pasted
from tenpennies_env.core.runtime.intrinsics import copy_to
from tenpennies_env.core.sampling import sample_world
from tenpennies_env.exceptions import BadValueError

DEFAULT_PLAYOUTS = 256
MAX_PLAYOUTS = 10_000_000
MOST_DISCARDS = 5
MOST_LAYS = 2
STAGES = 4
# Another move must beat the expert's by this many standard errors...
CLEARLY_BETTER = 1.0
# ...and one that trails the leader by this many gets no more play-outs.
CLEARLY_WORSE = 2.5
FEWEST_GUESSES = 4

# The first penny for the rounds to come saves this many points, and each further one saves less.
FIRST_PENNY_POINTS = 32.0
PENNIES_USED_IN_ROUND = np.array([0.3, 0.3, 0.6, 0.4, 1.8, 1.5, 1.8])
# A lead of this many points multiplies the odds of winning by e.
LEAD_AT_END = 15.0
LEAD_WITH_ONE_ROUND_LEFT = 35.0
# Points count for a little even when the winner is no longer in doubt.
WINS_PER_POINT = 0.0005


class SearchAgent(BuiltInAgent):
    """Plays the expert's move, unless play-outs show that another is clearly better.

    Args:
        seed: Seeds the sampling. The same seed and observations give the same moves.
        playouts: The most rounds that one decision plays out, from 1 to 10,000,000.
    """

    name = "search"
    gains_from_batches = False

    def __init__(self, seed: int | None = None, playouts: int = DEFAULT_PLAYOUTS) -> None:
        super().__init__(seed)
        self._playouts = whole_number("playouts", playouts, 1, MAX_PLAYOUTS)
        self._expert = ExpertAgent()

    def _what_decides(self) -> list[Any]:
        return [self._playouts]

    def _choose(self, observations: Bytes, masks: Bytes) -> Integers:
        actions = self._expert.act_batch(observations, masks)
        for row, (observation, mask) in enumerate(zip(observations, masks, strict=True)):
            world = sample_world(observation, int(self._random.integers(1 << 63)))
            if world.actor != 0 or mask[world.observe()["action_mask"] == 0].any():
                raise BadValueError("the action mask allows a move that its observation does not")
            candidates = _candidates(observation, mask, int(actions[row]))
            actions[row] = _race(world, candidates, self._playouts)
        return actions


def _candidates(observation: Bytes, mask: Bytes, experts_move: int) -> Integers:
    """The expert's move and then its likeliest rivals, one of each kind."""
    legal = np.flatnonzero(mask)
    discards = legal[legal >= DISCARD]
    costs = np.empty(len(discards))
    _price_discards(observation.view(OBS), discards, costs)
    discards = discards[costs.argsort(kind="stable")]
    others = sorted(legal[legal < DISCARD].tolist(), key=_wilds_last)
    by_kind = {_kind(experts_move): experts_move}
    for actions, most in ((others, MOST_LAYS), (discards.tolist(), MOST_DISCARDS)):
        room = len(by_kind) + most
        for action in actions:
            if len(by_kind) < room:
                by_kind.setdefault(_kind(action), action)
    return np.array(list(by_kind.values()), np.int64)


@kernel
def _price_discards(observed: ObsRows, discards: Integers, costs: Floats) -> None:
    outlook = outlook_of(observed[0])
    prospects = prospects_of(observed[0], outlook, outlook.wilds)
    for index in range(len(discards)):
        costs[index] = discarding_cost(observed[0], outlook, prospects, discards[index] - DISCARD)


def _wilds_last(action: int) -> int:
    """Sorts melds of many natural cards first, and lay-offs last."""
    return -len(meld_cards(action)) if MELD <= action < LAY_OFF else 0


def _kind(action: int) -> tuple[int, int]:
    """Moves that differ only in their suits are nearly always as good as each other."""
    for first in (DISCARD, LAY_OFF):
        if action >= first:
            return first, (action - first) // SUITS
    return (MELD, meld_parts(action)[0]) if action >= MELD else (action, 0)


def _race(world: Game, candidates: Integers, playouts: int) -> int:
    """Successive halving among the rivals. The first candidate, the expert's, runs to the end."""
    candidates = candidates[: max(1, playouts // FEWEST_GUESSES)]
    scratch, observed = world.states.copy(), np.empty(1, OBS)
    values = np.empty((0, len(candidates)))
    for stages_left in range(STAGES, 0, -1):
        guesses = max(FEWEST_GUESSES, playouts // stages_left // len(candidates))
        if len(candidates) == 1 or guesses * len(candidates) > playouts:
            break
        playouts -= guesses * len(candidates)
        fresh = np.empty((guesses, len(candidates)))
        play_out(world.states, scratch, observed, candidates, fresh)
        values = np.concatenate([values, fresh])
        lead, error = _lead_over(values, int(values.mean(axis=0).argmax()))
        rivals = 1 + np.argsort(-lead[1:], kind="stable")[: len(candidates) // 2]
        # A rival that has done exactly as well in every world is the same move in effect.
        kept = [0, *(r for r in rivals if lead[r] >= -CLEARLY_WORSE * error[r])]
        kept = [0, *(r for r in kept[1:] if (values[:, r] != values[:, 0]).any())]
        candidates, values = candidates[kept], values[:, kept]
        if lead[0] < -CLEARLY_WORSE * error[0] and len(candidates) == 2:
            break
    if len(candidates) == 1:
        return int(candidates[0])
    lead, error = _lead_over(values, 0)
    return int(candidates[(lead - CLEARLY_BETTER * error).argmax()])


def _lead_over(values: Floats, column: int) -> tuple[Floats, Floats]:
    """Each candidate's mean lead over one of them in the same worlds, and its standard error."""
    leads = values - values[:, [column]]
    return leads.mean(axis=0), leads.std(axis=0, ddof=1) / np.sqrt(len(values))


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
