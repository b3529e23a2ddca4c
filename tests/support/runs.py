"""What a run would use, without training it."""

from tenpennies_env.training import Settings
from tenpennies_env.training.resolving import Request, resolve


def used(settings=None, out="unused", *, resume=False, allow_code=False, **given):
    return resolve(Request(settings or Settings(**given), out, resume, allow_code)).settings
