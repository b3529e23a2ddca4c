"""Settings that must be in place before numba, numpy or torch is imported, and shared fixtures."""

import gc
import os
import sys

import pytest

# Those libraries hold a great many objects, which every full collection visits.
gc.set_threshold(100_000)

# An index out of range in compiled code then fails a test instead of corrupting memory.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

# Tests run side by side, so each keeps to one thread.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


@pytest.fixture
def in_a_scratch_folder(tmp_path, monkeypatch):
    """Loading a user's module adds its folder to sys.path, so that is put back too."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
