"""All that exists only to open what older releases stored. Nothing new should depend on it."""

from typing import Any


class Upgradable:
    """A class whose attributes have changed since a release pickled it."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        from tenpennies_env.older_releases.pickles import upgraded

        for name, value in upgraded(type(self), dict(state)).items():
            setattr(self, name, value)
