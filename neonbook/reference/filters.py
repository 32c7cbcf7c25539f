"""The specification of image convolution: pad, sum each window, divide, saturate."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from neonbook.operators.arrays import Array
from neonbook.operators.filter_taps import default_scale, intermediate_dtype

_PAD_MODES: dict[str, Any] = {"replicate": "edge", "reflect101": "reflect"}


def padded(image: ArrayLike, window: tuple[int, ...], border: str, border_value: int = 0) -> Array:
    """Surround the image with the border that a kernel of shape `window` reaches into."""
    pixels = np.asarray(image, np.int64)
    if border == "undefined":
        return pixels
    margins = [(side // 2, side // 2) for side in window] + [(0, 0)] * (pixels.ndim - 2)
    if border == "constant" or pixels.size == 0:
        return np.pad(pixels, margins, constant_values=border_value)
    return np.pad(pixels, margins, _PAD_MODES[border])


def window_sums(pixels: Array, kernel: ArrayLike) -> Array:
    """Lay the kernel, unflipped, on each window that lies wholly within `pixels`, and sum."""
    # Under NumPy 1, an int64 tap would not widen uint8 pixels.
    pixels, taps = np.asarray(pixels, np.int64), np.asarray(kernel, np.int64)
    height, width = np.maximum(np.subtract(pixels.shape[:2], taps.shape) + 1, 0)
    sums = np.zeros((height, width, *pixels.shape[2:]), np.int64)
    for (i, j), tap in np.ndenumerate(taps):
        sums += tap * pixels[i : i + height, j : j + width]
    return sums


def divided(sums: Array, scale: int) -> Array:
    """Divide exactly, toward zero."""
    return np.sign(sums) * (np.abs(sums) // scale)


def saturated(values: Array, dtype: DTypeLike) -> Array:
    limits = np.iinfo(np.dtype(dtype).name)
    return np.clip(values, limits.min, limits.max).astype(dtype)


def filter2d(
    image: ArrayLike,
    kernel: ArrayLike,
    *,
    scale: int = 0,
    border: str = "replicate",
    border_value: int = 0,
    dtype: DTypeLike = np.uint8,
) -> Array:
    sums = window_sums(padded(image, np.shape(kernel), border, border_value), kernel)
    return saturated(divided(sums, scale or default_scale(kernel)), dtype)


def sep_filter2d(image: ArrayLike, row: ArrayLike, col: ArrayLike, **options: Any) -> Array:
    return filter2d(image, np.outer(np.asarray(col, np.int64), np.asarray(row)), **options)


def horizontal_pass(image: ArrayLike, row: ArrayLike, **border: Any) -> Array:
    kernel = np.reshape(row, (1, -1))
    return filter2d(image, kernel, scale=1, dtype=intermediate_dtype(row), **border)


def vertical_pass(sums: ArrayLike, col: ArrayLike, **options: Any) -> Array:
    return filter2d(sums, np.reshape(col, (-1, 1)), **options)
