"""What the transposes compute."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def transpose(a: ArrayLike) -> NDArray[Any]:
    """`[m, n]` to `[n, m]`."""
    return np.asarray(a).T.copy()


def transpose_knc2nsck(a: ArrayLike) -> NDArray[Any]:
    """`[k, n, c]` to `[n, c, k]`."""
    return np.asarray(a).transpose(1, 2, 0).copy()
