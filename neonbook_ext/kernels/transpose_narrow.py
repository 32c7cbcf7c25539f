"""Matrices too low or too thin for a strip, such as N × 3 pixels or four rows of weights."""

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.neon import *
from cython.cimports.width import BLOCKS, VECTOR_BYTES

from neonbook_ext.kernels.transpose_shapes import Matrices, pieces
from neonbook_ext.kernels.transpose_steps import load_blocks, load_in_every_block, store_blocks
from neonbook_ext.kernels.zip_networks import zip_network


@cython.cfunc
@cython.inline
@cython.nogil
def zip_rows(m: Matrices, count: cython.Py_ssize_t, size: cython.Py_ssize_t) -> cython.void:
    """Zip `count` rows at a time: a square of them, or fewer if that is all a dense target has."""
    rows = cython.declare(uint8x16_t[16])
    lanes = 16 // size
    # A wide register takes neighbouring squares, or the same one again if there are too few.
    beside = lanes if m.columns >= BLOCKS * lanes else 0
    width = lanes + (BLOCKS - 1) * beside
    across = pieces(m.columns, width)
    apart = m.ldd if count == lanes else 16
    for matrix in range(m.count):
        for piece in range(across):
            left = min(piece * width, m.columns - width)
            for down in range(pieces(m.rows, count)):
                top = min(down * count, m.rows - count)
                source = m.source + matrix * m.source_step + top * m.lds + left * size
                target = m.target + matrix * m.target_step + left * m.ldd + top * size
                for i in range(count):
                    rows[i] = load_blocks(source + i * m.lds, beside * size)
                zip_network(rows, count, size)
                for i in range(count):
                    store_blocks(target + i * apart, beside * m.ldd, rows[i])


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
    elif channels == 4:
        look_up_channels(m, tables, 4, merging)
    elif channels == 8:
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
