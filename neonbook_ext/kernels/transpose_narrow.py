"""Matrices too low or too thin for a strip, such as N × 3 pixels or four rows of weights."""

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.neon import *
from cython.cimports.width import BLOCKS, VECTOR_BYTES

from neonbook_ext.kernels.cache_steps import expect_store
from neonbook_ext.kernels.transpose_shapes import Matrices, pieces
from neonbook_ext.kernels.transpose_steps import (
    load_blocks,
    load_in_every_block,
    store_blocks,
    transpose_blocks,
)
from neonbook_ext.kernels.zip_networks import zip_network

BAND = 64  # columns, whose part of the target stays in the cache from one pass to the next


@cython.cfunc
@cython.inline
@cython.nogil
def zip_squares(m: Matrices, size: cython.Py_ssize_t) -> cython.void:
    rows = cython.declare(uint8x16_t[16])
    lanes = 16 // size
    # A wide register takes neighbouring squares, or the same one again if there are too few.
    beside = lanes if m.columns >= BLOCKS * lanes else 0
    width = lanes + (BLOCKS - 1) * beside
    for matrix in range(m.count):
        for band in range(pieces(m.columns, BAND)):
            left = min(band * BAND, m.columns - width)
            for down in range(pieces(m.rows, lanes)):
                top = min(down * lanes, m.rows - lanes)
                source = m.source + matrix * m.source_step + top * m.lds + left * size
                target = m.target + matrix * m.target_step + left * m.ldd + top * size
                remaining = min(BAND, m.columns - left)
                while True:
                    for i in range(lanes):
                        rows[i] = load_blocks(source + i * m.lds, beside * size)
                    zip_network(rows, lanes, size)
                    for i in range(lanes):
                        expect_store(target, BAND * m.ldd + (top + i) * VECTOR_BYTES)
                        store_blocks(target + i * m.ldd, beside * m.ldd, rows[i])
                    remaining -= width
                    if remaining <= 0:
                        break
                    advance = min(width, remaining)
                    source += advance * size
                    target += advance * m.ldd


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
    rows = cython.declare(uint8x16_t[8])
    length = m.columns * size
    for matrix in range(m.count):
        for piece in range(pieces(length, VECTOR_BYTES)):
            at = min(piece * VECTOR_BYTES, length - VECTOR_BYTES)
            source = m.source + matrix * m.source_step + at
            target = m.target + matrix * m.target_step + at * count
            for i in range(count):
                rows[i] = vld1q_u8(source + i * m.lds)
            zip_network(rows, count, size)
            for group in range(count // BLOCKS):
                transpose_blocks(rows + group * BLOCKS)
            for block in range(BLOCKS):
                for group in range(count // BLOCKS):
                    place = target + 16 * (block * count + group * BLOCKS)
                    expect_store(place, 2048)
                    vst1q_u8(place, rows[group * BLOCKS + block])


@cython.cfunc
@cython.inline
@cython.nogil
def zip_rows_of_any_size(m: Matrices, count: cython.Py_ssize_t) -> cython.void:
    if m.size == 1:
        zip_rows(m, count, 1)
    elif m.size == 2:
        zip_rows(m, count, 2)
    elif m.size == 4:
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
