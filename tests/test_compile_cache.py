"""The cache of compiled code: never stale, and never needed."""

import importlib
import sys

import pytest

from tenpennies_env.core import compiling

SOURCE = """
import pathlib
from tenpennies_env.core.compiling import kernel

ANSWER = int(pathlib.Path(__file__).with_name("constant.py").read_text())

@kernel
def answer():
    return ANSWER
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports a kernel afresh, as a new process would, with its constant in another file."""
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "cached_kernel.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)

    def load(constant):
        (tmp_path / "constant.py").write_text(str(constant))
        compiling._cache_folder.cache_clear()
        sys.modules.pop("cached_kernel", None)
        return importlib.import_module("cached_kernel").answer

    yield load
    compiling._cache_folder.cache_clear()
    sys.modules.pop("cached_kernel", None)


def test_a_kernel_is_cached_until_another_source_file_changes(load):
    assert load(1)() == 1
    again = load(1)
    assert again() == 1
    assert again.stats.cache_hits
    assert load(2)() == 2


def test_the_key_follows_the_core_and_bounds_checking(load, tmp_path, monkeypatch):
    core = tmp_path / "core"
    core.mkdir()
    monkeypatch.setattr(compiling, "_CORE", core)
    folders = set()
    for source, checks_bounds in [("old", 1), ("new", 1), ("new", 0)]:
        (core / "rules.py").write_text(source)
        monkeypatch.setattr(compiling.config, "BOUNDSCHECK", checks_bounds)
        folders.add(load(1).stats.cache_path)
    assert len(folders) == 3


def test_with_nowhere_to_write_a_kernel_is_simply_compiled(load, tmp_path):
    # A file in the folder's place stops even root, whom permissions would not.
    (tmp_path / "cache").write_text("")
    answer = load(3)
    assert answer() == 3
    assert answer.stats.cache_path is None
