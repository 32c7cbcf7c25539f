"""Weight packing: lay weights out in the order in which a matrix-multiply kernel reads them."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neonbook.operators.arrays import Array, delivered, readable, writable
from neonbook.operators.backends import compiled
from neonbook.operators.checks import shown, whole_number
from neonbook.operators.transpose import movable
from neonbook.operators.weight_formats import format_factors

LARGEST_FACTOR = 4096

Shape = tuple[int, ...]
# The packed shape, and the kernel's rows, groups, columns, interleave_by, block_by and transposed.
Layout = tuple[Shape, tuple[int, int, int, int, int, bool]]


def reorder(weights: ArrayLike, format: str, *, out: Array | None = None) -> Array:
    """Pack weights so that those of several output channels lie side by side.

    Parameters
    ----------
    weights : array_like
        `[O, ..., I]`, of any numeric type of 1, 2, 4 or 8 bytes.
    format : str
        `"OHWIo4"` gives `[⌈O/4⌉, ..., I, 4]`, and `"OHWIo8i4"` gives `[⌈O/8⌉, ..., ⌈I/4⌉, 8, 4]`.
        After `o` comes 4, 8, 16, 32 or 64, and after `i`, if it is there, 2, 4 or 8.
    out : ndarray, optional
        Where to write the result. All its padding is set to zero.

    Returns
    -------
    ndarray
        `out`, or a new array of the weights' dtype.

    Examples
    --------
    >>> reorder([[1, 2], [3, 4], [5, 6], [7, 8], [9, 10]], "OHWIo4").reshape(2, 8)
    array([[ 1,  3,  5,  7,  2,  4,  6,  8],
           [ 9,  0,  0,  0, 10,  0,  0,  0]])
    """
    weights = movable("weights", weights, "[O, ..., I]")
    return _pack(weights, _format_layout("weights", weights.shape, format), out)


def unreorder(
    packed: ArrayLike, format: str, shape: Sequence[int], *, out: Array | None = None
) -> Array:
    """Undo `reorder`, dropping the padding.

    Parameters
    ----------
    packed : array_like
        What `reorder` gave, in that shape or flat.
    format : str
        The format that it is in.
    shape : sequence of int
        The shape of the weights before they were packed.
    out : ndarray, optional
        Where to write the weights.

    Examples
    --------
    >>> unreorder([1, 3, 0, 0, 2, 4, 0, 0], "OHWIo4", (2, 2))
    array([[1, 2],
           [3, 4]])
    """
    shape = _shape(shape)
    return _unpack(packed, shape, _format_layout("shape", shape, format), out)


def interleave(
    matrix: ArrayLike,
    interleave_by: int,
    block_by: int = 1,
    *,
    transposed: bool = False,
    out: Array | None = None,
) -> Array:
    """Take `block_by` elements from each of `interleave_by` rows in turn: the generic packing.

    Parameters
    ----------
    matrix : array_like
        Two axes of any numeric type of 1, 2, 4 or 8 bytes. To pack part of it, pass a slice.
    interleave_by, block_by : int
        The rows and columns of a tile, each from 1 to 4096.
    transposed : bool
        Pack `matrix.T`.
    out : ndarray, optional
        Where to write the result. All its padding is set to zero.

    Returns
    -------
    ndarray
        `[row blocks, column blocks, interleave_by, block_by]`.

    Examples
    --------
    >>> interleave([[1, 2, 3], [4, 5, 6]], 2, 2).ravel()
    array([1, 2, 4, 5, 3, 0, 6, 0])
    """
    matrix = movable("matrix", matrix, "[rows, columns]", 2)
    return _pack(matrix, _matrix_layout(matrix.shape, interleave_by, block_by, transposed), out)


def deinterleave(
    packed: ArrayLike, shape: Sequence[int], *, transposed: bool = False, out: Array | None = None
) -> Array:
    """Undo `interleave`, dropping the padding.

    Parameters
    ----------
    packed : array_like
        What `interleave` gave. Its last two axes tell `interleave_by` and `block_by`.
    shape : sequence of int
        The shape of the matrix that `interleave` was given.
    transposed : bool
        What `interleave` was given.
    out : ndarray, optional
        Where to write the matrix.

    Examples
    --------
    >>> deinterleave(interleave([[1, 2, 3], [4, 5, 6]], 4, 2), (2, 3))
    array([[1, 2, 3],
           [4, 5, 6]])
    """
    packed = movable("packed", packed, "[row blocks, column blocks, interleave_by, block_by]", 4)
    shape = _shape(shape)
    if len(shape) != 2:
        raise ValueError(f"shape must be a matrix's (rows, columns), not {shape}")
    return _unpack(packed, shape, _matrix_layout(shape, *packed.shape[2:], transposed), out)


def _format_layout(name: str, shape: Shape, format: str) -> Layout:
    interleave_by, block_by = format_factors(format)
    if len(shape) < 1 + (block_by > 1):
        raise ValueError(f"{name} must have the axes [O, ..., I] for {format}, not {shape}")
    rows = shape[0]
    blocks = -(-rows // interleave_by)
    if block_by == 1:
        packed = (blocks, *shape[1:], interleave_by)
        return packed, (rows, 1, prod(shape[1:]), interleave_by, 1, False)
    groups, columns = shape[1:-1], shape[-1]
    packed = (blocks, *groups, -(-columns // block_by), interleave_by, block_by)
    return packed, (rows, prod(groups), columns, interleave_by, block_by, False)


def _matrix_layout(shape: Shape, interleave_by: Any, block_by: Any, transposed: Any) -> Layout:
    interleave_by = whole_number("interleave_by", interleave_by, 1, LARGEST_FACTOR)
    block_by = whole_number("block_by", block_by, 1, LARGEST_FACTOR)
    if not isinstance(transposed, bool | np.bool_):
        raise TypeError(f"transposed must be True or False, not {shown(transposed)}")
    rows, columns = shape[::-1] if transposed else shape
    packed = (-(-rows // interleave_by), -(-columns // block_by), interleave_by, block_by)
    return packed, (rows, 1, columns, interleave_by, block_by, bool(transposed))


def _shape(shape: Any) -> Shape:
    if not np.iterable(shape) or isinstance(shape, str):
        raise TypeError(f"shape must be a tuple, such as weights.shape, not {shown(shape)}")
    return tuple(whole_number("each side in shape", side, 0, 2**62) for side in shape)


def _pack(plain: Array, layout: Layout, out: Array | None) -> Array:
    packed_shape, geometry = layout
    plain = readable(plain, plain.ndim - 1)
    packed = writable(out, packed_shape, plain.dtype, len(packed_shape) - 1, plain)
    if plain.size:
        compiled("reorder").interleave(plain, packed, *geometry, False)
    return delivered(packed, out)


def _unpack(value: ArrayLike, shape: Shape, layout: Layout, out: Array | None) -> Array:
    packed_shape, geometry = layout
    packed = movable("packed", value, str(list(packed_shape)))
    if packed.shape not in (packed_shape, (prod(packed_shape),)):
        raise ValueError(
            f"packed has shape {packed.shape}, but shape {shape} packs to {packed_shape}; "
            "pass the shape and the options that it was packed with"
        )
    packed = readable(packed.reshape(packed_shape), len(packed_shape) - 1)
    plain = writable(out, shape, packed.dtype, len(shape) - 1, packed)
    if plain.size:
        compiled("reorder").interleave(plain, packed, *geometry, True)
    return delivered(plain, out)
