import errno
import os
import sysconfig
from pathlib import Path

import pytest

import neonbook
from neonbook.cli import main
from neonbook.course.notebooks import shipped_notebooks

SHIPPED = {notebook.name: notebook.read_bytes() for notebook in shipped_notebooks()}
FIRST = min(SHIPPED)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_copies_lie_directly_in_a_new_folder_with_spaces(tmp_path, capsys):
    folder = tmp_path / "my work" / "it's néon"
    assert main(["init", str(folder)]) == 0
    assert contents(folder) == SHIPPED
    assert "neonbook lab '" in capsys.readouterr().out


@pytest.mark.parametrize("edit", [b"my answer", b""])
def test_edits_are_kept_and_named(tmp_path, capsys, edit):
    (tmp_path / FIRST).write_bytes(edit)
    assert main(["init", str(tmp_path)]) == 0
    assert contents(tmp_path) == SHIPPED | {FIRST: edit}
    assert f"Kept your own {FIRST}." in capsys.readouterr().out


def test_a_link_to_a_missing_file_is_neither_followed_nor_replaced(tmp_path):
    (tmp_path / FIRST).symlink_to(tmp_path / "unmounted")
    assert main(["init", str(tmp_path)]) == 0
    assert (tmp_path / FIRST).is_symlink()
    assert not (tmp_path / "unmounted").exists()


@pytest.mark.parametrize(
    ("fault", "status"), [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "disk full"), 1)]
)
def test_an_interrupted_copy_leaves_no_half_notebook(tmp_path, monkeypatch, fault, status):
    write = Path.write_bytes

    def write_half(path, data):
        write(path, data[: len(data) // 2])
        raise fault

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_half)
        assert main(["init", str(tmp_path)]) == status
    assert contents(tmp_path) == {}
    assert main(["init", str(tmp_path)]) == 0
    assert contents(tmp_path) == SHIPPED


def test_a_read_only_folder_is_one_line_of_advice(tmp_path, monkeypatch, capsys):
    def refuse(path, data):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    tmp_path.chmod(0o555)
    if os.geteuid() == 0:  # root may write anywhere
        monkeypatch.setattr(Path, "write_bytes", refuse)
    assert main(["init", str(tmp_path)]) == 1
    assert "(Permission denied); name another folder" in capsys.readouterr().err
    assert contents(tmp_path) == {}


def test_a_file_is_not_taken_for_the_folder(tmp_path, capsys):
    (tmp_path / "notes").write_bytes(b"mine")
    assert main(["init", str(tmp_path / "notes")]) == 1
    assert "is a file" in capsys.readouterr().err
    assert contents(tmp_path) == {"notes": b"mine"}


@pytest.mark.parametrize("place", [neonbook.__path__[0], sysconfig.get_path("platlib")])
def test_installed_packages_are_no_place_for_work(tmp_path, capsys, place):
    (tmp_path / "link").symlink_to(place)
    assert main(["init", str(tmp_path / "link" / "mine")]) == 1
    assert "installed packages" in capsys.readouterr().err
    assert not Path(place, "mine").exists()
