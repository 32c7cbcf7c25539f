import http.client
import json
import os
import subprocess
import sys
import time

import pytest

from neonbook.cli import main
from neonbook.course.notebooks import shipped_notebooks

FIRST = shipped_notebooks()[0].name


@pytest.fixture(autouse=True)
def private_jupyter(tmp_path, monkeypatch):
    for place in ("CONFIG", "DATA", "RUNTIME"):
        monkeypatch.setenv(f"JUPYTER_{place}_DIR", str(tmp_path / place))
    monkeypatch.delenv("JUPYTER_TOKEN", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def launched(monkeypatch):
    """The command line that `lab` would have replaced itself with."""
    command = []
    monkeypatch.setattr(os, "execve", lambda _, arguments, __: command.extend(arguments))
    return command


def test_the_default_is_a_copy_in_workbook(tmp_path, launched):
    main(["lab"])
    assert f"--ServerApp.root_dir={tmp_path / 'workbook'}" in launched
    assert (tmp_path / "workbook" / FIRST).is_file()


def test_a_folder_that_holds_the_course_is_used_as_it_is(tmp_path, launched):
    (tmp_path / FIRST).write_text("mine")
    main(["lab"])
    assert f"--ServerApp.root_dir={tmp_path}" in launched
    assert (tmp_path / FIRST).read_text() == "mine"


def test_other_options_reach_jupyter(launched):
    main(["lab", "--port", "8899", "--no-browser", "--ServerApp.base_url=/neon"])
    assert {"--port=8899", "--no-browser", "--ServerApp.base_url=/neon"} <= set(launched)


def test_only_unchanged_notebooks_are_trusted(tmp_path, launched):
    import nbformat
    from nbformat.sign import NotebookNotary

    foreign = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1")])
    nbformat.write(foreign, tmp_path / FIRST)
    main(["lab"])
    books = sorted(tmp_path.glob("*.ipynb"))
    signed = [NotebookNotary().check_signature(nbformat.read(book, 4)) for book in books]
    assert signed == [False] + [True] * (len(books) - 1)


def get(server, path):
    connection = http.client.HTTPConnection(server["hostname"], server["port"], timeout=120)
    connection.request("GET", path)
    return connection.getresponse().status


def test_it_serves_the_course_on_loopback_behind_a_token(tmp_path):
    command = [sys.executable, "-m", "neonbook", "lab", "my work", "--no-browser", "--port=0"]
    with subprocess.Popen(command) as lab:
        try:
            while not (notes := [*filter(os.path.getsize, tmp_path.glob("RUNTIME/*.json"))]):
                assert lab.poll() is None
                time.sleep(0.2)
            server = json.loads(notes[0].read_text())
            assert server["hostname"] in ("localhost", "127.0.0.1")
            assert get(server, f"/api/contents/{FIRST}") == 403
            assert get(server, f"/api/contents/{FIRST}?token={server['token']}") == 200
        finally:
            lab.terminate()
