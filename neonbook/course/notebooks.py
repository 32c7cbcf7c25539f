"""The notebooks that ship with the package, and the reader's own copies of them."""

import os
from pathlib import Path

from neonbook.course.folders import write_whole, writing_to

_PACKAGE = Path(__file__).resolve().parents[1]


def shipped_notebooks() -> list[Path]:
    """List the course's notebooks in reading order."""
    # A wheel holds them inside the package, and a checkout beside it.
    for folder in (_PACKAGE / "notebooks", _PACKAGE.parent / "notebooks"):
        if notebooks := sorted(folder.glob("*.ipynb")):
            return notebooks
    raise FileNotFoundError("this copy of neonbook has no notebooks; install it again")


def copy_notebooks(folder: Path) -> list[Path]:
    """Copy into `folder` the notebooks that it lacks, and list those copies.

    Nothing that is there already is touched, so after an interruption it is safe to run again.
    """
    with writing_to(folder):
        missing = [book for book in shipped_notebooks() if not os.path.lexists(folder / book.name)]
        return [write_whole(folder / book.name, book.read_bytes()) for book in missing]


def unchanged_copies(folder: Path) -> list[Path]:
    """List the notebooks in `folder` that are byte for byte the shipped ones."""
    return [
        copy
        for notebook in shipped_notebooks()
        if (copy := folder / notebook.name).is_file() and copy.read_bytes() == notebook.read_bytes()
    ]
