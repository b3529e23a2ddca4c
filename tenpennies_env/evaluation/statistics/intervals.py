"""95% intervals for figures measured on duplicate deals.

Each array is `[deal, game of that deal]`. The games of one deal are not independent, so the deal
is the unit of every variance.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy.special import stdtrit

from tenpennies_env.core.rules.state import Floats

Interval: TypeAlias = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)


def critical_value(deals: int) -> float:
    """Student's t for a two-sided 95% interval."""
    return float(stdtrit(deals - 1, 0.975))


def mean_interval(values: Floats) -> Interval:
    deals = len(values)
    if deals < 2:
        return UNBOUNDED
    mean = float(values.mean())
    reach = critical_value(deals) * float(values.mean(axis=1).std(ddof=1)) / math.sqrt(deals)
    return mean - reach, mean + reach


def effective_games(shares: Floats) -> float:
    """How many independent games would measure this rate as precisely.

    That is `rate * (1 - rate)` over the clustered variance of the rate. Adding one to both sums
    of squares keeps it finite when all deals end alike: at 0% and 100% it is the number of deals.
    """
    by_deal = shares.mean(axis=1)
    deals, rate = len(by_deal), float(by_deal.mean())
    spread = float(((by_deal - rate) ** 2).sum())
    return deals * (deals * rate * (1 - rate) + 1) / (spread + 1)


def rate_interval(shares: Floats) -> Interval:
    """Wilson's interval on the effective sample size, for values from 0 to 1."""
    if len(shares) < 2:
        return 0.0, 1.0
    rate = float(shares.mean())
    pull = critical_value(len(shares)) ** 2 / effective_games(shares)
    centre = (rate + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    # Rounding must not leave the rate outside its own interval.
    return max(0.0, min(rate, centre - reach)), min(1.0, max(rate, centre + reach))


def rate_difference_interval(first: Floats, second: Floats) -> Interval:
    """For the difference of two rates that were measured on the same deals."""
    low, high = rate_interval((first - second + 1) / 2)
    return 2 * low - 1, 2 * high - 1


def variance_saved(values: Floats) -> float | None:
    """The part of the mean's variance that is gone, against as many games on fresh deals.

    None where the games give no variance to compare.
    """
    if len(values) < 2 or values.min() == values.max():
        return None
    duplicate = values.mean(axis=1).var(ddof=1) / len(values)
    return float(1 - duplicate / (values.var(ddof=1) / values.size))


def mean_interval_over_agents(values: Floats) -> Interval:
    """For `[agent, deal, game]`, where the agents are a sample too, and all play the same deals."""
    return mean_interval(values[0]) if len(values) == 1 else _interval_over_agents(values)


def difference_interval_over_agents(first: Floats, second: Floats) -> Interval:
    """For two such samples, of any sizes, on the same deals. A lone agent is taken as fixed."""
    if len(first) == len(second) == 1:
        return mean_interval(first[0] - second[0])
    return _interval_over_agents(first, -second)


def _interval_over_agents(*samples: Floats) -> Interval:
    """For the sum of the samples' means."""
    if samples[0].shape[1] < 2:
        return UNBOUNDED
    mean, reach = sum(float(sample.mean()) for sample in samples), _reach(samples)
    return mean - reach, mean + reach


def _reach(samples: Sequence[Floats], more_agents: int = 1, more_deals: int = 1) -> float:
    """Half of the interval's width, or what it would be with so many times the agents or deals.

    Each source of variance has its own Student's t, which errs on the wide side with few agents.
    """
    deals, square, noise = samples[0].shape[1], 0.0, 0.0
    for cells in (sample.mean(axis=2) for sample in samples if len(sample) > 1):
        agents, by_agent = len(cells), cells.mean(axis=1)
        residuals = cells - by_agent[:, None] - cells.mean(axis=0) + cells.mean()
        rest = (residuals**2).sum() / (agents - 1) / (deals - 1)
        # The agents' spread holds all noise but the luck that they share, which is the deals' own.
        spread = by_agent.var(ddof=1)
        spread -= min(spread, rest / deals) * (1 - 1 / more_deals)
        square += critical_value(agents * more_agents) ** 2 * spread / (agents * more_agents)
        noise += rest / agents
    by_deal = np.sum([sample.mean(axis=(0, 2)) for sample in samples], axis=0)
    shared_luck = max(0, by_deal.var(ddof=1) - noise) / (deals * more_deals)
    return math.sqrt(square + critical_value(deals * more_deals) ** 2 * shared_luck)


def what_narrows_most(first: Floats, second: Floats) -> str:
    """Whether twice the `"seeds"` or twice the `"games"` would tell more of their difference."""
    if first.shape[1] < 2:
        return "games"
    samples = first, -second
    return "seeds" if _reach(samples, more_agents=2) < _reach(samples, more_deals=2) else "games"


def rate_interval_over_agents(shares: Floats) -> Interval:
    """The same for a rate. It is never narrower than that of these very agents, even at 0%."""
    pooled_low, pooled_high = rate_interval(np.concatenate(list(shares), axis=1))
    if len(shares) == 1:
        return pooled_low, pooled_high
    low, high = mean_interval_over_agents(shares)
    return max(0.0, min(low, pooled_low)), min(1.0, max(high, pooled_high))


def rate_difference_interval_over_agents(first: Floats, second: Floats) -> Interval:
    """The same for a difference of rates."""
    pooled_low, pooled_high = rate_difference_interval(first.mean(axis=0), second.mean(axis=0))
    if len(first) == len(second) == 1:
        return pooled_low, pooled_high
    low, high = difference_interval_over_agents(first, second)
    return max(-1.0, min(low, pooled_low)), min(1.0, max(high, pooled_high))
