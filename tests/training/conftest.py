"""What every test of training starts with."""

import tempfile

import pytest

from tenpennies_env.training.run_folders import logs


@pytest.fixture(autouse=True)
def away_from_the_checkout(in_a_scratch_folder, tmp_path_factory, monkeypatch):
    """These tests name their run folders by relative paths, and some runs save elsewhere."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.getbasetemp()))


@pytest.fixture(autouse=True)
def with_a_blank_curve(request, monkeypatch):
    """Every save draws curve.png, which takes longer than most of these runs train."""
    if not request.node.get_closest_marker("draws_curve"):
        monkeypatch.setattr(logs, "curve_png", lambda _: b"")
