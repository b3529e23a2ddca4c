"""The options of each of a run's tables."""

from dataclasses import replace
from typing import Any

import numpy as np

from tenpennies_env.core.rules.cards import DECK_SIZE
from tenpennies_env.core.rules.contracts import HAND_SIZE
from tenpennies_env.core.rules.options import MAX_DECKS, Options
from tenpennies_env.training.settings import Settings

_PENNIES = (0, 3, 5, 15, 20, None)
_RESHUFFLES = (0, 1, 10, 30)
_SMALLEST_STOCK = 8


def table_mix(settings: Settings, random: np.random.Generator) -> list[Options]:
    sizes = settings._table_options()
    tables = [sizes[table % len(sizes)] for table in range(settings.tables)]
    if len(settings.rounds) > 1:
        for table in np.flatnonzero(random.random(len(tables)) < settings.late_starts):
            tables[table] = _started_late(tables[table], random)
    for table in np.flatnonzero(random.random(len(tables)) < settings.varied_options):
        tables[table] = _varied(tables[table], random)
    return tables


def _varied(options: Options, random: np.random.Generator) -> Options:
    """Each option is changed with a chance of its own."""
    decks = options.deck_count + int(random.choice([-1, 1, 1, 2]))
    fewest = (HAND_SIZE * options.players + _SMALLEST_STOCK) // DECK_SIZE + 1
    rounds = [number for number in options.rounds if random.random() < 0.6]
    changes: dict[str, tuple[float, Any]] = {
        "decks": (0.6, min(MAX_DECKS, max(fewest, decks))),
        "pennies": (0.3, _PENNIES[random.integers(len(_PENNIES))]),
        "reshuffles": (0.4, random.choice(_RESHUFFLES)),
        "rounds": (0.2, rounds or options.rounds),
        "buy_own_discard": (0.1, not options.buy_own_discard),
    }
    return replace(
        options,
        **{name: new for name, (chance, new) in changes.items() if random.random() < chance},
    )


def _started_late(options: Options, random: np.random.Generator) -> Options:
    """A learner that spends its pennies early never sees what they are worth later, and so goes on
    spending them early. A late start shows it."""
    rounds = options.rounds[int(random.integers(1, len(options.rounds))) :]
    pennies = options.pennies and int(random.integers(options.pennies + 1))
    return replace(options, rounds=rounds, pennies=pennies)
