"""Transposing in tiles, which read whole cache lines of the source and write whole ones.

A tile of float32 is 16 × 16 elements, and a square is what one zip network transposes:

    source tile         target tile
    A B C D             A E I M
    E F G H             B F J N         each letter is a square of 4 × 4
    I J K L             C G K O
    M N O P             D H L P
"""

import cython
from cython.cimports.neon import *
from cython.cimports.width import BLOCKS, VECTOR_BYTES

from neonbook_ext.kernels.cache_steps import CAN_STREAM, expect_load, expect_store, past_line_start
from neonbook_ext.kernels.transpose_shapes import LINE, Matrices, is_crowded
from neonbook_ext.kernels.transpose_steps import load_once, transpose_blocks
from neonbook_ext.kernels.zip_networks import zip_network

SQUARES = LINE // VECTOR_BYTES  # along each side of a tile
NEAR_BYTES = 1 << 19  # a matrix of this size is in a cache too near for hints to pay
ALIGN_FROM = 1 << 16  # bytes; in a smaller one, split vectors cost less than more tiles

Tile = cython.struct(
    source=cython.pointer[uint8_t],
    target=cython.pointer[uint8_t],
    lds=cython.Py_ssize_t,
    ldd=cython.Py_ssize_t,
    hinting=cython.bint,  # whether to ask for the next tile's cache lines
    next_source=cython.Py_ssize_t,  # how far on those are
    next_target=cython.Py_ssize_t,
)


@cython.cfunc
@cython.inline
@cython.nogil
def transpose_column(tile: Tile, first: cython.bint, size: cython.Py_ssize_t) -> cython.void:
    """Transpose the squares below one another, such as A E I M, into whole lines of the target."""
    lanes = 16 // size
    # A wide register's square is several of NEON's. On Arm, one instruction can store a pair.
    abreast = 2 if BLOCKS == 1 and size > 1 else 1
    rows = cython.declare(uint8x16_t[64])
    columns = cython.declare(uint8x16_t[4])
    pair = cython.declare(uint8x16x2_t)
    source, target = tile.source, tile.target
    for down in range(SQUARES // abreast):
        for square in range(abreast * BLOCKS):
            for i in range(lanes):
                rows[square * lanes + i] = load_once(source + i * tile.lds)
                if tile.hinting and first:
                    expect_load(source + i * tile.lds, tile.next_source)
            zip_network(rows + square * lanes, lanes, size)
            source += lanes * tile.lds
        for j in range(lanes):
            for square in range(abreast * BLOCKS):
                columns[square] = rows[square * lanes + j]
            transpose_blocks(columns)
            for block in range(BLOCKS):
                line = target + (block * lanes + j) * tile.ldd
                if tile.hinting and down == 0:
                    expect_store(line, tile.next_target)
                if abreast == 2:
                    pair.val[0], pair.val[1] = columns[0], columns[1]
                    vst1q_u8_x2(line, pair)
                else:
                    vst1q_u8(line, columns[block])
        target += abreast * VECTOR_BYTES


@cython.cfunc
@cython.inline
@cython.nogil
def first_tile(
    address: cython.pointer[uint8_t],
    stride: cython.Py_ssize_t,
    length: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    """Where, at or before 0, tiles should start so that no vector straddles two cache lines.

    That takes one more tile, so the rows must be long, and all in step.
    """
    if stride % LINE or length * size < 4 * LINE:
        return 0
    return -(past_line_start(address) // size)


@cython.cfunc
@cython.inline
@cython.nogil
def just_fits(m: Matrices, size: cython.Py_ssize_t) -> cython.bint:
    """Whether one tile's crowded target rows fit the cache, and a hint would only evict them."""
    return size == 8 and is_crowded(m.ldd, size)


@cython.cfunc
@cython.inline
@cython.nogil
def sized_tiles(m: Matrices, size: cython.Py_ssize_t, hinting: cython.bint) -> cython.void:
    """A tile that would overhang an edge moves inward, and overlaps its neighbour."""
    side = LINE // size
    # A band gives each target row several lines in one go, but must not read too many rows.
    height = (16 if just_fits(m, size) else 4 if size > 2 else 2) * side
    aligning: cython.bint = m.rows * m.columns * size >= ALIGN_FROM
    band = first_tile(m.target, m.ldd, m.rows, size) if aligning else 0
    first_left = first_tile(m.source, m.lds, m.columns, size) if aligning else 0
    while band < m.rows:
        end = band + height
        if m.rows - end < height:  # too few for a band of their own
            end = m.rows
        left = first_left
        while left < m.columns:
            column = max(0, min(left, m.columns - side))
            top = band
            while top < end:
                row = max(0, min(top, m.rows - side))
                source = m.source + row * m.lds + column * size
                target = m.target + column * m.ldd + row * size
                top += side
                # The way to the next tile. A row's last byte names its newest line.
                rise = side if top < end else band + side - top
                step = 0 if top < end else side
                if end - band < 2 * side:  # the tile below mostly overlaps this one
                    rise, step = 0, side
                next_source = rise * m.lds + step * size + LINE - 1
                next_target = step * m.ldd + rise * size + LINE - 1
                tile = Tile(source, target, m.lds, m.ldd, hinting, next_source, next_target)
                for across in range(SQUARES):
                    transpose_column(tile, across == 0, size)
                    tile.source += VECTOR_BYTES
                    tile.target += VECTOR_BYTES // size * m.ldd
            left += side
        band = end


@cython.cfunc
@cython.inline
@cython.nogil
def tiles_of_any_size(m: Matrices, hinting: cython.bint) -> cython.void:
    # A literal size makes each network straight-line code.
    if m.size == 1:
        sized_tiles(m, 1, hinting)
    elif m.size == 2:
        sized_tiles(m, 2, hinting)
    elif m.size == 4:
        sized_tiles(m, 4, hinting)
    elif m.size == 8:
        sized_tiles(m, 8, hinting)
    else:
        sized_tiles(m, 16, hinting)


@cython.cfunc
@cython.nogil
def transpose_in_tiles(m: Matrices) -> cython.void:
    """Transpose one matrix, each of whose sides is at least a tile's."""
    if CAN_STREAM and m.rows * m.columns * m.size >= NEAR_BYTES and not just_fits(m, m.size):
        tiles_of_any_size(m, True)
    else:
        tiles_of_any_size(m, False)
