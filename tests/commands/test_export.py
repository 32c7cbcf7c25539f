import os
import signal
import subprocess
import sys
import time

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from neonbook.cli import main


@pytest.fixture(autouse=True)
def in_a_folder_with_spaces(tmp_path, monkeypatch):
    (tmp_path / "my class").mkdir()
    monkeypatch.chdir(tmp_path / "my class")


@pytest.fixture
def site(tmp_path):
    return tmp_path / "hand outs"


def write(name, prose="", *code):
    nbformat.write(new_notebook(cells=[new_markdown_cell(prose), *map(new_code_cell, code)]), name)
    return name


def contents(folder):
    return {file.name: file.read_text("utf-8") for file in folder.iterdir()}


def test_pages_hold_a_fresh_run_and_link_to_each_other(site):
    prose = "# Loads & `<stores>`\n\nWhy?\n\n[on](b%20%231.ipynb#Summary) [off](c.ipynb) $x^2$"
    first = write("a.ipynb", prose, "print('<b>', 6 * 7)")
    assert main(["export", str(site), first, write("b #1.ipynb")]) == 0
    pages = contents(site)
    assert set(pages) == {"index.html", "a.html", "b #1.html"}
    assert '<a href="a.html">Loads &amp; &lt;stores&gt;</a><br>Why?' in pages["index.html"]
    assert '<a href="b%20%231.html#Summary">on</a> off <math' in pages["a.html"]
    assert "<pre>&lt;b&gt; 42\n</pre>" in pages["a.html"]
    assert '<a href="a.html">← Loads' in pages["b #1.html"]


def test_a_second_export_replaces_its_own_pages_and_nothing_else(site):
    assert main(["export", str(site), write("a.ipynb", "old words")]) == 0
    (site / "notes.html").write_text("mine")
    assert main(["export", str(site), write("a.ipynb", "new words")]) == 0
    assert "new words" in contents(site)["a.html"]
    assert contents(site)["notes.html"] == "mine"

    (site / "a.html").write_text(contents(site)["a.html"].replace("new", "my"), "utf-8")
    before = contents(site)
    assert main(["export", str(site), "a.ipynb"]) == 1
    assert contents(site) == before


@pytest.mark.parametrize("name", ["index.html", "03_transposes.html"])
@pytest.mark.parametrize("text", ["mine", ""])
def test_a_page_of_the_users_stops_it_before_anything_runs(site, capsys, name, text):
    site.mkdir()
    (site / name).write_text(text)
    assert main(["export", str(site)]) == 1
    output = capsys.readouterr()
    assert f"your own {name}" in output.err and not output.out
    assert contents(site) == {name: text}


@pytest.mark.parametrize(
    ("code", "words"),
    [("1 / 0", "raised ZeroDivisionError"), ("import os; os._exit(1)", "crashed")],
)
def test_a_failing_cell_is_named(site, capsys, code, words):
    assert main(["export", str(site), write("a.ipynb", "", code)]) == 1
    assert f"cell 2 of a.ipynb {words}" in capsys.readouterr().err
    assert contents(site) == {}


def test_an_interruption_writes_nothing_and_leaves_no_kernel(site):
    code = "import os, time; os.mkdir(f'pid {os.getpid()}'); time.sleep(300)"
    command = [sys.executable, "-m", "neonbook", "export", site, write("a.ipynb", "", code)]
    # A shell's background job inherits an ignored SIGINT.
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, **restore) as export:
        while not (marks := [name for name in os.listdir() if name.startswith("pid")]):  # noqa: PTH208
            assert export.poll() is None
            time.sleep(0.1)
        kernel = psutil.Process(int(marks[0].split()[1]))
        export.send_signal(signal.SIGINT)
        assert export.wait() == 130
        assert not export.stderr.read()
    assert not kernel.is_running()
    assert contents(site) == {}


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"nbformat": 4, "cells": [1]}', "\udcff"])
def test_a_damaged_notebook_is_named(site, tmp_path, capsys, text):
    (tmp_path / "a.ipynb").write_text(text, errors="surrogateescape")
    assert main(["export", str(site), str(tmp_path / "a.ipynb")]) == 1
    assert "a.ipynb' is not a Jupyter notebook" in capsys.readouterr().err


def test_two_pages_of_one_name_are_refused(site, capsys):
    assert main(["export", str(site), write("Index.ipynb")]) == 1
    assert "two pages would be called 'index.html'" in capsys.readouterr().err
