"""Which routine transposes which shape."""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.neon import *
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.transpose_narrow import (
    copy_elements,
    transpose_by_squares,
    transpose_channels,
    zip_rows_of_any_size,
)
from neonbook_ext.kernels.transpose_shapes import LINE, Matrices, some_of
from neonbook_ext.kernels.transpose_tiles import transpose_in_tiles


@cython.cfunc
@cython.nogil
def transpose_by_elements(m: Matrices) -> cython.void:
    if m.size == 1:
        copy_elements(m, 1)
    elif m.size < 4:
        copy_elements(m, 2)
    elif m.size < 8:
        copy_elements(m, 4)
    elif m.size < 16:
        copy_elements(m, 8)
    elif m.size < 32:
        copy_elements(m, 16)
    elif m.size <= 64:
        copy_elements(m, 32)
    else:
        copy_elements(m, m.size)


@cython.cfunc
@cython.nogil
def transpose_matrices(m: Matrices) -> cython.void:
    in_lanes: cython.bint = 8 % m.size == 0
    source_row, target_row = m.columns * m.size, m.rows * m.size
    dense_source: cython.bint = m.lds == source_row
    dense_target: cython.bint = m.ldd == target_row
    merging: cython.bint = in_lanes and dense_target and source_row >= VECTOR_BYTES
    if (m.rows == 1 and dense_target) or (m.columns == 1 and dense_source):
        for i in range(m.count):
            memcpy(m.target + i * m.target_step, m.source + i * m.source_step, m.rows * source_row)
    elif merging and m.rows == 4:
        zip_rows_of_any_size(m, 4)
    elif merging and m.rows == 8:
        zip_rows_of_any_size(m, 8)
    elif merging and m.rows == 16 and target_row <= LINE:
        zip_rows_of_any_size(m, 16)
    elif merging and m.rows == 32 and target_row <= LINE:
        zip_rows_of_any_size(m, 32)
    elif 16 % m.size == 0 and target_row >= LINE and source_row >= LINE:
        for i in range(m.count):
            transpose_in_tiles(some_of(m, i, i + 1))
    elif in_lanes and source_row >= 16 and target_row >= 16:
        transpose_by_squares(m)
    elif merging:
        transpose_channels(m, True)
    elif in_lanes and dense_source and target_row >= VECTOR_BYTES and source_row < 16:
        transpose_channels(m, False)
    else:
        transpose_by_elements(m)
