"""`make test-gpu`, with the CPU in a GPU's place."""

import importlib
from pathlib import Path

import pytest
import torch


@pytest.fixture
def device(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    return importlib.import_module("benchmarks.device")


def test_without_a_gpu_it_says_so_and_fails(device, monkeypatch):
    for backend in (torch.cuda, torch.backends.mps):
        monkeypatch.setattr(backend, "is_available", lambda: False)
    with pytest.raises(SystemExit, match="No GPU, so nothing was tested"):
        device.main([])


def test_it_makes_every_check_and_prints_both_speeds(device, capsys):
    device.main(["--device=cpu", "--quick"])
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines] == ["ok", "cpu:", "cpu:", "ok", "ok", "ok"]


@pytest.mark.parametrize("gap", [0.5, float("nan")])
def test_a_result_that_differs_fails(gap, device, monkeypatch):
    monkeypatch.setattr(device, "differences", lambda *_: [("the wins", gap, 0.1)])
    with pytest.raises(SystemExit, match="1 of the results on cpu differ"):
        device.main(["--device=cpu"])
