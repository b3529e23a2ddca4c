"""One game as a NumPy record. Compiled code reads it by attribute; an array of them is a batch."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tenpennies_env.core.rules.actions import ACTIONS
from tenpennies_env.core.rules.cards import CARDS, DECK_SIZE, JOKER, RANKS
from tenpennies_env.core.rules.contracts import ROUNDS, SMALLEST_SET, WILD_LIMIT
from tenpennies_env.core.rules.options import MAX_DECKS, MAX_PLAYERS, Options

# A record's fields are made at run time, so a type checker cannot see them.
State: TypeAlias = Any
States: TypeAlias = NDArray[Any]
Bytes: TypeAlias = NDArray[np.int8]
Integers: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]

OFFER, PLAY, OVER = range(3)
PHASE_NAMES = ("offer", "play", "over")
UNLIMITED = -1

MAX_CARDS = MAX_DECKS * DECK_SIZE
MAX_SETS = MAX_CARDS // SMALLEST_SET

# What a decision touches comes first, to share cache lines. Cards are kept as counts, the form
# that observations need. Signed types keep numba's arithmetic in int64.
STATE = np.dtype(
    [
        # Options.
        ("players", np.int64),
        ("decks", np.int16),
        ("penny_limit", np.int16),
        ("reshuffle_limit", np.int16),
        ("buy_own_discard", np.int8),
        ("plays_round", np.int8, (ROUNDS,)),
        # Whose move it is.
        ("round", np.int64),
        ("phase", np.int64),
        ("dealer", np.int64),
        ("turn", np.int64),
        ("actor", np.int64),
        ("stock_size", np.int16),
        ("discards_size", np.int16),
        ("reshuffles_used", np.int16),
        ("set_count", np.int16),
        ("wild_places", np.int16),
        ("legal", np.int8, (ACTIONS,)),
        # Each seat.
        ("hand_size", np.int16, (MAX_PLAYERS,)),
        ("wilds_held", np.int16, (MAX_PLAYERS,)),
        ("sets_owned", np.int16, (MAX_PLAYERS,)),
        ("pennies", np.int16, (MAX_PLAYERS,)),
        ("paid", np.int32, (MAX_PLAYERS,)),
        ("scores", np.int32, (MAX_PLAYERS,)),
        ("contract_ranks", np.int8, (MAX_PLAYERS, 2)),
        # The table, counted.
        ("in_discards", np.int8, (CARDS,)),
        ("laid", np.int8, (CARDS,)),
        ("open_places", np.int8, (JOKER,)),
        ("sets_of_rank", np.int8, (RANKS,)),
        ("wilds_on_rank", np.int8, (RANKS,)),
        # Hands, and what is known of them.
        ("suits_held", np.int8, (MAX_PLAYERS, RANKS + 1)),
        ("discarded", np.int8, (MAX_PLAYERS, RANKS + 1)),
        ("hands", np.int8, (MAX_PLAYERS, CARDS)),
        ("known", np.int8, (MAX_PLAYERS, CARDS)),
        ("recycled", np.int8, (MAX_PLAYERS, CARDS)),
        # The piles, bottom first, and the sets, oldest first.
        ("stock", np.int8, (MAX_CARDS,)),
        ("discards", np.int8, (MAX_CARDS,)),
        ("set_rank", np.int8, (MAX_SETS,)),
        ("set_suits", np.int8, (MAX_SETS,)),
        ("set_owner", np.int8, (MAX_SETS,)),
        ("set_wild_count", np.int8, (MAX_SETS,)),
        ("set_wilds", np.int8, (MAX_SETS, int(WILD_LIMIT.max()))),
        # The score sheet, a row for each round. A loaded position starts with a blank one.
        ("round_points", np.int16, (ROUNDS, MAX_PLAYERS)),
        ("round_buys", np.int16, (ROUNDS, MAX_PLAYERS)),
        ("round_down", np.int8, (ROUNDS, MAX_PLAYERS)),
        ("round_out", np.int8, (ROUNDS, MAX_PLAYERS)),
        ("round_blocked", np.int8, (ROUNDS,)),
        # Randomness: see streams.py.
        ("seed_key", np.uint64),
        ("game_number", np.int64),
        ("stream", np.uint64),
    ],
    align=True,
)


def blank_states(count: int, options: Options) -> States:
    """Games with their options set and nothing dealt."""
    games = np.zeros(count, STATE)
    games["players"] = options.players
    games["decks"] = options.deck_count
    games["penny_limit"] = UNLIMITED if options.pennies is None else options.pennies
    games["reshuffle_limit"] = options.reshuffles
    games["buy_own_discard"] = options.buy_own_discard
    games["plays_round"] = [number in options.rounds for number in range(1, ROUNDS + 1)]
    return games


def options_of(game: State) -> Options:
    """The options that `blank_states` was given, with the number of decks spelled out."""
    return Options(
        players=game["players"],
        rounds=(np.flatnonzero(game["plays_round"]) + 1).tolist(),
        pennies=None if game["penny_limit"] == UNLIMITED else game["penny_limit"],
        reshuffles=game["reshuffle_limit"],
        decks=game["decks"],
        buy_own_discard=bool(game["buy_own_discard"]),
    )
