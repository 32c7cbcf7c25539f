"""What a filter's taps imply, before any pixel is read: scale, range and separability."""

from math import gcd
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neonbook.operators.integers import fits

SIDES = (1, 3, 5, 7, 9)
BORDERS = ("replicate", "constant", "reflect101", "undefined")
PIXEL_RANGE = (0, 255)


def flattened(taps: ArrayLike) -> list[int]:
    """List the taps as Python's integers, which cannot overflow and are quick for so few."""
    return list(np.asarray(taps, np.int64).ravel().tolist())


def default_scale(taps: ArrayLike) -> int:
    """Give the divisor that `scale=0` stands for: the one that keeps a flat image as bright."""
    return max(1, abs(sum(flattened(taps))))


def sum_range(taps: ArrayLike, values: tuple[int, int] = PIXEL_RANGE) -> tuple[int, int]:
    """Give the least and the greatest sum that `taps` can make of `values`.

    Examples
    --------
    >>> sum_range([-1, 0, 2])
    (-255, 510)
    """
    flat = flattened(taps)
    up = sum([tap for tap in flat if tap > 0])
    down = sum(flat) - up
    return up * values[0] + down * values[1], up * values[1] + down * values[0]


def intermediate_dtype(row: ArrayLike) -> np.dtype[Any]:
    """Give the narrowest of uint16, int16 and int32 that holds every sum of `row`.

    Examples
    --------
    >>> [intermediate_dtype(row).name for row in ([1, 2, 1], [-1, 0, 1], [99, 99, 99])]
    ['uint16', 'int16', 'int32']
    """
    low, high = sum_range(row)
    for dtype in (np.uint16, np.int16):
        if fits(dtype, low, high):
            return np.dtype(dtype)
    return np.dtype(np.int32)


def factors(kernel: ArrayLike) -> tuple[list[int], list[int]] | None:
    """Find `row` and `col` whose outer product is the whole kernel, if there are such.

    Examples
    --------
    >>> factors([[1, 0, -1], [2, 0, -2], [1, 0, -1]])
    ([1, 0, -1], [1, 2, 1])
    >>> factors([[2, 3, 2], [1, 1, 1], [1, 1, 1]]) is None
    True
    """
    lines = np.asarray(kernel, np.int64).tolist()
    first = next((line for line in lines if any(line)), None)
    if first is None:
        return None
    common = gcd(*first) * (-1 if sum(first) < 0 else 1)
    row = [tap // common for tap in first]
    largest = row.index(max(row))
    col = [line[largest] // row[largest] for line in lines]
    matches = all(line == [c * r for r in row] for c, line in zip(col, lines, strict=True))
    return (row, col) if matches else None
