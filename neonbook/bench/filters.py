"""Image filters, for neonbook and OpenCV."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import neonbook as nb
from neonbook.bench.job import Job, Shape, Way, random_array, zeros
from neonbook.operators.arrays import Array
from neonbook.operators.checks import one_of

# What GaussianBlur uses when it is given no sigma.
_GAUSSIAN = {
    1: [1],
    3: [1, 2, 1],
    5: [1, 4, 6, 4, 1],
    7: [2, 7, 14, 18, 14, 7, 2],
    9: [4, 13, 30, 51, 60, 51, 30, 13, 4],
}
RANGES = {"small": (-4, 12), "byte": (-60, 127), "large": (-1000, 3000)}
LINES = ("gaussian", "box", "symmetric", "asymmetric", "large")


def _line(rng: np.random.Generator, length: int, taps: str) -> Array:
    if taps == "gaussian":
        return np.array(_GAUSSIAN[length], np.int16)
    if taps == "box":
        return np.ones(length, np.int16)
    line = rng.integers(1, 300 if taps == "large" else 10, length, np.int16)
    return line + line[::-1] if taps == "symmetric" else line


def _unit_sum(taps: Array) -> Array:
    return (taps / max(1, abs(int(taps.sum())))).astype(np.float32)


def _opencv(
    image: Array, taps: str, kernel: Array, lines: list[Array], cv2: Any, threads: int
) -> Iterator[Way]:
    options = {"dst": zeros(image.shape, np.uint8), "borderType": cv2.BORDER_REPLICATE}
    size = kernel.shape[::-1]
    yield Way("filter2D", partial(cv2.filter2D, image, -1, _unit_sum(kernel), **options))
    if lines:
        col, row = map(_unit_sum, lines)
        yield Way("sepFilter2D", partial(cv2.sepFilter2D, image, -1, row, col, **options))
    if taps == "gaussian":
        yield Way("GaussianBlur", partial(cv2.GaussianBlur, image, size, 0, **options))
    if taps == "box":
        yield Way("blur", partial(cv2.blur, image, size, **options))


def _job(ours: Any, image: Array, taps: str, kernel: Array, lines: list[Array]) -> Job:
    peer = partial(_opencv, image, taps, kernel, lines)
    # OpenCV rounds to nearest where neonbook truncates.
    out, aim = zeros(image.shape, np.uint8), 4 if taps == "small" else 2
    return Job(ours, image, out, {"OpenCV": peer}, tolerance=1, aim=aim)


def filter2d(rng: np.random.Generator, shape: Shape, size: Shape, taps: str = "small") -> Job:
    """Taps are small, byte or large (drawn at random, so not separable), gaussian or box."""
    one_of("taps", taps, (*RANGES, "gaussian", "box"))
    image = random_array(rng, shape, np.uint8)
    if taps in RANGES:
        lines, kernel = [], rng.integers(*RANGES[taps], size, np.int16)
    else:
        lines = [_line(rng, length, taps) for length in size]
        kernel = np.outer(*lines)
    return _job(partial(nb.filter2d, image, kernel), image, taps, kernel, lines)


def sep_filter2d(rng: np.random.Generator, shape: Shape, size: Shape, taps: str = "box") -> Job:
    """Taps are gaussian, box, symmetric, asymmetric or large."""
    one_of("taps", taps, LINES)
    image = random_array(rng, shape, np.uint8)
    col, row = (_line(rng, length, taps) for length in size)
    kernel = np.outer(col.astype(np.int32), row)
    return _job(partial(nb.sep_filter2d, image, row, col), image, taps, kernel, [col, row])
