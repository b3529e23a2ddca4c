"""The files that describe the package agree with it. test_install.py installs it."""

import re
import tomllib
from pathlib import Path

import tenpennies_env as tp

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def test_every_package_is_listed():
    folders = {
        file.parent.relative_to(ROOT).as_posix().removeprefix("tenpennies_env").strip("/")
        for top in ("tenpennies_env", "training", "models")
        for file in (ROOT / top).rglob("*.py")
    }
    packages = {f"tenpennies_env/{folder}".rstrip("/").replace("/", ".") for folder in folders}
    assert set(PYPROJECT["tool"]["setuptools"]["packages"]) == packages


def test_the_lowest_constraints_are_the_declared_floors():
    project = PYPROJECT["project"]
    declared = project["dependencies"] + [
        line for extra in ("train", "web") for line in project["optional-dependencies"][extra]
    ]
    bounded = [line for line in declared if ">=" in line and not line.startswith("torch>")]
    floors = {line.replace(">=", "==") for line in bounded}
    assert floors <= set((ROOT / "constraints-lowest.txt").read_text().splitlines())


def test_rllibs_gymnasium_is_allowed():
    floor = re.search(r"gymnasium>=([\d.]+)", " ".join(PYPROJECT["project"]["dependencies"]))
    assert [int(number) for number in floor[1].split(".")] <= [1, 2, 2]


def test_the_citation_names_this_version():
    assert f"\nversion: {tp.__version__}\n" in (ROOT / "CITATION.cff").read_text()
