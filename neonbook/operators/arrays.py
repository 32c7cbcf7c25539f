"""Between the arrays that users pass, of any layout, and the ones that kernels can address.

A kernel needs native byte order, aligned elements, and its last `dense` axes contiguous. Every
other stride is free. An array that falls short of that is copied once.
"""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neonbook_ext.runtime import bytes_to_cache_line

Array = NDArray[Any]
_CACHE_LINE = 64
_WORTH_ALIGNING = 16 * 1024  # bytes; below this, aligning costs more than split stores do


def addressable(array: Array, dense: int) -> bool:
    flags = array.flags
    if not (flags.aligned and array.dtype.isnative):
        return False
    return flags.c_contiguous or array[(0,) * (array.ndim - dense) + (...,)].flags.c_contiguous


def readable(array: Array, dense: int) -> Array:
    """Give `array` itself if a kernel can read it, and otherwise a copy that it can."""
    if addressable(array, dense):
        return array
    return array.astype(array.dtype.newbyteorder("="), order="C")


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Allocate an array that starts on a cache line, so that no vector store straddles two."""
    memory = np.empty(prod(shape) * dtype.itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, bytes_to_cache_line(memory))


def writable(
    out: Array | None, shape: tuple[int, ...], dtype: np.dtype[Any], dense: int, *inputs: Array
) -> Array:
    """Check `out`, and give the array that the kernel should fill: `out` itself where it can be.

    `inputs` are the arrays that the kernel reads while it writes. Finish with `delivered`.
    """
    if out is not None:
        _check_out(out, shape, dtype)
        if addressable(out, dense):
            for array in inputs:
                if np.may_share_memory(out, array):
                    break
            else:
                return out if type(out) is np.ndarray else np.asarray(out)
    if prod(shape) * dtype.itemsize < _WORTH_ALIGNING:
        return np.empty(shape, dtype)
    return aligned_empty(shape, dtype)


def delivered(filled: Array, out: Array | None) -> Array:
    """Give the operator's result, copying it into `out` if the kernel could not write there."""
    if out is None:
        return filled
    if filled is not out and not np.may_share_memory(filled, out):
        np.copyto(out, filled)
    return out


def _check_out(out: Array, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array or None, not {type(out).__name__}")
    if out.dtype != dtype and out.dtype.newbyteorder("=") != dtype:
        raise TypeError(f"out must have the result's dtype, {dtype}, not {out.dtype}")
    if out.shape != shape:
        raise ValueError(f"out must have the result's shape, {shape}, not {out.shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only; pass a writable array, or leave it out")
