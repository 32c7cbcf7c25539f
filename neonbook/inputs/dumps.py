"""Tensors dumped by a test program: `.npy` files, or bare bytes."""

import math

import numpy as np
from numpy.typing import DTypeLike

from neonbook.inputs.paths import PathLike, existing_file


def load_dump(path: PathLike, dtype: DTypeLike, shape: tuple[int, ...] | None) -> np.ndarray:
    """Read a `.npy` file as it describes itself, or any other file as bare values.

    Parameters
    ----------
    path : str or Path
        The dump. Its contents, not its name, say whether it is a `.npy` file.
    dtype : dtype
        The type of a raw dump's values.
    shape : tuple of int, or None
        The (height, width, channels) of one image in a raw dump, which may hold several.

    Returns
    -------
    ndarray
        For a raw dump, ``[images, *shape]``.
    """
    file = existing_file(path)
    name = repr(str(file))
    with file.open("rb") as stream:
        start = stream.read(len(np.lib.format.MAGIC_PREFIX))
    if start == np.lib.format.MAGIC_PREFIX:
        try:
            # Mapping checks the header against the file's size before anything is allocated.
            return np.array(np.load(file, mmap_mode="r"))
        except MemoryError:
            raise
        except Exception as error:  # a damaged header fails in NumPy's parser in many ways
            raise ValueError(
                f"{name} is a truncated or damaged .npy file, or holds Python objects ({error}); "
                "write it again with np.save"
            ) from error
    if file.suffix.lower() in (".npy", ".npz", ".txt", ".csv"):
        raise ValueError(
            f"{name} is neither a .npy array nor, by its name, a raw dump; "
            "save one array with np.save, or its bare bytes as a .bin file"
        )
    if shape is None:
        raise ValueError(f"{name} is a raw dump, whose shape is not known; give the shape")
    size, image_size = file.stat().st_size, math.prod(shape) * np.dtype(dtype).itemsize
    if size == 0 or image_size == 0 or size % image_size:
        raise ValueError(
            f"{name} has {size:,} bytes, but {'×'.join(map(str, shape))} {np.dtype(dtype)} values "
            f"take {image_size:,}; check the layer and the shape"
        )
    return np.fromfile(file, dtype).reshape(-1, *shape)
