"""Image convolution: a whole kernel, a separable one, and the latter's two passes alone."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from neonbook.operators.arrays import Array
from neonbook.operators.backends import compiled
from neonbook.operators.filter_calls import (
    checked_image,
    checked_scale,
    checked_sums,
    cropped,
    frozen,
    horizontal_plan,
    result_type,
    run_plan,
    separable_plan,
    vertical_plan,
    whole_plan,
)
from neonbook.operators.tiles import crops


def filter2d(
    image: ArrayLike,
    kernel: ArrayLike,
    *,
    scale: int = 0,
    border: str = "replicate",
    border_value: int = 0,
    dtype: DTypeLike = np.uint8,
    out: Array | None = None,
) -> Array:
    """Correlate an image with a kernel: centred, and not flipped.

    Parameters
    ----------
    image : array_like of uint8, [H, W] or [H, W, C]
        Each channel is filtered alone. It may be smaller than the kernel.
    kernel : array_like, [rows, cols]
        Whole numbers that fit int16. Each side is 1, 3, 5, 7 or 9.
    scale : int
        The sum is divided by this exactly, toward zero. 0 means `max(1, abs(kernel.sum()))`.
    border : {"replicate", "constant", "reflect101", "undefined"}
        What lies outside the image. `"undefined"` returns only the pixels that need no border.
    border_value : int
        The pixel outside the image, when `border` is `"constant"`.
    dtype : {numpy.uint8, numpy.int16}
        The result's type, to which each quotient saturates.
    out : numpy.ndarray, optional
        Where to write the result. It may overlap `image`.

    Returns
    -------
    numpy.ndarray
        Of the image's shape, less the kernel's margins if `border` is `"undefined"`.

    Examples
    --------
    >>> image = np.array([[10, 20, 60]], np.uint8)
    >>> filter2d(image, [[1, 1, 1]])
    array([[13, 30, 46]], dtype=uint8)
    >>> filter2d(image, [[1, 0, -1]], border="constant", dtype=np.int16)
    array([[-20, -50,  20]], dtype=int16)
    """
    module, dtype = compiled("filter"), result_type(dtype)
    plan = whole_plan(module, frozen("kernel", kernel, 2), checked_scale(scale), dtype)
    return run_plan(module, plan, checked_image(image), border, border_value, dtype, out)


def sep_filter2d(
    image: ArrayLike,
    row: ArrayLike,
    col: ArrayLike,
    *,
    scale: int = 0,
    border: str = "replicate",
    border_value: int = 0,
    dtype: DTypeLike = np.uint8,
    out: Array | None = None,
) -> Array:
    """Correlate an image with the kernel `outer(col, row)`, exactly, however large its sums.

    Parameters
    ----------
    image, scale, border, border_value, dtype, out
        As for `filter2d`.
    row, col : array_like
        The horizontal and the vertical taps: 1, 3, 5, 7 or 9 whole numbers that fit int16.

    Examples
    --------
    >>> sep_filter2d(np.array([[0, 0, 0], [0, 160, 0]], np.uint8), [1, 2, 1], [1, 2, 1])
    array([[10, 20, 10],
           [30, 60, 30]], dtype=uint8)
    """
    module, dtype = compiled("filter"), result_type(dtype)
    taps = frozen("row", row, 1), frozen("col", col, 1)
    plan = separable_plan(module, *taps, checked_scale(scale), dtype)
    return run_plan(module, plan, checked_image(image), border, border_value, dtype, out)


def horizontal_pass(
    image: ArrayLike,
    row: ArrayLike,
    *,
    border: str = "replicate",
    border_value: int = 0,
    out: Array | None = None,
) -> Array:
    """Run the first half of a separable filter: sum along each row, and do not divide.

    Parameters
    ----------
    image, row, border, border_value, out
        As for `sep_filter2d`.

    Returns
    -------
    numpy.ndarray
        The sums, in the narrowest of uint16, int16 and int32 that is safe for `row`.

    Examples
    --------
    >>> horizontal_pass(np.array([[10, 20, 255]], np.uint8), [1, 2, 1])
    array([[ 50, 305, 785]], dtype=uint16)
    """
    module = compiled("filter")
    plan, dtype = horizontal_plan(module, frozen("row", row, 1))
    return run_plan(module, plan, checked_image(image), border, border_value, dtype, out)


def vertical_pass(
    sums: ArrayLike,
    col: ArrayLike,
    *,
    scale: int = 0,
    border: str = "replicate",
    border_value: int = 0,
    dtype: DTypeLike = np.uint8,
    out: Array | None = None,
) -> Array:
    """Run the second half of a separable filter: sum down each column, divide and saturate.

    Parameters
    ----------
    sums : array_like of uint16, int16 or int32, [H, W] or [H, W, C]
        What `horizontal_pass` returned.
    col, border, dtype, out
        As for `sep_filter2d`.
    scale : int
        The divisor of the whole filter. This pass cannot know the row's taps, so 0 means
        `max(1, abs(sum(col)))`.
    border_value : int
        The sum outside the image: the pixel there times the total of the row's taps.

    Examples
    --------
    >>> sums = horizontal_pass(np.array([[0, 0, 0], [0, 160, 0]], np.uint8), [1, 2, 1])
    >>> vertical_pass(sums, [1, 2, 1], scale=16)
    array([[10, 20, 10],
           [30, 60, 30]], dtype=uint8)
    """
    module, dtype, sums = compiled("filter"), result_type(dtype), checked_sums(sums)
    given: type = sums.dtype.type
    plan, source = vertical_plan(module, frozen("col", col, 1), checked_scale(scale), dtype, given)
    return run_plan(module, plan, sums.astype(source, copy=False), border, border_value, dtype, out)


# Each is told how to check its input, and which taps give its window's height and width.
crops(filter2d)(partial(cropped, filter2d, checked_image, "kernel", "kernel"))
crops(sep_filter2d)(partial(cropped, sep_filter2d, checked_image, "col", "row"))
crops(horizontal_pass)(partial(cropped, horizontal_pass, checked_image, None, "row"))
crops(vertical_pass)(partial(cropped, vertical_pass, checked_sums, "col", None))
