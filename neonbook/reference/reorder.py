"""What weight packing computes, and the original's padding fault."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neonbook.operators.weight_formats import format_factors


def interleave(
    matrix: ArrayLike, interleave_by: int, block_by: int = 1, *, transposed: bool = False
) -> NDArray[Any]:
    """`[rows, columns]` to `[row blocks, column blocks, interleave_by, block_by]`."""
    matrix = np.asarray(matrix).T if transposed else np.asarray(matrix)
    blocks = _in_blocks(_in_blocks(matrix, 1, block_by), 0, interleave_by)
    return blocks.transpose(0, 2, 1, 3).copy()


def reorder(weights: ArrayLike, format: str) -> NDArray[Any]:
    """`[O, ..., I]` to `[O blocks, ..., I, o]`, or to `[O blocks, ..., I blocks, o, i]`."""
    interleave_by, block_by = format_factors(format)
    blocks = _in_blocks(np.asarray(weights), 0, interleave_by)
    if block_by == 1:
        return np.moveaxis(blocks, 1, -1).copy()
    return np.moveaxis(_in_blocks(blocks, blocks.ndim - 1, block_by), 1, -2).copy()


def original_interleave(
    matrix: ArrayLike,
    interleave_by: int,
    block_by: int = 1,
    *,
    transposed: bool = False,
    dirt: ArrayLike,
) -> NDArray[Any]:
    """What the original leaves in a buffer that held `dirt`.

    Its loop over the missing rows of a tile never advances, so it zeroes only their first element.
    """
    packed = interleave(matrix, interleave_by, block_by, transposed=transposed)
    if filled := np.shape(matrix)[1 if transposed else 0] % interleave_by:
        packed[-1, :, filled:] = np.broadcast_to(dirt, packed.shape)[-1, :, filled:]
        packed[-1, :, filled, 0] = 0
    return packed


def _in_blocks(array: NDArray[Any], axis: int, length: int) -> NDArray[Any]:
    """Pad an axis with zeros, and split it into `[blocks, length]`."""
    before, size, after = array.shape[:axis], array.shape[axis], array.shape[axis + 1 :]
    blocks = -(-size // length)
    zeros = np.zeros((*before, blocks * length - size, *after), array.dtype)
    return np.concatenate([array, zeros], axis).reshape(*before, blocks, length, *after)
