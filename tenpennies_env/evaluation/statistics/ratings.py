"""Bradley-Terry ratings on the Elo scale.

With strengths `a` and `b`, one player among `n - 1` copies of another wins `a / (a + (n - 1) b)`
of the games. Heads-up that is the usual model.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from tenpennies_env.core.rules.state import Floats
from tenpennies_env.evaluation.statistics.intervals import critical_value

ELO_PER_LOGIT = 400 / math.log(10)


def fit_ratings(
    pairs: Sequence[tuple[int, int]], wins: Floats, anchor: int
) -> tuple[list[float], list[float]]:
    """Each agent's rating, and how far its 95% interval reaches to either side.

    Args:
        pairs: Each match's (agent, opponent), as numbers from 0.
        wins: `[match, deal, seat]`, the agent's share of each win. All matches share their deals.
        anchor: The agent whose rating is 0.
    """
    matches, deals, players = wins.shape
    design = np.zeros((matches, int(np.max(pairs)) + 1))
    for match, (agent, opponent) in enumerate(pairs):
        design[match, [agent, opponent]] = 1, -1
    design = np.delete(design, anchor, axis=1)
    handicap = math.log(players - 1)

    # One imagined game in each match, tied by all, keeps a clean sweep's rating finite.
    games = deals * players + 1
    rates = (wins.sum(axis=(1, 2)) + 1 / players) / games

    def loss_and_gradient(strengths: Floats) -> tuple[float, Floats]:
        logits = design @ strengths - handicap
        loss = -(rates @ log_expit(logits) + (1 - rates) @ log_expit(-logits))
        return loss, design.T @ (expit(logits) - rates)

    def curvature(strengths: Floats) -> Floats:
        expected = expit(design @ strengths - handicap)
        matrix: Floats = (design.T * expected * (1 - expected)) @ design
        return matrix

    start = np.zeros(design.shape[1])
    strengths = minimize(
        loss_and_gradient, start, jac=True, hess=curvature, method="trust-exact", tol=1e-12
    ).x

    # The sandwich estimate, clustered by deal across all matches. The half win added to each
    # match is Haldane's correction: without it a clean sweep would seem to be measured exactly.
    by_deal = wins.sum(axis=2)
    pulls = design.T @ (by_deal - by_deal.mean(axis=1, keepdims=True))
    scatter = pulls @ pulls.T * deals / max(deals - 1, 1) + design.T @ design / 2
    inverse = np.linalg.inv(games * curvature(strengths))
    errors = np.sqrt(np.diag(inverse @ scatter @ inverse))
    reach = errors * (critical_value(deals) if deals > 1 else math.inf)
    return (
        np.insert(strengths * ELO_PER_LOGIT, anchor, 0).tolist(),
        np.insert(reach * ELO_PER_LOGIT, anchor, 0).tolist(),
    )
