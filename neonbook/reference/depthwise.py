"""Quantised depthwise convolution, as four plain steps: pad, accumulate, requantise, clamp."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neonbook.operators.window import Pair, reach

Integers = NDArray[np.int64]


def depthwise(layer: Any, x: NDArray[Any]) -> NDArray[Any]:
    """Give what `layer(x)` must, for a `DepthwiseConv2D`."""
    acc = accumulators(layer, x)
    if layer.rounding == "float":
        steps = requantise_float(acc, layer.float_multipliers)
    else:
        steps = requantise(acc, layer.multipliers, layer.shifts, layer.rounding)
    return np.clip(steps + layer.output_quant.zero_point, *layer.clamp(x.dtype)).astype(x.dtype)


def accumulators(layer: Any, x: NDArray[Any]) -> Integers:
    """Give the layer's 32-bit sums, bias included."""
    centred = x.astype(np.int64) - layer.input_quant.zero_point
    padded = pad(centred, layer.placement(*x.shape[-3:-1]).padding)
    padded = np.repeat(padded, layer.depth_multiplier, axis=-1)
    sums = accumulate(padded, layer.centred_weights(), layer.stride, layer.dilation)
    return wrap(sums + layer.bias)


def pad(x: Integers, padding: tuple[int, int, int, int], value: int = 0) -> Integers:
    top, left, bottom, right = padding
    widths = [(0, 0)] * (x.ndim - 3) + [(top, bottom), (left, right), (0, 0)]
    return np.pad(x, widths, constant_values=value)


def accumulate(padded: Integers, weights: Integers, stride: Pair, dilation: Pair) -> Integers:
    spans = map(reach, weights.shape[:2], stride, dilation)
    rows, cols = (
        max((size - span) // step + 1, 0)
        for size, span, step in zip(padded.shape[-3:-1], spans, stride, strict=True)
    )
    sums = np.zeros((*padded.shape[:-3], rows, cols, weights.shape[-1]), np.int64)
    for i, j in np.ndindex(weights.shape[:2]):
        under = padded[..., i * dilation[0] :: stride[0], j * dilation[1] :: stride[1], :]
        sums += under[..., :rows, :cols, :] * weights[i, j]
    return sums


def wrap(values: Integers) -> Integers:
    return values.astype(np.int32).astype(np.int64)


def requantise(acc: Any, multiplier: Any, shift: Any, rounding: str) -> Integers:
    """Give `acc * multiplier / 2**(31 + shift)` under one of the three integer roundings.

    Examples
    --------
    >>> [requantise([5, -6, 10], 2**30, 1, r).tolist() for r in ("double", "double_up", "single")]
    [[2, -2, 3], [2, -1, 3], [1, -1, 3]]
    """
    acc, multiplier, shift = (np.asarray(a, np.int64) for a in (acc, multiplier, shift))
    if rounding == "single":
        return shift_ties_up(acc * multiplier, 31 + shift)
    shifted = np.clip(acc << np.maximum(-shift, 0), -(2**31), 2**31 - 1)
    high = shift_ties_up(shifted * multiplier, 31)
    if rounding == "double_up":
        return shift_ties_up(high, np.maximum(shift, 0))
    return np.sign(high) * shift_ties_up(np.abs(high), np.maximum(shift, 0))


def requantise_float(acc: Any, multiplier: Any) -> Integers:
    """Give `acc * multiplier` in float32, ties going to even."""
    product = np.asarray(acc).astype(np.float32) * np.asarray(multiplier, np.float32)
    return np.clip(np.rint(product), -(2.0**31), 2.0**31).astype(np.int64)


def shift_ties_up(values: Integers, shift: Any) -> Integers:
    return (values + ((np.int64(1) << shift) >> 1)) >> shift
