"""The package in a new virtual environment, used far from the checkout: `make test-install`."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.install


def run(*command, cwd, succeeds=True):
    # These installs skip pip's slow compilation, so Python must be free to keep its own.
    unwanted = ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH")
    env = {name: value for name, value in os.environ.items() if name not in unwanted}
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result.stdout if succeeds else result.stderr


@pytest.fixture
def source(tmp_path):
    """The working tree without what git ignores, so that no old build can stand in for a file."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "source" / name)
    return tmp_path / "source"


def wheel(source):
    run(sys.executable, "-m", "build", cwd=source)  # by way of the source distribution
    return next(source.glob("dist/*.whl"))


def git_url(source):
    git = ("git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false")
    for command in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        run(*git, *command, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_install_evaluates_without_torch_and_trains_with_it(package, source, tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    python, tenpennies = tmp_path / "venv/bin/python", tmp_path / "venv/bin/tenpennies"
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    pip = (sys.executable, "-m", "pip", "--python", python)
    run(*pip, "install", "--no-compile", package(source), cwd=tmp_path)

    def files(folder):
        found = (file for file in folder.rglob("*") if file.is_file())
        return {file.relative_to(folder) for file in found if file.suffix != ".pyc"}

    expected = files(source / "tenpennies_env")
    expected |= {top / file for top in ("training", "models") for file in files(source / top)}
    assert files(site / "tenpennies_env") == expected >= {Path("py.typed")}
    assert not [name for name in ("training", "models", "torch") if (site / name).exists()]
    shutil.rmtree(source)

    def win_rate(agent):
        flags = ("--against", "random", "--games", "20", "--json")
        return json.loads(run(tenpennies, "evaluate", agent, *flags, cwd=tmp_path))["win_rate"]

    assert win_rate("champion") > 0.9
    train = (tenpennies, "train", "--players", "2", "--steps", "20000", "--games", "0")
    refusal = run(*train, "--out", "run", cwd=tmp_path, succeeds=False)
    assert "tenpennies-env[train]" in refusal
    assert "Traceback" not in refusal
    assert "[web]" in run(tenpennies, "serve", cwd=tmp_path, succeeds=False)

    # Borrow the extra from this environment, since torch is large. The install still comes first.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(*train, "--out", "run", cwd=tmp_path)
    assert 0 <= win_rate("run") <= 1
