"""Writing into a reader's folder, so that neither a fault nor an interruption loses anything."""

import os
import site
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Make `folder`, and turn a failure to write inside the block into advice."""
    package = str(Path(__file__).parents[1])
    installed = (package, *site.getsitepackages(), site.getusersitepackages())
    if any(folder.resolve().is_relative_to(Path(place).resolve()) for place in installed):
        raise ValueError(
            f"{str(folder)!r} is among the installed packages, where an upgrade would delete "
            "your work; name a folder of your own"
        )
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{str(folder)!r} is a file; name a folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise type(error)(
            f"cannot write to {str(folder)!r} ({error.strerror}); name another folder"
        ) from error


def write_whole(target: Path, data: bytes) -> Path:
    """Write all of `data` or nothing: half a file would pass for the reader's work, and stay."""
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(data)
        return draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
