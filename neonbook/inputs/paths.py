"""The one check of a file name that every reader shares."""

import errno
import os
from pathlib import Path

PathLike = str | os.PathLike[str]


def existing_file(path: PathLike) -> Path:
    """Return `path`, with `~` expanded, once it is known to be a regular file."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file name, as a str or a Path, not {type(path).__name__}")
    # Path.expanduser raises for a file called "~draft.png"; this one leaves such a name alone.
    file = Path(os.path.expanduser(path))  # noqa: PTH111
    if file.is_dir():
        raise IsADirectoryError(errno.EISDIR, "This is a folder; name a file in it", str(file))
    if not file.exists():
        raise FileNotFoundError(errno.ENOENT, "No such file", str(file.absolute()))
    if not file.is_file():
        raise ValueError(f"{str(file)!r} is a pipe or a device; save its contents to a file first")
    return file
