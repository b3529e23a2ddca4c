"""What a run would use, and what it has learned."""

import numpy as np

from tenpennies_env.agents.network.storage import read_model
from tenpennies_env.training import Settings
from tenpennies_env.training.resolving import Request, resolve


def used(settings=None, out="unused", *, resume=False, allow_code=False, **given):
    return resolve(Request(settings or Settings(**given), out, resume, allow_code)).settings


def weights(name):
    return np.concatenate([each.ravel() for _, each in sorted(read_model(name).weights.items())])


def as_it_is(step):
    return step.rewards
