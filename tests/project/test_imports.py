"""Who may import what, and how little `--help` needs."""

import ast
import graphlib
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import tenpennies_env as tp
from tenpennies_env import training
from tenpennies_env.cli import COMMANDS

ROOT = Path(__file__).parents[2]
LAYERS = [
    "exceptions files machine plotting processes progress stop_signals",
    "core models",
    "text",
    "records",
    "agents render",
    "older_releases",
    "envs",
    "evaluation",
    "web",
    "training",
    "cli",
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer.split()}


def imported_names(file):
    """Every dotted name that a file imports, even inside a function."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.fixture(scope="module")
def imports():
    """For each part of the package, the other parts and the libraries that it imports."""
    found = defaultdict(set)
    for file in [*ROOT.glob("tenpennies_env/**/*.py"), *ROOT.glob("training/**/*.py")]:
        part = file.relative_to(ROOT).as_posix().removeprefix("tenpennies_env/").split("/")[0]
        if not part.startswith("__"):
            names = {name.removeprefix("tenpennies_env.") for name in imported_names(file)}
            found[part.removesuffix(".py")] |= {name.split(".")[0] for name in names} - {part}
    return found


def test_imports_point_one_way(imports):
    assert "core" in imports["envs"]
    upwards = [
        (part, used)
        for part, names in imports.items()
        for used in names & HEIGHT.keys()
        if HEIGHT[used] > HEIGHT[part]
    ]
    assert upwards == []
    graphlib.TopologicalSorter(imports).prepare()  # raises on a cycle within a layer


def test_only_the_top_layer_uses_the_public_names(imports):
    # They lead to any layer, so they would hide an upward import.
    public = {*tp.__all__, "tenpennies_env"}
    assert {part for part, names in imports.items() if names & public} <= {"cli"}


def test_the_core_needs_only_numpy_and_numba(imports):
    assert imports["core"] - sys.stdlib_module_names == {
        "numpy",
        "numba",
        "llvmlite",
        "files",
        "machine",
        "exceptions",
    }


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda file: file.name)
def test_an_example_uses_no_private_module(example):
    ours = {name for name in imported_names(example) if name.startswith("tenpennies_env")}
    assert ours - {f"tenpennies_env.training.{name}" for name in training.__all__} == {
        "tenpennies_env"
    }


def test_help_imports_neither_numba_nor_torch():
    script = f"""
import contextlib, sys
from tenpennies_env.cli import main

for command in [[], *([name] for name in {COMMANDS})]:
    with contextlib.suppress(SystemExit):
        main([*command, "--help"])
sys.exit(" ".join({{"numba", "torch", "matplotlib"}} & sys.modules.keys()) or 0)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("usage: tenpennies") == 1 + len(COMMANDS)


def test_no_modules_import_each_other_in_a_circle():
    def module_of(file):
        parts = file.relative_to(ROOT).with_suffix("").parts
        return ".".join(("tenpennies_env",) * (parts[0] == "training") + parts)

    files = [*ROOT.glob("tenpennies_env/**/*.py"), *ROOT.glob("training/**/*.py")]
    modules = {module_of(file).removesuffix(".__init__"): file for file in files}
    del modules["tenpennies_env"]  # every import passes through it
    uses = {
        module: {part for name in imported_names(file) for part in (name, name.rpartition(".")[0])}
        & modules.keys()
        for module, file in modules.items()
    }
    assert (
        "tenpennies_env.evaluation.reports.text_report" in uses["tenpennies_env.evaluation.results"]
    )
    graphlib.TopologicalSorter(uses).prepare()


def test_the_environments_need_nothing_of_the_agent_for_stable_baselines():
    names = {
        name for file in ROOT.glob("tenpennies_env/envs/*.py") for name in imported_names(file)
    }
    assert not [name for name in names if ".agents.sb3" in name]
