"""What the critic sees and the policy does not: the state of the other players' hands."""

import numpy as np

from tenpennies_env.core.compiling import kernel
from tenpennies_env.core.hands import contract_shortfall, loose_cards
from tenpennies_env.core.places import left_of, sets_owed
from tenpennies_env.core.scoring import points_of
from tenpennies_env.core.state import Bytes, Integers, States

_PER_HAND = 8
# The left neighbour's figures, then the mean, least and most of each over all the others.
CRITIC_FEATURES = 4 * _PER_HAND


def hidden_hands(games: States, rows: Integers) -> Bytes:
    """Fixed-point figures, on the policy's scale, for the actor at each of the given tables."""
    features = np.empty((len(rows), 4, _PER_HAND), np.int8)
    _describe(games, rows, np.empty((2, _PER_HAND), np.int64), features)
    return features.reshape(len(rows), CRITIC_FEATURES)


@kernel
def _describe(games: States, rows: Integers, scratch: Integers, features: Bytes) -> None:
    figures, total = scratch[0], scratch[1]
    for index in range(len(rows)):
        game, out = games[rows[index]], features[index]
        seat = game.actor
        for others in range(1, game.players):
            seat = left_of(game, seat)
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
            for kind in range(_PER_HAND):
                figure = min(figures[kind], 127)
                if others == 1:
                    total[kind] = 0
                    out[0, kind] = out[2, kind] = out[3, kind] = figure
                total[kind] += figure
                out[1, kind] = total[kind] // others
                out[2, kind] = min(out[2, kind], figure)
                out[3, kind] = max(out[3, kind], figure)
