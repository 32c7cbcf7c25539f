"""The one check of a file name that every reader shares."""

import errno
import os
from pathlib import Path

PathLike = str | os.PathLike[str]
MAX_BYTES = 2**31  # the most that a model, as a flatbuffer or a protobuf, can address


def existing_file(path: PathLike) -> Path:
    """Return `path`, with `~` expanded, once it is known to be a regular file of at most 2 GiB."""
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
    if (size := file.stat().st_size) > MAX_BYTES:
        raise ValueError(
            f"{str(file)!r} has {size:,} bytes, and the limit is 2 GiB; "
            "save only the part that you need"
        )
    return file
