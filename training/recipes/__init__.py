"""Recipes: settings in a TOML file."""

import codecs
import contextlib
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from tenpennies_env.core.runtime.checks import suggestion
from tenpennies_env.exceptions import BadValueError
from tenpennies_env.files import user_path
from tenpennies_env.training.settings import Settings, check_each, settings_from

MAX_RECIPE_BYTES = 256 * 1024
_SHIPPED = Path(__file__).parent


def shipped_recipes() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.toml"))


def load_recipe(recipe: str | os.PathLike[str], **overrides: Any) -> Settings:
    """The settings of a shipped recipe, by name, or of a TOML file, with some overridden."""
    return settings_from(recipe_values(recipe), overrides)


def recipe_values(recipe: str | os.PathLike[str]) -> dict[str, Any]:
    """The settings that a recipe outputs_match, checked."""
    name = os.fspath(recipe)
    is_shipped = name in shipped_recipes() or (
        name.lower() in shipped_recipes() and not os.path.isfile(name)
    )
    path = _SHIPPED / f"{name.lower()}.toml" if is_shipped else user_path(name)
    if not path.is_file() and path.resolve().parent == _SHIPPED.parent:
        path = _SHIPPED / path.name  # where the shipped ones were, up to release 2
    if not path.is_file():
        raise FileNotFoundError(
            f"there is no recipe {name!r}.{suggestion(name, shipped_recipes())} Give a TOML "
            f"file, or one of {', '.join(shipped_recipes())}."
        )
    try:
        values = _normalised(_parsed(path))
        check_each(values)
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
        if isinstance(value, dict):
            raise BadValueError(f"[{key}] starts a section, and a recipe has none but [[variants]]")
        if name == "variants" and isinstance(value, list):
            value = [_normalised(each) if isinstance(each, dict) else each for each in value]
        texts = [
            item
            for item in (value if isinstance(value, list) else [value])
            if isinstance(item, str)
        ]
        if any(character < " " for text in texts for character in text):
            raise BadValueError(f"a backslash in {key} was read as an escape: use single quotes")
        if name in values:
            raise BadValueError(f"{name!r} is given twice")
        values[name] = None if isinstance(value, str) and value.lower() == "none" else value
    return values
