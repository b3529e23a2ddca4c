"""The options of each of a run's tables."""

from dataclasses import replace

import numpy as np

from tenpennies_env.core.rules.options import Options
from tenpennies_env.training.settings import Settings


def table_mix(settings: Settings, random: np.random.Generator) -> list[Options]:
    sizes = settings._table_options()
    tables = [sizes[table % len(sizes)] for table in range(settings.tables)]
    if len(settings.rounds) > 1:
        for table in np.flatnonzero(random.random(len(tables)) < settings.late_starts):
            tables[table] = _started_late(tables[table], random)
    return tables


def _started_late(options: Options, random: np.random.Generator) -> Options:
    """A learner that spends its pennies early never sees what they are worth later, and so goes on
    spending them early. A late start shows it."""
    rounds = options.rounds[int(random.integers(1, len(options.rounds))) :]
    pennies = options.pennies and int(random.integers(options.pennies + 1))
    return replace(options, rounds=rounds, pennies=pennies)
