"""`tp.features`: the inputs and choices of the package's network, for any learner."""

import functools
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tenpennies_env.agents.checked_inputs import checked_rows
from tenpennies_env.agents.network.choices import (
    UNAVAILABLE,
    choices_of_actions,
    spread_over_actions,
)
from tenpennies_env.agents.network.inputs import FEATURES
from tenpennies_env.core.rules.state import Bytes, Floats, Integers
from tenpennies_env.exceptions import BadValueError


@dataclass(frozen=True, eq=False)
class Features:
    """A row for each decision. This is feature version 1, which never changes.

    Attributes:
        ranks: float32 `[n, 14, 32]`: the same figures for each rank, with the joker last.
        table: float32 `[n, 96]`: figures on the game, the observer and the other seats.
        actions: `[n, 114]`: the action behind each choice, or -1 if it is not available.
    """

    ranks: NDArray[np.float32]
    table: NDArray[np.float32]
    actions: Integers
    _source: tuple[Bytes, Bytes] = field(repr=False)

    @property
    def mask(self) -> NDArray[np.bool_]:
        """`[n, 114]`: which choices are available."""
        available: NDArray[np.bool_] = self.actions != UNAVAILABLE
        return available

    @functools.cached_property
    def choices(self) -> Integers:
        """`[n, 304]`: the choice that stands for each legal action, and -1 for the others."""
        return choices_of_actions(*self._source).astype(np.int64)

    def spread(self, probabilities: ArrayLike) -> Floats:
        """`[n, 114]` chances of choices as `[n, 304]`: each shared equally among its actions."""
        chances = np.asarray(probabilities, np.float64)
        if chances.shape != self.actions.shape:
            raise BadValueError(
                f"expected probabilities of shape {self.actions.shape}, not {chances.shape}"
            )
        if not (chances >= 0).all() or (chances[~self.mask] > 1e-6).any():
            raise BadValueError(
                "expected probabilities, with none on a choice that is not available: apply "
                "`mask` to the logits, and then the softmax"
            )
        return spread_over_actions(chances, self.choices)


def features(observations: ArrayLike, masks: ArrayLike) -> Features:
    """Describe a batch of decisions by rank, with the 304 actions folded into 114 choices.

    Args:
        observations: `[n, 1068]`, unscaled.
        masks: `[n, 304]`, their action masks.
    """
    rows, legal = checked_rows(observations, masks)
    (ranks, table), actions = FEATURES.encode(rows, legal)
    return Features(
        FEATURES.as_floats(ranks),
        FEATURES.as_floats(table),
        actions.astype(np.int64),
        (rows.copy(), legal.copy()),
    )
