"""Every explorer of every notebook, swept in a real kernel."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

TESTS = Path(__file__).parents[1]
NOTEBOOKS = sorted((TESTS.parent / "notebooks").glob("*.ipynb"))
SWEEP = f"""
import sys
sys.path.insert(0, {str(TESTS)!r})
from support.sweep import sweep_all
sweep_all()
"""


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_no_control_raises_or_is_dead(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(SWEEP))
    client = NotebookClient(notebook, timeout=900, store_widget_state=False)
    client.execute(cwd=tmp_path)
    assert notebook.cells[-1].execution_count


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_saved_notebook_is_small_and_holds_no_widget_state(path):
    assert path.stat().st_size < 1_000_000
    assert "widgets" not in nbformat.read(path, as_version=4).metadata
