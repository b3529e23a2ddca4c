"""A kernel may use only its own folder and the core, because its cache is keyed on those."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMPILERS = {
    "kernel",
    "exclusive_kernel",
    "compiled",
    "inlined",
    "python_or_compiled",
    "pasted",
}


def names_in(node):
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def home_of(module, root):
    path = module.replace(".", "/").replace("tenpennies_env/training", "training")
    return (root / path).with_suffix(".py")


def definitions(file):
    """For each top-level name, the module that it comes from or the names that make it."""
    found = {}
    for node in ast.parse(file.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("tenpennies_env"):
            found |= {each.asname or each.name: (node.module, each.name) for each in node.names}
        elif isinstance(node, ast.FunctionDef):
            found[node.name] = set().union(*map(names_in, node.body))
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            found |= dict.fromkeys(set().union(*map(names_in, targets)), names_in(node.value))
    return found


def trespasses(file, root):
    """The files outside its folder and the core that a file's compiled code reaches."""
    waiting = [
        (file, node.name)
        for node in ast.parse(file.read_text(encoding="utf-8")).body
        if isinstance(node, ast.FunctionDef)
        and COMPILERS & set().union(*map(names_in, node.decorator_list))
    ]
    seen, outside, known = set(), set(), {}
    while waiting:
        place, name = reference = waiting.pop()
        is_in_the_core = place.is_relative_to(root / "tenpennies_env/core")
        if reference in seen or (is_in_the_core and place != file):
            continue
        seen.add(reference)
        if place.parent != file.parent:
            outside.add(place.name)
            continue
        made_of = (known.get(place) or known.setdefault(place, definitions(place))).get(name, ())
        if made_of and isinstance(made_of, tuple):
            module, original = made_of
            is_module = not home_of(module, root).exists()
            waiting.append(
                (home_of(f"{module}.{original}" if is_module else module, root), original)
            )
        else:
            waiting += [(place, used) for used in made_of]
    return outside


def test_no_kernel_reaches_outside():
    files = [*ROOT.glob("tenpennies_env/**/*.py"), *ROOT.glob("training/**/*.py")]
    assert {file.name: found for file in files if (found := trespasses(file, ROOT))} == {}


@pytest.mark.parametrize("use", ["LIMIT", "DOUBLE", "HANDED_ON"])
def test_a_constant_from_elsewhere_is_noticed_however_it_comes(use, tmp_path):
    (tmp_path / "training").mkdir()
    (tmp_path / "tenpennies_env").mkdir()
    (tmp_path / "tenpennies_env/far.py").write_text("LIMIT = 1")
    (tmp_path / "training/near.py").write_text("from tenpennies_env.far import LIMIT as HANDED_ON")
    (tmp_path / "training/fast.py").write_text(
        "from tenpennies_env.far import LIMIT\n"
        "from tenpennies_env.training.near import HANDED_ON\n"
        f"DOUBLE = 2 * LIMIT\n@kernel\ndef step():\n    return {use}\n"
    )
    assert trespasses(tmp_path / "training/fast.py", tmp_path) == {"far.py"}
