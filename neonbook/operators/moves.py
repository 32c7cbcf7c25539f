"""What the operators that only move elements share: transposes and weight packing."""

from numpy.typing import ArrayLike

from neonbook.operators.arrays import Array
from neonbook.operators.checks import as_array

_ELEMENT_SIZES = (1, 2, 4, 8)


def movable(name: str, value: ArrayLike, axes: str, ndim: int | None = None) -> Array:
    """Take an array whose elements fit a lane, and which has `ndim` axes, or at least one."""
    array = as_array(name, value)
    if array.itemsize not in _ELEMENT_SIZES:
        raise TypeError(
            f"{name} must have elements of 1, 2, 4 or 8 bytes, not {array.dtype}; "
            "convert it with astype"
        )
    if array.ndim != ndim and (ndim or not array.ndim):
        raise ValueError(f"{name} must have the axes {axes}, not shape {array.shape}; reshape it")
    return array
