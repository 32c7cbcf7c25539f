"""The notebooks that ship with the package, and the reader's own copies of them."""

import os
import site
from pathlib import Path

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
    installed = (_PACKAGE, *site.getsitepackages(), site.getusersitepackages())
    if any(folder.resolve().is_relative_to(Path(place).resolve()) for place in installed):
        raise ValueError(
            f"{str(folder)!r} is among the installed packages, where an upgrade would delete "
            "your work; name a folder of your own"
        )
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{str(folder)!r} is a file; name a folder")
    missing = [book for book in shipped_notebooks() if not os.path.lexists(folder / book.name)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return [_copy_whole(notebook, folder / notebook.name) for notebook in missing]
    except OSError as error:
        raise type(error)(
            f"cannot write to {str(folder)!r} ({error.strerror}); name another folder"
        ) from error


def unchanged_copies(folder: Path) -> list[Path]:
    """List the notebooks in `folder` that are byte for byte the shipped ones."""
    return [
        copy
        for notebook in shipped_notebooks()
        if (copy := folder / notebook.name).is_file() and copy.read_bytes() == notebook.read_bytes()
    ]


def _copy_whole(source: Path, target: Path) -> Path:
    # Half a notebook under its own name would pass for the reader's work, and never be mended.
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(source.read_bytes())
        return draft.rename(target)
    finally:
        draft.unlink(missing_ok=True)
