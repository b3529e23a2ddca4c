"""What the critic sees and the policy does not: the other players' hands, and who they are.

A critic that is not told its opponents guesses them from the score. It then takes an early lead for
a sign of weak opponents, overrates it, and teaches the policy to spend its pennies too soon.
"""

import numpy as np

from tenpennies_env.agents.network.inputs import HIDDEN_FEATURES
from tenpennies_env.core.observation.hand_measures import contract_shortfall, loose_cards
from tenpennies_env.core.rules.places import left_of, sets_owed
from tenpennies_env.core.rules.scoring import points_of
from tenpennies_env.core.rules.state import Bytes, Integers, States
from tenpennies_env.core.runtime.compiling import kernel
from tenpennies_env.envs.arena import LEARNER

_PER_HAND = 8
# The left neighbour's figures, then the mean, least and most of each over all the others.
HAND_FEATURES = 4 * _PER_HAND
# The learner, and the league's first agents. Any further ones share the last place.
_KINDS = 8
# The left neighbour's kind, then each kind's share of the other seats.
assert HAND_FEATURES + 2 * _KINDS == HIDDEN_FEATURES


def critic_features(games: States, seating: Integers, tables: Integers, sees_hands: bool) -> Bytes:
    """Fixed-point figures, on the policy's scale, for the actor at each of the given tables."""
    features = np.zeros((len(tables), HIDDEN_FEATURES // _PER_HAND, _PER_HAND), np.int8)
    scratch = np.empty((2, _PER_HAND), np.int64)
    _describe(games, seating - LEARNER, tables, sees_hands, scratch, features)
    return features.reshape(len(tables), HIDDEN_FEATURES)


@kernel
def _describe(
    games: States,
    kinds: Integers,
    rows: Integers,
    sees_hands: bool,
    scratch: Integers,
    features: Bytes,
) -> None:
    figures, total = scratch[0], scratch[1]
    for index in range(len(rows)):
        game, out = games[rows[index]], features[index]
        seat = game.actor
        for others in range(1, game.players):
            seat = left_of(game, seat)
            kind = min(kinds[rows[index], seat], _KINDS - 1)
            out[4, kind] += 32 * (others == 1)
            out[5, kind] += 32 // (game.players - 1)
            if not sees_hands:
                continue
            hand = game.hands[seat]
            short = contract_shortfall(hand, game.round, sets_owed(game, seat))
            loose = loose_cards(hand, game.round, game.open_places)
            figures[0] = points_of(hand) // 3
            figures[1] = 12 * game.wilds_held[seat]
            figures[2] = 16 * short
            figures[3] = 32 * (short == 0)
            figures[4] = 32 * (short <= 1)
            figures[5] = 4 * loose
            figures[6] = 64 // (2 + loose + 3 * short)
            figures[7] = 32 * (short == 0 and loose <= 1)
            for place in range(_PER_HAND):
                figure = min(figures[place], 127)
                if others == 1:
                    total[place] = 0
                    out[0, place] = out[2, place] = out[3, place] = figure
                total[place] += figure
                out[1, place] = total[place] // others
                out[2, place] = min(out[2, place], figure)
                out[3, place] = max(out[3, place], figure)
