"""The tutorial runs in a notebook's kernel, with a shorter training."""

from pathlib import Path

import nbclient
import nbformat

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.ipynb"
SHORTER = {"5_000_000": "32_768", "games=100": "games=4", "games=200": "games=4"}


def test_the_tutorial_shows_what_it_says(tmp_path):
    notebook = nbformat.read(TUTORIAL, as_version=4)
    assert all(cell.outputs for cell in notebook.cells if cell.cell_type == "code")
    for long, short in SHORTER.items():
        assert any(long in cell.source for cell in notebook.cells)
        for cell in notebook.cells:
            cell.source = cell.source.replace(long, short)
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    table, moves, bot, _, plot, result, review, page = (
        cell.outputs[-1] for cell in notebook.cells if cell.cell_type == "code"
    )
    assert "image/png" in table.data
    assert "['draw', 'buy']" in moves.text
    assert "MyBot against greedy" in bot.text
    assert "image/png" in plot.data
    assert "against expert" in result.text
    assert review.output_type == "stream"
    assert "text/html" in page.data
