"""Only what opens stored files. Pickles have no format number, so their commits are named."""

from typing import Any


class Upgradable:
    """A class whose attributes have changed since a release pickled it."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        from tenpennies_env.older_releases.pickles import upgraded

        for name, value in upgraded(type(self), dict(state)).items():
            setattr(self, name, value)
