"""A parser that drops no flag that is given twice, and names the nearest to an unknown one."""

import argparse
from collections import Counter
from typing import Any

from tenpennies_env.core.runtime.checks import suggestion
from tenpennies_env.progress import notice


class Parser(argparse.ArgumentParser):
    """Lists grow, a later number overrides with a note, and a second name or path is refused."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.register("action", None, _Store)

    def parse_known_args(self, *arguments: Any, **options: Any) -> Any:
        """A command refuses a flag that it does not know, and offers the nearest."""
        namespace, unknown = super().parse_known_args(*arguments, **options)
        for flag in (word.partition("=")[0] for word in unknown if word.startswith("--")):
            self.error(f"there is no flag {flag}.{suggestion(flag, self._option_string_actions)}")
        return namespace, unknown


class _Store(argparse.Action):
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        flag: str | None = None,
    ) -> None:
        given = vars(namespace).setdefault("times_given", Counter())
        if self.dest in given:
            earlier = getattr(namespace, self.dest)
            if isinstance(values, list):
                values = earlier + values
            elif isinstance(values, tuple):
                values = tuple(sorted({*earlier, *values}))
            elif values != earlier and self.type is None and self.choices is None:
                parser.error(f"{flag} takes one value, and was given {earlier!r} and {values!r}")
            elif values != earlier:
                notice(f"note: {flag} {values} overrides the earlier {flag} {earlier}")
        given[self.dest] += 1
        setattr(namespace, self.dest, values)
