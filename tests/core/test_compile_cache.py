"""The cache of compiled code: never stale, never trusted unchecked, and never needed."""

import errno
import gc
import importlib
import os
import sys
from types import SimpleNamespace

import numba
import pytest

from tenpennies_env.core import kernels
from tenpennies_env.core.runtime import cache, compiling
from tenpennies_env.core.runtime.compiling import Announcer

SOURCE = """
import pathlib
from tenpennies_env.core.runtime.compiling import kernel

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
        cache.cache_folder.cache_clear()
        sys.modules.pop("cached_kernel", None)
        return importlib.import_module("cached_kernel").answer

    yield load
    cache.cache_folder.cache_clear()
    sys.modules.pop("cached_kernel", None)


def comes_from_the_cache(kernel, expected):
    assert kernel() == expected
    return bool(kernel.stats.cache_hits)


def test_a_kernel_is_cached_until_another_source_file_changes(load):
    assert not comes_from_the_cache(load(1), 1)
    assert comes_from_the_cache(load(1), 1)
    assert not comes_from_the_cache(load(2), 2)


def test_the_key_follows_all_of_the_core_and_bounds_checking(load, tmp_path, monkeypatch):
    (tmp_path / "core/rules").mkdir(parents=True)
    monkeypatch.setattr(cache, "_CORE", tmp_path / "core")
    for source, checks_bounds in [("old", 1), ("new", 1), ("new", 0)]:
        (tmp_path / "core/rules/moves.py").write_text(source)
        monkeypatch.setattr(numba.config, "BOUNDSCHECK", checks_bounds)
        assert not comes_from_the_cache(load(1), 1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda code: b"",
        lambda code: code[: len(code) // 2],
        lambda code: code[:200] + bytes(300) + code[500:],
    ],
)
def test_a_damaged_entry_is_rebuilt(damage, load, tmp_path):
    load(1)()
    (entry,) = tmp_path.rglob("*.nbc")
    entry.write_bytes(damage(entry.read_bytes()))
    assert not comes_from_the_cache(load(1), 1)
    assert comes_from_the_cache(load(1), 1)


def test_processors_of_different_kinds_share_no_entry(load, monkeypatch):
    kernel = load(1)
    kernel()
    with monkeypatch.context() as patch:
        patch.setattr(type(kernel.targetctx.codegen()), "magic_tuple", lambda _: ("other",))
        assert not comes_from_the_cache(load(1), 1)
    assert comes_from_the_cache(load(1), 1)


def test_a_full_disk_is_passed_over(load, tmp_path, monkeypatch):
    def fsync(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    assert load(1)() == 1
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="files have no owners here")
def test_another_users_folder_is_not_used(load, tmp_path, monkeypatch):
    other = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: other)
    assert load(1)() == 1
    assert not list(tmp_path.rglob("*.nbc"))


def test_with_nowhere_to_write_a_kernel_is_simply_compiled(load, tmp_path):
    # A file in the folder's place stops even root, whom permissions would not.
    (tmp_path / "cache").write_text("")
    for _ in range(2):
        assert not comes_from_the_cache(load(3), 3)


def test_a_numba_without_the_caches_hooks_compiles_and_says_so(load, monkeypatch):
    monkeypatch.delattr(cache.CompileResult, "_rebuild")
    with pytest.warns(UserWarning, match="each process compiles"):
        assert load(4)() == 4


def test_an_option_that_numba_lacks_is_left_out():
    assert compiling._jit(lambda: 5, no_such_option=True)() == 5
    assert compiling._options()["_nrt"] is False


@pytest.mark.parametrize(("is_watched", "notices"), [(True, 1), (False, 0)])
def test_compiling_is_announced_once_and_not_in_a_log(is_watched, notices, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_watched)
    with numba.core.event.install_listener("numba:compile", Announcer()):
        numba.njit(lambda: 1)()
        assert capsys.readouterr().err == ""
    announcer = Announcer()
    ours = SimpleNamespace(data={"dispatcher": kernels.start_games})
    announcer.on_start(ours)
    announcer.on_start(ours)
    assert capsys.readouterr().err.count("Compiling") == notices


def test_the_garbage_collector_goes_on_after_compiling_even_if_that_fails():
    def broken():
        return open("file")

    broken.__module__ = "tenpennies_env.broken"
    with pytest.raises(numba.TypingError):
        numba.njit(broken)()
    assert gc.isenabled()
