"""Recipes: settings in a TOML file, or those of an earlier run."""

import codecs
import contextlib
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from tenpennies_env.agents.by_name.names import RUN_FILE
from tenpennies_env.core.runtime.checks import suggestion
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import PathName, user_path
from tenpennies_env.training.settings import Settings, checked_values, layered, read_back

MAX_RECIPE_BYTES = 256 * 1024
_SHIPPED = Path(__file__).parent


def shipped_recipes() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.toml"))


def load_recipe(recipe: PathName, **overrides: Any) -> Settings:
    """The settings of a shipped recipe, a TOML file or a run folder, with some overridden.

    A run's own settings are filled in by `train`, which decides whether its code may be imported.
    """
    return Settings(**layered(recipe_values(recipe), overrides))


def recipe_values(recipe: PathName, out: PathName | None = None) -> dict[str, Any]:
    """The settings that a recipe gives, checked. `out` is the folder of the run that uses it."""
    name = os.fspath(recipe)
    path = user_path(name)
    is_shipped = name in shipped_recipes() or (
        name.lower() in shipped_recipes() and not os.path.isfile(name)
    )
    if (path / RUN_FILE).is_file():
        if not (is_shipped and isinstance(recipe, str)):
            return {"recipe": f"./{name}" if is_shipped else name}
        if out is None or user_path(out).resolve() != path.resolve():
            raise BadValueError(
                f"{name!r} is both a shipped recipe and a run in the current folder. Write "
                f"./{name} for your run. For the shipped one, rename your run."
            )
    path = _SHIPPED / f"{name.lower()}.toml" if is_shipped else path
    if not path.is_file():
        raise FileNotFoundError(
            f"there is no recipe {name!r}.{suggestion(name, shipped_recipes())} Give a TOML "
            f"file, the folder of one run, or one of {', '.join(shipped_recipes())}."
        )
    try:
        values = (read_back if is_shipped else checked_values)(_normalised(_parsed(path)))
        if "recipe" in values:
            raise BadValueError("one recipe cannot name another")
    except tomllib.TOMLDecodeError as error:
        raise BadValueError(
            f"recipe {name!r} is not valid TOML: {error}. Text needs straight quotes, and a "
            "path with backslashes needs single ones: init = 'runs\\first'"
        ) from None
    except (TypeError, ValueError) as error:
        raise BadValueError(f"recipe {name!r}: {error}") from None
    if not values:
        raise BadValueError(f"recipe {name!r} has no settings in it")
    return values


def variant_from(text: str) -> dict[str, Any]:
    """A variant as it is typed after `--variants`."""
    try:
        return _normalised(
            tomllib.loads("v = {" + re.sub(r"(?i)= *none", '="none"', text) + "}")["v"]
        )
    except tomllib.TOMLDecodeError:
        raise BadValueError(f"write a variant as in players=4,rounds=[1,2], not {text!r}") from None


def _parsed(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_RECIPE_BYTES:
        raise BadValueError(f"it is over the limit of {MAX_RECIPE_BYTES // 1024} KB")
    text = _decoded(path.read_bytes())
    # tomllib's time and memory grow with the square of a dotted key's length.
    if not re.search(r"""(?:\.\s*(?:[\w-]+|"[^"\n]*"|'[^'\n]*')\s*){100}""", text):
        with contextlib.suppress(RecursionError):
            return tomllib.loads(text)
    raise BadValueError("it is nested too deeply")


def _decoded(content: bytes) -> str:
    """Text as editors save it: UTF-8 with or without a mark, UTF-16, or Windows' code page."""
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _normalised(written: dict[str, Any]) -> dict[str, Any]:
    """Keys may be spelled as flags are, and "none" stands for None, which TOML lacks."""
    values = {}
    for key, value in written.items():
        name = key.lower().replace("-", "_")
        if isinstance(value, dict) and name != "opponents":
            raise BadValueError(
                f"[{key}] starts a section, and a recipe has none but [opponents] and [[variants]]"
            )
        if isinstance(value, dict) and any(isinstance(each, dict) for each in value.values()):
            raise BadValueError("put an opponent whose name has a dot in quotes")
        if name == "variants" and isinstance(value, list):
            value = [_normalised(each) if isinstance(each, dict) else each for each in value]
        texts = [
            item
            for item in (value if isinstance(value, list | dict) else [value])
            if isinstance(item, str)
        ]
        if any(character < " " for text in texts for character in text):
            raise BadValueError(f"a backslash in {key} was read as an escape: use single quotes")
        if name in values:
            raise BadValueError(f"{name!r} is given twice")
        values[name] = None if isinstance(value, str) and value.lower() == "none" else value
    return values
