"""Packed weight formats: their names, their shapes, and which elements make a tile."""

from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neonbook.operators.arrays import Array
from neonbook.operators.checks import checked_index, one_of, shown, true_or_false, whole_number
from neonbook.operators.integers import ceil_div
from neonbook.operators.moves import movable
from neonbook.operators.tiles import around

# "OHWIo8i4" interleaves 8 output channels, 4 input channels at a time.
FORMATS = {
    f"OHWIo{outputs}" + (f"i{inputs}" if inputs > 1 else ""): (outputs, inputs)
    for inputs in (1, 2, 4, 8)
    for outputs in (4, 8, 16, 32, 64)
}
LARGEST_FACTOR = 4096

Shape = tuple[int, ...]
# The packed shape, and the kernel's rows, groups, columns, interleave_by, block_by and transposed.
Layout = tuple[Shape, tuple[int, int, int, int, int, bool]]


def format_factors(format: str) -> tuple[int, int]:
    """Give a format's `interleave_by` and `block_by`."""
    return FORMATS[one_of("format", format, FORMATS)]


def format_layout(name: str, shape: Shape, format: str) -> Layout:
    return _remembered_layout(name, shape, one_of("format", format, FORMATS))


@lru_cache(maxsize=256)  # working it out takes longer than packing a small layer
def _remembered_layout(name: str, shape: Shape, format: str) -> Layout:
    interleave_by, block_by = FORMATS[format]
    if len(shape) < 1 + (block_by > 1):
        raise ValueError(f"{name} must have the axes [O, ..., I] for {format}, not {shape}")
    rows = shape[0]
    blocks = ceil_div(rows, interleave_by)
    if block_by == 1:
        packed = (blocks, *shape[1:], interleave_by)
        return packed, (rows, 1, prod(shape[1:]), interleave_by, 1, False)
    groups, columns = shape[1:-1], shape[-1]
    packed = (blocks, *groups, ceil_div(columns, block_by), interleave_by, block_by)
    return packed, (rows, prod(groups), columns, interleave_by, block_by, False)


def matrix_layout(shape: Shape, interleave_by: Any, block_by: Any, transposed: Any) -> Layout:
    interleave_by = whole_number("interleave_by", interleave_by, 1, LARGEST_FACTOR)
    block_by = whole_number("block_by", block_by, 1, LARGEST_FACTOR)
    transposed = true_or_false("transposed", transposed)
    rows, columns = shape[::-1] if transposed else shape
    packed = (ceil_div(rows, interleave_by), ceil_div(columns, block_by), interleave_by, block_by)
    return packed, (rows, 1, columns, interleave_by, block_by, transposed)


def packed_matrix_layout(value: ArrayLike, shape: Any, transposed: Any) -> tuple[Shape, Layout]:
    packed = movable("packed", value, "[row blocks, column blocks, interleave_by, block_by]", 4)
    shape = checked_shape(shape)
    if len(shape) != 2:
        raise ValueError(f"shape must be a matrix's (rows, columns), not {shape}")
    interleave_by, block_by = packed.shape[2:]
    return shape, matrix_layout(shape, interleave_by, block_by, transposed)


def checked_shape(shape: Any) -> Shape:
    if not np.iterable(shape) or isinstance(shape, str):
        raise TypeError(f"shape must be a tuple, such as weights.shape, not {shown(shape)}")
    return tuple(whole_number("each side in shape", side, 0, 2**62) for side in shape)


def checked_packed(value: ArrayLike, shape: Shape, packed_shape: Shape) -> Array:
    packed = movable("packed", value, "of packed weights")
    if packed.shape == packed_shape:
        return packed
    if packed.shape != (prod(packed_shape),):
        raise ValueError(
            f"packed has shape {packed.shape}, but shape {shape} packs to {packed_shape}; "
            "pass the shape and the options that it was packed with"
        )
    return packed.reshape(packed_shape)


def plain_tile(at: Any, plain: Array, layout: Layout) -> Array:
    cell = checked_index(at, layout[0])[: plain.ndim]
    return plain[_tile(cell, layout, plain.itemsize)[0]]


def packed_tile(at: Any, value: ArrayLike, shape: Shape, layout: Layout) -> tuple[Array, Shape]:
    packed = checked_packed(value, shape, layout[0])
    *_, interleave_by, block_by, transposed = layout[1]
    cell = list(checked_index(at, shape)[:: -1 if transposed else 1])
    cell[0] //= interleave_by
    cell[-1] //= block_by
    in_plain, in_packed = _tile(tuple(cell), layout, packed.itemsize)
    sides = (len(range(side)[part]) for side, part in zip(shape, in_plain, strict=True))
    return packed[in_packed], tuple(sides)


def _tile(cell: Shape, layout: Layout, size: int) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """Index, in the plain and in the packed array, a register's worth of cells from one block."""
    *_, interleave_by, block_by, transposed = layout[1]
    cells = max(1, 16 // (block_by * size))
    packed = [around(index, 1) for index in cell]
    plain = [around(cell[0] * interleave_by, interleave_by), *packed[1:]]
    if len(cell) > 1:
        packed[-1] = around(cell[-1], cells)
        plain[-1] = around(cell[-1] * block_by, cells * block_by)
    return tuple(plain[::-1] if transposed else plain), tuple(packed)
