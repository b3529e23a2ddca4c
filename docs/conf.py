"""How Sphinx builds the manual. It reads the whole clone, as pages link to cards and examples."""

import dataclasses
import re
from pathlib import Path
from typing import Any

import tenpennies_env
from tenpennies_env.training import Settings

project, release, author = "tenpennies-env", tenpennies_env.__version__, "Its authors"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinxarg.ext"]
include_patterns = ["README.md", "CHANGELOG.md", "docs/**.md", "docs/*.ipynb", "models/*.md"]
exclude_patterns = [".*", "build", "node_modules", "runs"]
root_doc, default_role, smartquotes = "README", "code", False
html_theme, html_title, html_show_copyright = "furo", project, False
html_search_scorer = str(Path(__file__).with_name("search_scorer.js"))
# The tutorial is kept with its outputs. `jupyter execute --inplace` renews them.
myst_heading_anchors, nb_execution_mode = 3, "off"

autoclass_content, autodoc_typehints, napoleon_use_ivar = "both", "none", True
autodoc_inherit_docstrings, add_module_names = False, False
autodoc_default_options = {"members": True, "inherited-members": True, "undoc-members": True}
# These serve the rest of the package.
INTERNAL = {
    *("at_table", "end_with_this_round", "forfeit", "refusal", "retell", "set_totals", "states"),
    *("deck_count", "observer"),
}


def add_menu(_: Any, page: str, source: list[str]) -> None:
    """The site's menu is the README's table of pages."""
    if page == root_doc:
        for caption, links in re.findall(r"^\| (\w+) \| (\[.*) \|$", source[0], re.MULTILINE):
            pages = "\n".join(re.findall(r"\((\S+)\.(?:md|ipynb)\)", links))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n{pages}\n```\n"


def offer_download(_: Any, page: str, source: list[str]) -> None:
    """The notebook itself cannot hold this link, which Jupyter would show as plain text."""
    if page == "docs/tutorial":
        link = "To run this notebook, {download}`download it <tutorial.ipynb>`,"
        source[0] = source[0].replace("To run this notebook,", link)


def is_left_out(_: Any, kind: str, name: str, member: Any, skip: bool, __: Any) -> bool:
    """Of a class's members, only our own documented methods and properties are listed."""
    code = getattr(member, "fget", None) or getattr(member, "func", member)
    is_ours = str(getattr(code, "__module__", "")).startswith("tenpennies_env")
    is_listed = is_ours and callable(code) and code.__doc__ and name not in INTERNAL
    return skip or (kind != "module" and not is_listed)


def list_settings(_: Any, kind: str, name: str, member: Any, __: Any, lines: list[str]) -> None:
    if member is Settings:
        described = (each for each in dataclasses.fields(Settings) if each.metadata)
        lines += [f":param {each.name}: {each.metadata['help']}" for each in described]


def setup(app: Any) -> None:
    app.connect("source-read", add_menu)
    app.connect("source-read", offer_download)
    app.connect("autodoc-skip-member", is_left_out)
    app.connect("autodoc-process-docstring", list_settings)
