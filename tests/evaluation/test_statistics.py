"""Intervals and ratings, on simulated matches whose truth is known."""

import itertools
import math

import numpy as np
import pytest
from scipy.special import ndtri

from tenpennies_env.evaluation.statistics import intervals
from tenpennies_env.evaluation.statistics.ratings import ELO_PER_LOGIT, fit_ratings

TRIALS = 600
# 95% less three standard errors of a coverage measured in that many trials.
LEAST_COVERAGE = 0.923


def heads_up_wins(random, rate, deals, correlation, luck=None):
    """Wins at this rate, where a deal's luck helps in both seats or in one against the other."""
    luck = random.normal(size=(deals, 1)) if luck is None else luck
    shared = luck * [1, np.sign(correlation)] * math.sqrt(abs(correlation))
    own = random.normal(size=(deals, 2)) * math.sqrt(1 - abs(correlation))
    return (shared + own < ndtri(rate)).astype(float)


def coverage(found, truth):
    return np.mean([low <= truth <= high for low, high in found])


@pytest.mark.parametrize("correlation", [-0.99, -0.5, 0, 0.9])
@pytest.mark.parametrize(("rate", "deals"), [(0.5, 10), (0.5, 200), (0.8, 50), (0.99, 100)])
def test_win_rate_intervals_cover(rate, deals, correlation):
    random = np.random.default_rng(0)
    matches = (heads_up_wins(random, rate, deals, correlation) for _ in range(TRIALS))
    assert coverage(map(intervals.rate_interval, matches), rate) >= LEAST_COVERAGE


@pytest.mark.parametrize("correlation", [-0.7, 0, 0.9])
def test_win_rate_intervals_are_as_wide_as_the_estimates_scatter(correlation):
    random = np.random.default_rng(1)
    matches = [heads_up_wins(random, 0.6, 500, correlation) for _ in range(TRIALS)]
    width = np.mean([np.diff(intervals.rate_interval(wins)) for wins in matches])
    variance = np.var([wins.mean() for wins in matches])
    assert width == pytest.approx(2 * 1.96 * math.sqrt(variance), rel=0.1)
    saved = np.mean([intervals.variance_saved(wins) for wins in matches])
    assert 1 - saved == pytest.approx(variance / (0.6 * 0.4 / 1000), rel=0.2)


def test_independent_games_give_wilsons_interval():
    wins = np.repeat([[1.0], [0.0]], [8100, 1900], axis=0)
    z, n = 1.959964, 10_000
    roots = np.roots([1 + z**2 / n, -2 * 0.81 - z**2 / n, 0.81**2])
    assert intervals.rate_interval(wins) == pytest.approx(sorted(roots), abs=1e-5)


def test_an_interval_keeps_a_width_when_every_deal_ends_alike():
    assert intervals.rate_interval(np.zeros((100, 2))) == pytest.approx((0, 0.0379), abs=1e-4)
    assert intervals.rate_interval(np.ones((100, 2))) == pytest.approx((0.9621, 1), abs=1e-4)
    low, high = intervals.rate_interval(np.tile([1.0, 0.0], (100, 1)))
    assert 0.47 < low < 0.49 < 0.51 < high < 0.53


def test_one_deal_claims_nothing():
    wins = np.array([[1.0, 0.0]])
    assert intervals.rate_interval(wins) == (0, 1)
    assert intervals.mean_interval(wins) == (-math.inf, math.inf)
    assert intervals.variance_saved(wins) is None


def test_mean_intervals_cover_when_a_deals_games_go_together():
    random = np.random.default_rng(2)
    scores = 200 + random.normal(0, 50, (TRIALS, 8, 1)) + random.normal(0, 10, (TRIALS, 8, 4))
    assert LEAST_COVERAGE <= coverage(map(intervals.mean_interval, scores), 200) <= 0.98


@pytest.mark.parametrize(("first", "second"), [(0.6, 0.55), (0.99, 0.01), (0.995, 0.99)])
def test_difference_intervals_cover(first, second):
    random = np.random.default_rng(3)
    found = [
        intervals.rate_difference_interval(
            *(heads_up_wins(random, rate, 100, -0.8, luck) for rate in (first, second))
        )
        for luck in random.normal(size=(TRIALS, 100, 1))
    ]
    assert coverage(found, first - second) >= LEAST_COVERAGE


@pytest.mark.parametrize("players", [2, 4])
def test_rating_intervals_cover_the_true_ratings(players):
    random = np.random.default_rng(4)
    truth = np.array([150.0, 0.0, -100.0])
    strength = np.exp(truth / ELO_PER_LOGIT)
    pairs = list(itertools.permutations(range(3), 2))
    chances = [strength[a] / (strength[a] + (players - 1) * strength[b]) for a, b in pairs]
    covered = []
    for _ in range(300):
        # Luck is shared by a deal's games in every match.
        luck = random.normal(size=(1, 150, 1)) * 0.6 + random.normal(size=(6, 150, players)) * 0.8
        elos, reaches = fit_ratings(pairs, (luck < ndtri(chances)[:, None, None]) * 1.0, anchor=1)
        covered += [abs(elos[n] - truth[n]) <= reaches[n] for n in (0, 2)]
    assert LEAST_COVERAGE <= np.mean(covered) <= 0.98


def test_three_wins_in_four_are_191_elo():
    wins = np.tile([[1.0, 1.0], [1.0, 0.0]], (1, 5000, 1))
    elos, _ = fit_ratings([(0, 1)], wins, anchor=1)
    assert elos == pytest.approx([400 * math.log10(3), 0], abs=0.1)


def test_ratings_stay_finite_and_ordered_when_every_match_is_a_sweep():
    pairs = list(itertools.combinations(range(5), 2))
    elos, reaches = fit_ratings(pairs, np.ones((10, 20_000, 2)), anchor=4)
    assert np.isfinite([elos, reaches]).all()
    assert (np.diff(elos) < -400).all()
    assert min(reaches[:4]) > 100
