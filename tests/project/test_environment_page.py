"""The tables of docs/reference/environment.md and docs/rules.md against the code."""

import math
from pathlib import Path

import pytest

from tenpennies_env.core.observation.layout import (
    HIDDEN_BLOCKS,
    OBSERVATION_BLOCKS,
    OBSERVATION_SIZE,
)
from tenpennies_env.core.rules import contracts

DOCS = Path(__file__).parents[2] / "docs"


def block_table(blocks, start):
    rows = ["| block | indices | shape | values | meaning |", "|---|---|---|---|---|"]
    for block in blocks:
        stop = start + math.prod(block.shape)
        shape = " x ".join(map(str, block.shape)) or "1"
        values = "digits" if block.is_number else f"0-{block.high}"
        rows.append(f"| `{block.name}` | `{start}:{stop}` | {shape} | {values} | {block.meaning} |")
        start = stop
    return "\n".join(rows)


@pytest.mark.parametrize(
    ("blocks", "start"),
    [(OBSERVATION_BLOCKS, 0), (HIDDEN_BLOCKS, OBSERVATION_SIZE)],
    ids=["observation", "state"],
)
def test_the_page_lists_the_blocks_as_the_code_lays_them_out(blocks, start):
    table = block_table(blocks, start)
    page = (DOCS / "reference" / "environment.md").read_text(encoding="utf-8")
    assert f"\n\n{table}\n\n" in page, f"the table should read:\n{table}"


@pytest.mark.parametrize("number", range(1, 8))
def test_the_rules_page_gives_the_engines_contracts(number):
    wilds = "jokers" if contracts.WILD_KINDS[number] == 1 else "jokers, aces, twos"
    limit = contracts.WILD_LIMIT[number]
    row = f"| {number} | {contracts.contract_name(number)} | {wilds} | {limit} |"
    assert row in (DOCS / "rules.md").read_text(encoding="utf-8")
