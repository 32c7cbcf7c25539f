"""Between the arrays that users pass, of any layout, and the ones that kernels can address.

A kernel needs native byte order, aligned elements, and its last `dense` axes contiguous. Every
other stride is free. An array that falls short of that is copied once.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neonbook_ext.runtime import addressable, aligned_empty, fillable, new_result

__all__ = [
    "Array",
    "addressable",
    "aligned_empty",
    "check_out",
    "delivered",
    "readable",
    "writable",
]

Array = NDArray[Any]


def readable(array: Array, dense: int) -> Array:
    """Give `array` itself if a kernel can read it, and otherwise a copy that it can."""
    if addressable(array, dense):
        return array
    return array.astype(array.dtype.newbyteorder("="), order="C")


def writable(
    out: Array | None, shape: tuple[int, ...], dtype: np.dtype[Any], dense: int, *inputs: Array
) -> Array:
    """Check `out`, and give the array that the kernel should fill: `out` itself where it can be.

    `inputs` are the arrays that the kernel reads while it writes. Finish with `delivered`.
    """
    if out is not None:
        if fillable(out, shape, dtype, dense, inputs):
            return out
        check_out(out, shape, dtype)
        if fillable(plain := np.asarray(out), shape, dtype, dense, inputs):  # a memmap, say
            return plain
    return new_result(shape, dtype)


def delivered(filled: Array, out: Array | None) -> Array:
    """Give the operator's result, copying it into `out` if the kernel could not write there."""
    if out is None:
        return filled
    if filled is not out and not np.may_share_memory(filled, out):
        np.copyto(out, filled)
    return out


def check_out(out: Array, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array or None, not {type(out).__name__}")
    if out.dtype != dtype and out.dtype.newbyteorder("=") != dtype:
        raise TypeError(f"out must have the result's dtype, {dtype}, not {out.dtype}")
    if out.shape != shape:
        raise ValueError(f"out must have the result's shape, {shape}, not {out.shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only; pass a writable array, or leave it out")
