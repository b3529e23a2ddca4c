"""The manual's code runs as written: each page's blocks in order, in an empty folder."""

import os
import re
import subprocess
import sys
import textwrap
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
FENCE = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.MULTILINE)
NOT_CODE = {"text", "json", "toml", "bibtex", "mermaid", "{eval-rst}"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def without_setup(line):
    """A line that would set up or install is checked against the project instead of being run."""
    if line.startswith("make "):
        # `make` leaves a virtual environment, which later lines may use.
        return (
            f"(cd '{ROOT}'\n{line.replace('make', 'make -n', 1)}\n)\nln -sfn '{sys.prefix}' .venv"
        )
    if re.search(r"\bpip3? install\b", line):
        for extras in re.findall(r"(?:\.|\.whl|tenpennies-env)\[(.*?)\]", line):
            assert set(extras.replace(" ", "").split(",")) <= set(EXTRAS), line
        for file in re.findall(r" (?:-c|-r|--constraint) (\S+)", line):
            assert (ROOT / file).is_file(), line
        return ""
    return line


def run_bash(code):
    script = "\n".join(without_setup(line) for line in code.splitlines())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        env={**os.environ, "PATH": path, "MAKEFLAGS": ""},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, f"{code}\n{result.stdout}{result.stderr}"


def run_page(page):
    text = page.read_text(encoding="utf-8")
    namespace = {"__name__": "__main__"}
    for block in FENCE.finditer(text):
        language, code = block[2], textwrap.dedent(block[3])
        lines_above = text.count("\n", 0, block.start(3))
        if language == "python":
            # The padding makes a traceback name the page's own line.
            exec(compile("\n" * lines_above + code, str(page), "exec"), namespace)
        elif language == "bash":
            run_bash(code)
        else:
            assert language in NOT_CODE, f"{page}:{lines_above}: say python, bash or text"


@each_page
def test_the_code_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(page)


@each_page
def test_the_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "assert False"),
        ("bash", "false | cat\ntrue"),
        ("bash", "make no-such-target  # a comment"),
        ("bash", 'pip install ".[no-such-extra]"'),
        ("sh", "true"),
    ],
)
def test_a_broken_block_is_noticed(language, code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = tmp_path / "page.md"
    page.write_text(
        f"```bash\nmake test\ntest -d .venv\ntouch reached\n```\n```{language}\n{code}\n```\n"
    )
    with pytest.raises(AssertionError):
        run_page(page)
    assert (tmp_path / "reached").exists()
