"""PPO's loss, and its gradient with respect to a network's outputs.

A decision has about three available choices among 114. A compiled loop over those is many times as
quick as sixty calls of torch on all of them.
"""

import math
from typing import NamedTuple

import numpy as np

from tenpennies_env.core.rules.state import Floats, Integers
from tenpennies_env.core.runtime.compiling import compiled, kernel
from tenpennies_env.training.ppo.rollout_buffer import Played, Singles

# What the trainer logs under `train/`, in the order of the sums below.
MEASURES = ("policy_gradient_loss", "value_loss", "entropy", "approx_kl")
_POLICY, _VALUE, _ENTROPY, _DIVERGENCE = range(4)


class Terms(NamedTuple):
    """The weight of each term of the loss, and the two clip ranges.

    Attributes:
        imitation: Of the cross-entropy of the teacher's choices.
        holding: Of the KL divergence from a reference policy.
    """

    policy: float
    value: float
    entropy: float
    imitation: float
    holding: float
    clip: float
    value_clip: float


def loss_gradients(
    logits: Singles,
    values: Singles,
    reference_logits: Singles,
    played: Played,
    terms: Terms,
    batch_size: int,
) -> tuple[Singles, Singles, dict[str, float]]:
    """The gradients for the logits and the values, and these rows' part in a batch's MEASURES."""
    gradients, sums = (np.zeros_like(logits), np.zeros_like(values)), np.zeros(len(MEASURES))
    slots = np.empty(logits.shape[1], np.int64)
    _add_policy_terms(
        logits, reference_logits, played, terms, batch_size, slots, gradients[0], sums
    )
    moved = values - played.values
    clipped = played.values + moved.clip(-terms.value_clip, terms.value_clip)
    errors = played.scales * (clipped - played.returns)
    is_inside = np.abs(moved) <= terms.value_clip
    gradients[1][:] = terms.value * 2 * played.scales * errors * is_inside / batch_size
    sums[_VALUE] = errors @ errors
    return *gradients, dict(zip(MEASURES, (sums / batch_size).tolist(), strict=True))


@kernel
def _add_policy_terms(
    logits: Singles,
    reference_logits: Singles,
    played: Played,
    terms: Terms,
    batch_size: int,
    slots: Integers,
    gradients: Singles,
    sums: Floats,
) -> None:
    for row in range(len(logits)):
        count = 0
        for slot in range(logits.shape[1]):
            if played.mask[row, slot]:
                slots[count] = slot
                count += 1
        available, pick = slots[:count], played.picks[row]
        normaliser, entropy = _log_sum_exp(logits[row], available), 0.0
        for slot in available:
            log_chance = logits[row, slot] - normaliser
            entropy -= math.exp(log_chance) * log_chance
        log_ratio = logits[row, pick] - normaliser - played.log_chances[row]
        ratio, advantage = math.exp(log_ratio), played.advantages[row]
        gain = advantage * ratio
        clipped_gain = advantage * min(max(ratio, 1 - terms.clip), 1 + terms.clip)
        sums[_POLICY] -= min(gain, clipped_gain)
        sums[_ENTROPY] += entropy
        sums[_DIVERGENCE] += ratio - 1 - log_ratio

        # A logit moves the log-probability of a choice by (it is that choice) - (its own chance).
        pull = terms.policy * gain if gain <= clipped_gain else 0.0
        reference = _log_sum_exp(reference_logits[row], available) if terms.holding else 0.0
        for slot in available:
            log_chance = logits[row, slot] - normaliser
            chance = math.exp(log_chance)
            gradient = pull * (chance - (slot == pick))
            gradient += terms.entropy * chance * (log_chance + entropy)
            gradient += terms.imitation * (chance - (slot == played.taught[row]))
            if terms.holding:
                held_chance = math.exp(reference_logits[row, slot] - reference)
                gradient += terms.holding * (chance - held_chance)
            # Sums with a number that is too small for float32's usual form are very slow.
            gradients[row, slot] = 0 if abs(gradient) < 1e-15 else gradient / batch_size


@compiled
def _log_sum_exp(logits: Singles, available: Integers) -> float:
    peak, total = -math.inf, 0.0
    for slot in available:
        peak = max(peak, logits[slot])
    for slot in available:
        total += math.exp(logits[slot] - peak)
    return peak + math.log(total)
