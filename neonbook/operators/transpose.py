"""Transposes: rows become columns, and every bit moves unchanged."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neonbook.operators.arrays import Array, addressable, delivered, readable, writable
from neonbook.operators.backends import compiled
from neonbook.operators.checks import checked_index, whole_number
from neonbook.operators.moves import movable
from neonbook.operators.tiles import Call, around, crops
from neonbook_ext.runtime import plain_transpose

ORIGINAL_BLOCK = 16
_LARGEST_BLOCK = 2**31


def transpose(a: ArrayLike, *, block: int | None = None, out: Array | None = None) -> Array:
    """Turn an `[m, n]` matrix into a new, C-ordered `[n, m]` one.

    Parameters
    ----------
    a : array_like
        A matrix of any numeric type of 1, 2, 4 or 8 bytes.
    block : int, optional
        Run the original's algorithm, in cache blocks of `block` × `block` elements. By default
        the fastest algorithm runs. The result is the same.
    out : ndarray, optional
        Where to write the result. It may be a strided view, and may overlap `a`.

    Returns
    -------
    ndarray
        `out`, or a new array of `a`'s dtype.

    Examples
    --------
    >>> transpose([[1, 2, 3], [4, 5, 6]])
    array([[1, 4],
           [2, 5],
           [3, 6]])
    """
    if block is None and (call := plain_transpose(a, out, 2, ORIGINAL_BLOCK)):
        compiled("transpose").transpose(*call)
        return call[1]
    a = movable("a", a, "[m, n]", 2)
    rows, columns = a.shape
    if block is not None:
        block = whole_number("block", block, 1, _LARGEST_BLOCK)
    elif rows <= ORIGINAL_BLOCK >= columns:
        block = ORIGINAL_BLOCK
    elif addressable(a.T, 1) and not addressable(a, 1):
        return _copied(a.T, out)
    a = readable(a, 1)
    target = writable(out, (columns, rows), a.dtype, 1, a)
    if rows and columns:
        if block:
            compiled("transpose_classic").transpose(a, target, block)
        else:
            lds, ldd = a.strides[0], target.strides[0]
            compiled("transpose").transpose(a, target, lds, ldd, rows, columns, a.itemsize)
    return delivered(target, out)


def transpose_knc2nsck(a: ArrayLike, *, out: Array | None = None) -> Array:
    """Move the first axis last: `[k, n, c]` becomes a new, C-ordered `[n, c, k]`.

    Parameters
    ----------
    a : array_like
        Three axes of any numeric type of 1, 2, 4 or 8 bytes.
    out : ndarray, optional
        Where to write the result. Its first stride is the original's `n_stride`.

    Returns
    -------
    ndarray
        `out`, or a new array of `a`'s dtype.

    Examples
    --------
    >>> transpose_knc2nsck([[[1, 2]], [[3, 4]], [[5, 6]]])
    array([[[1, 3, 5],
            [2, 4, 6]]])
    """
    if call := plain_transpose(a, out, 3, 0):
        compiled("transpose").transpose(*call)
        return call[1]
    a = readable(movable("a", a, "[k, n, c]", 3), 1)
    k, n, c = a.shape
    target = writable(out, (n, c, k), a.dtype, 1, a)
    if a.size:
        (lds, source_step, _), (target_step, ldd, _) = a.strides, target.strides
        if source_step == c * a.itemsize and (c == 1 or target_step == c * ldd):
            # Neither side has gaps between its n matrices, so they are one wide matrix.
            n, c, ldd = 1, n * c, ldd if c > 1 else target_step
        kernel = compiled("transpose")
        kernel.transpose(a, target, lds, ldd, k, c, a.itemsize, n, source_step, target_step)
    return delivered(target, out)


def _copied(result: Array, out: Array | None) -> Array:
    """The transpose of a column-major matrix is already in order."""
    target = writable(out, result.shape, result.dtype, 1, result)
    np.copyto(target, result)
    return delivered(target, out)


@crops(transpose)
def _crop_transpose(at: Any, a: ArrayLike, *, block: int | None = None, out: Any = None) -> Call:
    """Give the call for just the square of registers that holds the result's element `at`."""
    a = movable("a", a, "[m, n]", 2)
    column, row = checked_index(at, a.shape[::-1])
    lanes = 16 // a.itemsize
    return transpose, (a[around(row, lanes), around(column, lanes)],), {"block": block}


@crops(transpose_knc2nsck)
def _crop_knc2nsck(at: Any, a: ArrayLike, *, out: Any = None) -> Call:
    a = movable("a", a, "[k, n, c]", 3)
    n, c, k = checked_index(at, (*a.shape[1:], len(a)))
    lanes = 16 // a.itemsize
    return transpose_knc2nsck, (a[around(k, lanes), n : n + 1, around(c, lanes)],), {}
