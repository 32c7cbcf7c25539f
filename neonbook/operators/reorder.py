"""Weight packing: lay weights out in the order in which a matrix-multiply kernel reads them."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from neonbook.operators.arrays import Array, delivered, readable, writable
from neonbook.operators.backends import compiled
from neonbook.operators.moves import movable
from neonbook.operators.tiles import Call, crops
from neonbook.operators.weight_formats import (
    Layout,
    Shape,
    checked_packed,
    checked_shape,
    format_layout,
    matrix_layout,
    packed_matrix_layout,
    packed_tile,
    plain_tile,
)
from neonbook_ext.runtime import plain_result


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
    return _pack(weights, format_layout("weights", weights.shape, format), out)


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
    shape = checked_shape(shape)
    return _unpack(packed, shape, format_layout("shape", shape, format), out)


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
    return _pack(matrix, matrix_layout(matrix.shape, interleave_by, block_by, transposed), out)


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
    return _unpack(packed, *packed_matrix_layout(packed, shape, transposed), out)


def _pack(plain: Array, layout: Layout, out: Array | None) -> Array:
    packed_shape, geometry = layout
    packed: Array | None = plain_result(plain, out, packed_shape)
    if packed is not None:
        compiled("reorder").interleave(plain, packed, *geometry, False)
        return packed
    plain = readable(plain, plain.ndim - 1)
    packed = writable(out, packed_shape, plain.dtype, len(packed_shape) - 1, plain)
    if plain.size:
        compiled("reorder").interleave(plain, packed, *geometry, False)
    return delivered(packed, out)


def _unpack(value: ArrayLike, shape: Shape, layout: Layout, out: Array | None) -> Array:
    packed_shape, geometry = layout
    packed = readable(checked_packed(value, shape, packed_shape), len(packed_shape) - 1)
    plain = writable(out, shape, packed.dtype, len(shape) - 1, packed)
    if plain.size:
        compiled("reorder").interleave(plain, packed, *geometry, True)
    return delivered(plain, out)


@crops(reorder)
def _crop_reorder(at: Any, weights: ArrayLike, format: str, *, out: Any = None) -> Call:
    weights = movable("weights", weights, "[O, ..., I]")
    layout = format_layout("weights", weights.shape, format)
    return reorder, (plain_tile(at, weights, layout), format), {}


@crops(unreorder)
def _crop_unreorder(
    at: Any, packed: ArrayLike, format: str, shape: Any, *, out: Any = None
) -> Call:
    shape = checked_shape(shape)
    packed, shape = packed_tile(at, packed, shape, format_layout("shape", shape, format))
    return unreorder, (packed, format, shape), {}


@crops(interleave)
def _crop_interleave(
    at: Any,
    matrix: ArrayLike,
    interleave_by: int,
    block_by: int = 1,
    *,
    transposed: bool = False,
    out: Any = None,
) -> Call:
    matrix = movable("matrix", matrix, "[rows, columns]", 2)
    tile = plain_tile(at, matrix, matrix_layout(matrix.shape, interleave_by, block_by, transposed))
    return interleave, (tile, interleave_by, block_by), {"transposed": transposed}


@crops(deinterleave)
def _crop_deinterleave(
    at: Any, packed: ArrayLike, shape: Any, *, transposed: bool = False, out: Any = None
) -> Call:
    tile = packed_tile(at, packed, *packed_matrix_layout(packed, shape, transposed))
    return deinterleave, tile, {"transposed": transposed}
