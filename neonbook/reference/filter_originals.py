"""Where Compute Library 20.08's convolution departs from the specification, fault by fault."""

from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from neonbook.operators.arrays import Array
from neonbook.operators.filter_taps import default_scale
from neonbook.reference.filters import divided, padded, saturated, window_sums

FAULTS = {
    "float_reciprocal": "multiplies by float32(1 / scale) and truncates, in place of dividing",
    "false_separable": "never checks the first row when it tests a kernel for separability",
    "rectangle_scale0": "divides by zero when a rectangular kernel has scale 0",
    "single_row": "gives an image of one row no border above or below, but the row itself",
}


def filter2d(
    image: ArrayLike,
    kernel: ArrayLike,
    *,
    scale: int = 0,
    border: str = "replicate",
    border_value: int = 0,
    dtype: DTypeLike = np.uint8,
    faults: Collection[str] = tuple(FAULTS),
) -> Array:
    """Filter as the original does, or with only those of its `FAULTS` that are named.

    Examples
    --------
    >>> filter2d([[255]] * 2, [[1, 1, 1], [1, 33, 1], [1, 1, 1]]).ravel()
    array([254, 254], dtype=uint8)
    """
    if unknown := set(faults) - set(FAULTS):
        raise ValueError(f"faults must come from {list(FAULTS)}, not {sorted(unknown)}")
    taps = np.asarray(kernel, np.int64)
    rows, cols = taps.shape
    if not ("rectangle_scale0" in faults and rows != cols):
        scale = scale or default_scale(taps)
    if "false_separable" in faults:
        taps = taps_as_separated(taps)
    pixels = padded(image, taps.shape, border, border_value)
    if "single_row" in faults and np.shape(image)[0] == 1 and border != "undefined":
        pixels[:] = pixels[rows // 2]
    sums = window_sums(pixels, taps)
    if scale == 0 or "float_reciprocal" in faults:
        return saturated(times_reciprocal(sums, scale), dtype)
    return saturated(divided(sums, scale), dtype)


def times_reciprocal(sums: Array, scale: int) -> Array:
    """Scale in float32 and truncate. Arm converts the NaN of 0 × infinity to 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scaled = sums.astype(np.float32) * (np.float32(1) / np.float32(scale))
    return np.trunc(np.nan_to_num(scaled))


def taps_as_separated(taps: Array) -> Array:
    """Give the kernel that the original applies once it has tried to separate `taps`."""
    first = taps[0]
    if taps.shape not in ((5, 5), (7, 7), (9, 9)) or not first.any():
        return taps
    pivot = min(np.flatnonzero(first), key=lambda j: abs(first[j]))
    product = np.outer(taps[:, pivot], np.trunc(first / first[pivot]).astype(np.int64))
    return product if np.array_equal(product[1:], taps[1:]) else taps
