"""The options of each of a run's tables."""

from dataclasses import replace
from typing import Any

import numpy as np

from tenpennies_env.core.rules.cards import DECK_SIZE
from tenpennies_env.core.rules.contracts import HAND_SIZE
from tenpennies_env.core.rules.options import MAX_DECKS, Options
from tenpennies_env.training.settings import Settings, table_options

_PENNIES = (0, 3, 5, 15, 20, None)
_RESHUFFLES = (0, 1, 10, 30, 30, 30)
# How often each is the option that a table changes. Decks and reshuffles change the play most.
_CHANGES = {
    "decks": 0.4,
    "reshuffles": 0.35,
    "pennies": 0.15,
    "rounds": 0.07,
    "buy_own_discard": 0.03,
}
_CHANCE_OF_EACH_OTHER = 0.15
_SMALLEST_STOCK = 8


def table_mix(settings: Settings, random: np.random.Generator) -> list[Options]:
    sizes = table_options(vars(settings))
    tables = [sizes[table % len(sizes)] for table in range(settings.tables)]
    if any(len(each.rounds) > 1 for each in sizes):
        for table in np.flatnonzero(random.random(len(tables)) < settings.late_starts):
            tables[table] = _started_late(tables[table], random)
    for table in np.flatnonzero(random.random(len(tables)) < settings.varied_options):
        tables[table] = _varied(tables[table], random)
    return tables


def _varied(options: Options, random: np.random.Generator) -> Options:
    """Mostly one option is changed, as one can hide another: with more decks, no stock runs out."""
    decks = options.deck_count + int(random.choice([-1, 1, 1, 2]))
    fewest = (HAND_SIZE * options.players + _SMALLEST_STOCK) // DECK_SIZE + 1
    rounds = [number for number in options.rounds if random.random() < 0.6]
    values: dict[str, Any] = {
        "decks": min(MAX_DECKS, max(fewest, decks)),
        "reshuffles": random.choice(_RESHUFFLES),
        "pennies": _PENNIES[random.integers(len(_PENNIES))],
        "rounds": rounds or options.rounds,
        "buy_own_discard": not options.buy_own_discard,
    }
    changed = [str(random.choice(list(_CHANGES), p=list(_CHANGES.values())))]
    changed += [name for name in _CHANGES if random.random() < _CHANCE_OF_EACH_OTHER]
    return replace(options, **{name: values[name] for name in changed})


def _started_late(options: Options, random: np.random.Generator) -> Options:
    """A learner that spends its pennies early never sees what they are worth later, and so goes on
    spending them early. A late start shows it."""
    if len(options.rounds) == 1:
        return options
    rounds = options.rounds[int(random.integers(1, len(options.rounds))) :]
    pennies = options.pennies and int(random.integers(options.pennies + 1))
    return replace(options, rounds=rounds, pennies=pennies)
