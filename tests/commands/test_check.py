import csv

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from neonbook import exercises
from neonbook.cli import main
from neonbook.exercises.cells import with_exercises
from neonbook.exercises.classroom import Kernels, examine
from neonbook.exercises.results import VARIABLE


def answered(name, right="", wrong=""):
    return f"{exercises.solution(name).code.replace(right, wrong)}\nexercises.check({name})"


def save(path, *sources):
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=[*map(new_code_cell, sources)]), path)
    return path


def table(folder, *arguments):
    status = main(["check", *map(str, arguments), "--csv", str(folder / "marks.csv")])
    with (folder / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return status, list(csv.DictReader(file))


def test_a_class_is_tabulated_and_its_files_are_left_alone(tmp_path, capsys):
    folder = tmp_path / "class of '27"
    cells = with_exercises("01_lanes", [])
    cells[3].source = answered("add_vectors")
    cells[5].source = answered("lighten_pixels", "vqaddq", "vaddq")
    cells[7].source = "def multiply_wide(:"
    cells.append(new_code_cell("open('notes.txt', 'w').close()"))
    notebook = new_notebook(cells=cells)
    notebook.metadata.kernelspec = {"name": "not installed"}
    folder.mkdir()
    text = nbformat.v4.writes(notebook).replace("\n", "\r\n")
    (folder / "a.ipynb").write_bytes(text.encode("utf-8-sig"))
    (folder / "b.ipynb").write_text("not a notebook")
    (folder / "c.ipynb").write_text("[1, 2]")
    save(folder / ".ipynb_checkpoints" / "a-checkpoint.ipynb")
    before = {path: path.read_bytes() for path in folder.rglob("*.*") if path.is_file()}

    status, (first, *others) = table(tmp_path, folder, tmp_path / "missing.ipynb")
    statuses = [first[name] for name in exercises.LESSONS["01_lanes"]]
    assert statuses == ["passed", "failed", "not run", "not tried"]
    assert first["notes"] == "cell 8 raised an error"
    assert [row["notes"][:14] for row in others] == [*["is not a Jupyt"] * 2, "cannot be read"]
    assert status == 1
    assert "1 of 4" in capsys.readouterr().out
    assert before == {path: path.read_bytes() for path in folder.rglob("*.*") if path.is_file()}


@pytest.mark.parametrize(
    ("trouble", "note"),
    [
        ("time.sleep(600)", "cell 2 ran past 3 s"),
        ("os._exit(1)", "cell 2 crashed"),
        ("exit()", "cell 2 raised an error"),
    ],
)
def test_exercises_after_a_bad_cell_still_count(tmp_path, trouble, note):
    # This stands in for a check, which could itself pass the time limit on a busy machine.
    passing = f"print('add_vectors passed', file=open(os.environ[{VARIABLE!r}], 'a'), flush=True)"
    path = save(tmp_path / "a.ipynb", "import os, time", trouble, passing)
    status, (row,) = table(tmp_path, path, "--timeout", 3)
    assert (status, row["add_vectors"], row["notes"]) == (0, "passed", note)


@pytest.mark.parametrize("option", [("--timeout", "0"), ("--jobs", "0"), ("--csv", "a.ipynb")])
def test_a_bad_option_is_named_before_anything_is_written(tmp_path, monkeypatch, capsys, option):
    monkeypatch.chdir(tmp_path)
    before = save(tmp_path / "a.ipynb").read_bytes()
    assert main(["check", "a.ipynb", *option]) == 1
    assert option[0] in capsys.readouterr().err
    assert (tmp_path / "a.ipynb").read_bytes() == before


def test_an_interrupt_does_not_wait_for_a_running_notebook(tmp_path):
    path, kernels = save(tmp_path / "a.ipynb", "__import__('time').sleep(600)"), Kernels()
    kernels.stop()
    assert "crashed" in examine(path, 60, kernels).notes[0]
    assert [process.poll() is not None for process in kernels.processes] == [True]
