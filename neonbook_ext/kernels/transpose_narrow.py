"""Matrices too low or too thin for a tile, such as N × 3 pixels or four rows of weights."""

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.neon import *
from cython.cimports.width import BLOCKS, VECTOR_BYTES

from neonbook_ext.kernels.cache_steps import expect_store
from neonbook_ext.kernels.transpose_shapes import LINE, Matrices, pieces
from neonbook_ext.kernels.transpose_steps import (
    load_blocks,
    load_in_every_block,
    load_once,
    store_blocks,
    transpose_blocks,
)
from neonbook_ext.kernels.zip_networks import zip_network


@cython.cfunc
@cython.inline
@cython.nogil
def zip_squares(m: Matrices, size: cython.Py_ssize_t) -> cython.void:
    """Go along the longer side, and finish the shorter at each stop.

    A wide register takes neighbouring squares along it. If there are too few, it takes one from
    each of several matrices, and failing that the same one again.
    """
    rows = cython.declare(uint8x16_t[16])
    lanes = 16 // size
    tall: cython.bint = m.rows > m.columns
    length, breadth = (m.rows, m.columns) if tall else (m.columns, m.rows)
    source_along, source_across = (m.lds, size) if tall else (size, m.lds)
    target_along, target_across = (size, m.ldd) if tall else (m.ldd, size)
    beside = lanes if length >= BLOCKS * lanes else 0
    stride = lanes + (BLOCKS - 1) * beside
    source_apart, target_apart = beside * source_along, beside * target_along
    together: cython.Py_ssize_t = 1
    if not beside and m.count >= BLOCKS:
        source_apart, target_apart, together = m.source_step, m.target_step, BLOCKS
    for group in range(pieces(m.count, together)):
        matrix = min(group * together, m.count - together)
        for stop in range(pieces(length, stride)):
            along = min(stop * stride, length - stride)
            for square in range(pieces(breadth, lanes)):
                across = min(square * lanes, breadth - lanes)
                source = m.source + matrix * m.source_step + along * source_along
                target = m.target + matrix * m.target_step + along * target_along
                source += across * source_across
                target += across * target_across
                if BLOCKS == 1 or (beside and not tall):
                    for i in range(lanes):
                        rows[i] = load_once(source + i * m.lds)
                else:
                    for i in range(lanes):
                        rows[i] = load_blocks(source + i * m.lds, source_apart)
                zip_network(rows, lanes, size)
                if BLOCKS == 1 or (beside and tall):
                    for i in range(lanes):
                        expect_store(target + i * m.ldd, 2 * LINE)
                        vst1q_u8(target + i * m.ldd, rows[i])
                else:
                    for i in range(lanes):
                        expect_store(target, 2048 + (across + i) * VECTOR_BYTES)
                        store_blocks(target + i * m.ldd, target_apart, rows[i])


@cython.cfunc
@cython.nogil
def transpose_by_squares(m: Matrices) -> cython.void:
    if m.size == 1:
        zip_squares(m, 1)
    elif m.size == 2:
        zip_squares(m, 2)
    elif m.size == 4:
        zip_squares(m, 4)
    else:
        zip_squares(m, 8)


@cython.cfunc
@cython.inline
@cython.nogil
def zip_rows(m: Matrices, count: cython.Py_ssize_t, size: cython.Py_ssize_t) -> cython.void:
    """Interleave all `count` rows into a dense target. This is how weights are packed."""
    rows = cython.declare(uint8x16_t[16])
    zipped = cython.declare(uint8x16_t[32])
    depth = min(count, 16 // size)  # one network takes no more rows than there are lanes
    length, groups = m.columns * size, count // depth
    for matrix in range(m.count):
        for piece in range(pieces(length, VECTOR_BYTES)):
            at = min(piece * VECTOR_BYTES, length - VECTOR_BYTES)
            source = m.source + matrix * m.source_step + at
            target = m.target + matrix * m.target_step + at * count
            for group in range(groups):
                for i in range(depth):
                    rows[i] = load_once(source + (group * depth + i) * m.lds)
                zip_network(rows, depth, size)
                for i in range(depth):
                    zipped[i * groups + group] = rows[i]
            for group in range(count // BLOCKS):
                transpose_blocks(zipped + group * BLOCKS)
            for block in range(BLOCKS):
                for group in range(count // BLOCKS):
                    expect_store(target, 2048)
                    vst1q_u8(target, zipped[group * BLOCKS + block])
                    target += VECTOR_BYTES


@cython.cfunc
@cython.inline
@cython.nogil
def zip_rows_of_any_size(m: Matrices, count: cython.Py_ssize_t) -> cython.void:
    """`count` elements fit a cache line; saying so spares compiling the sizes that do not."""
    if m.size == 1:
        zip_rows(m, count, 1)
    elif m.size == 2 or 4 * count > LINE:
        zip_rows(m, count, 2)
    elif m.size == 4 or 8 * count > LINE:
        zip_rows(m, count, 4)
    else:
        zip_rows(m, count, 8)


@cython.cfunc
@cython.inline
@cython.nogil
def look_up_channels(
    m: Matrices, tables: cython.pointer[uint8_t], channels: cython.Py_ssize_t, merging: cython.bint
) -> cython.void:
    """Each result is the OR of one lookup in each input; a lookup out of range gives zeros."""
    inputs = cython.declare(uint8x16_t[16])
    length = (m.columns if merging else m.rows) * m.size
    for matrix in range(m.count):
        source = m.source + matrix * m.source_step
        target = m.target + matrix * m.target_step
        for piece in range(pieces(length, VECTOR_BYTES)):
            at = min(piece * VECTOR_BYTES, length - VECTOR_BYTES)
            for i in range(channels):
                if merging:
                    inputs[i] = vld1q_u8(source + i * m.lds + at)
                else:
                    inputs[i] = load_blocks(source + at * channels + 16 * i, 16 * channels)
            for j in range(channels):
                table = tables + 16 * channels * j
                picked = vqtbl1q_u8(inputs[0], load_in_every_block(table))
                for i in range(1, channels):
                    indices = load_in_every_block(table + 16 * i)
                    picked = vorrq_u8(picked, vqtbl1q_u8(inputs[i], indices))
                if merging:
                    store_blocks(target + at * channels + 16 * j, 16 * channels, picked)
                else:
                    vst1q_u8(target + j * m.ldd + at, picked)


@cython.cfunc
@cython.inline
@cython.nogil
def transpose_channels(m: Matrices, merging: cython.bint) -> cython.void:
    """Merge fewer rows than a register has lanes into one dense run, or split such a run."""
    channels = m.rows if merging else m.columns
    tables = cython.declare(uint8_t[3600])  # 16 indices for each pair of up to 15 registers
    memset(tables, 255, 16 * channels * channels)
    mixed = cython.declare(cython.Py_ssize_t, 0)  # a byte's place in the dense run
    for lane in range(16 // m.size):
        for channel in range(channels):
            for byte in range(lane * m.size, (lane + 1) * m.size):
                if merging:
                    tables[(mixed // 16 * channels + channel) * 16 + mixed % 16] = byte
                else:
                    tables[(channel * channels + mixed // 16) * 16 + byte] = mixed % 16
                mixed += 1
    if channels == 2:
        look_up_channels(m, tables, 2, merging)
    elif channels == 3:
        look_up_channels(m, tables, 3, merging)
    elif channels == 4 and not merging:
        look_up_channels(m, tables, 4, merging)
    elif channels == 8 and not merging:
        look_up_channels(m, tables, 8, merging)
    else:
        look_up_channels(m, tables, channels, merging)


@cython.cfunc
@cython.inline
@cython.nogil
def copy_elements(m: Matrices, piece: cython.Py_ssize_t) -> cython.void:
    """Move elements one by one. Two copies of `piece` bytes, which may overlap, cover each."""
    # The inner loop runs along the longer side.
    tall: cython.bint = m.rows >= min(m.columns, 16)
    length, breadth = (m.rows, m.columns) if tall else (m.columns, m.rows)
    source_along, source_across = (m.lds, m.size) if tall else (m.size, m.lds)
    target_along, target_across = (m.size, m.ldd) if tall else (m.ldd, m.size)
    rest = m.size - piece
    for matrix in range(m.count):
        for band in range(pieces(length, 32)):
            start = 32 * band
            for j in range(breadth):
                source = m.source + matrix * m.source_step + j * source_across
                target = m.target + matrix * m.target_step + j * target_across
                for i in range(start, min(start + 32, length)):
                    element, place = source + i * source_along, target + i * target_along
                    memcpy(place, element, piece)
                    if rest:
                        memcpy(place + rest, element + rest, piece)
