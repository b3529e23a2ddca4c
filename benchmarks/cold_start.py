"""From an empty cache of compiled code to the end of the README's example."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_README = Path(__file__).parents[1] / "README.md"


def cold_seconds(code: Path | None = None) -> float:
    """With the package in the folder `code`, or else the installed one."""
    example = re.findall(r"```python\n(.*?)```", _README.read_text("utf-8"), re.DOTALL)[0]
    with tempfile.TemporaryDirectory() as empty:
        variables = os.environ | {"NUMBA_CACHE_DIR": empty, "PYTHONPATH": str(code or "")}
        start = time.perf_counter()
        subprocess.check_output([sys.executable, "-c", example], cwd=empty, env=variables)
        return time.perf_counter() - start
