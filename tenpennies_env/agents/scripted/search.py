"""The `search` agent: it tries its candidate moves in sampled worlds, and plays the rounds out."""

from typing import Any

import numpy as np

from tenpennies_env.agents.built_in import BuiltInAgent
from tenpennies_env.agents.scripted.card_counting import outlook_of
from tenpennies_env.agents.scripted.card_values import prospects_of
from tenpennies_env.agents.scripted.expert import ExpertAgent, discarding_cost
from tenpennies_env.agents.scripted.playouts import play_out
from tenpennies_env.core.game import Game
from tenpennies_env.core.observation.layout import OBS, ObsRows
from tenpennies_env.core.rules.actions import DISCARD, LAY_OFF, MELD, meld_cards, meld_parts
from tenpennies_env.core.rules.cards import SUITS
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.core.runtime.checks import whole_number
from tenpennies_env.core.runtime.compiling import kernel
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
