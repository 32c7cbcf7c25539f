"""The ways to take someone's arrays, which may differ from ours in layout or in sign."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from neonbook.operators.integers import fits
from neonbook.reference.depthwise_variants import other_sign

_NCHW_OUTPUT = {"nchw_output": "NCHW for NHWC: the output is channels first"}


class Reading(NamedTuple):
    x: np.ndarray
    theirs: np.ndarray
    faults: dict[str, str]  # what this reading assumes, by name
    guessed: bool = False  # nothing in the arrays' shapes or types shows it


def readings(x: np.ndarray, theirs: np.ndarray, ours: np.ndarray) -> Iterator[Reading]:
    """Yield each reading, the plainest first. All arrays come out as ``[N, H, W, C]``."""
    for values, sign in _signs(theirs, ours.dtype):
        for reading in _layouts(x, values, ours.shape):
            yield reading._replace(faults=sign | reading.faults)


def _signs(theirs: np.ndarray, dtype: np.dtype) -> Iterator[tuple[np.ndarray, dict[str, str]]]:
    other = other_sign(dtype)
    extremes = int(theirs.min()), int(theirs.max())
    in_range = fits(dtype, *extremes)
    only_other_fits = not in_range and fits(other, *extremes)
    if in_range or theirs.dtype != other:
        yield theirs, {}
    if only_other_fits:
        yield theirs.astype(dtype), {"output_sign": f"{dtype} read as {other}, in the output"}
    if theirs.dtype == other or only_other_fits:
        shifted = (theirs.astype(np.uint8) ^ 128).view(dtype)
        yield shifted, {"output_offset": f"{other} codes for {dtype}: the output is offset by 128"}


def _layouts(x: np.ndarray, theirs: np.ndarray, shape: tuple[int, ...]) -> Iterator[Reading]:
    n, h, w, c = shape
    given = theirs.shape if theirs.ndim != 3 else (1, *theirs.shape)
    if given not in (shape, (n * h * w * c,)):
        if given != (n, c, h, w):
            raise ValueError(
                f"theirs has the shape {theirs.shape}, but the layer gives {shape}; "
                "check the layer, the input, and their stride and padding"
            )
        yield Reading(x, _as_nchw(theirs, shape), _NCHW_OUTPUT)
        # Unless only the shape is wrong.
        yield Reading(x, theirs.reshape(shape), {"nchw_shape": "an NCHW shape on NHWC values"})
        return
    theirs = theirs.reshape(shape)
    yield Reading(x, theirs, {})
    if min(c, h * w) == 1:
        return
    turned = _as_nchw(theirs, shape)
    yield Reading(x, turned, _NCHW_OUTPUT, guessed=True)
    if x.shape[3] > 1:
        misread, stored = _as_nchw(x, x.shape), x.transpose(0, 3, 1, 2).reshape(x.shape)
        for name, where, source, result in (
            ("nchw", "the input and the output are channels first", misread, turned),
            ("nchw_input", "the input's bytes are read as channels first", misread, theirs),
            ("nchw_stored", "a channels-first input is read as channels last", stored, theirs),
        ):
            yield Reading(source, result, {name: f"NCHW for NHWC: {where}"}, guessed=True)


def _as_nchw(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    n, h, w, c = shape
    return values.reshape(n, c, h, w).transpose(0, 2, 3, 1)
