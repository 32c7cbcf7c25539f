"""Whole numbers: rounding a size up, and whether values fit a type."""

from typing import Any

import numpy as np


def ceil_div(size: int, piece: int) -> int:
    """Count the pieces that cover `size`.

    Examples
    --------
    >>> ceil_div(8, 4), ceil_div(9, 4)
    (2, 3)
    """
    return -(-size // piece)


def round_up(size: int, piece: int) -> int:
    """Give the length of the fewest whole pieces that cover `size`."""
    return ceil_div(size, piece) * piece


def fits(dtype: Any, *values: int) -> bool:
    """Say whether the integer type `dtype` holds every one of `values`.

    Examples
    --------
    >>> fits(np.int8, -128, 127), fits(np.uint8, -1, 127)
    (True, False)
    """
    limits = np.iinfo(dtype)
    return limits.min <= min(values) and max(values) <= limits.max
