"""A filter's borders: where windows leave the image, the passes read a small padded patch."""

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.neon import *
from cython.cimports.width import VECTOR_BYTES

# In the order of neonbook.operators.filter_taps.BORDERS.
REPLICATE = 0
CONSTANT = 1
REFLECT = 2

Image = cython.struct(
    pixels=cython.pointer[uint8_t],
    stride=cython.Py_ssize_t,
    height=cython.Py_ssize_t,
    width=cython.Py_ssize_t,
    pixel_bytes=cython.Py_ssize_t,
    itemsize=cython.Py_ssize_t,
    border=cython.int,
    value=int32_t,  # of a constant border
)


@cython.cfunc
@cython.inline
@cython.nogil
def nearest_inside(
    index: cython.Py_ssize_t, size: cython.Py_ssize_t, border: cython.int
) -> cython.Py_ssize_t:
    """The row or column that stands in for `index`, under a border that copies pixels."""
    if border != REFLECT or size == 1:
        return min(max(index, 0), size - 1)
    while index < 0 or index >= size:
        index = -index if index < 0 else 2 * (size - 1) - index
    return index


@cython.cfunc
@cython.inline
@cython.nogil
def fill_constant(
    image: Image, target: cython.pointer[uint8_t], length: cython.Py_ssize_t
) -> cython.void:
    if image.itemsize == 1:
        memset(target, image.value, length)
    elif image.itemsize == 2:
        for i in range(length // 2):
            cython.cast(cython.pointer[int16_t], target)[i] = cython.cast(int16_t, image.value)
    else:
        for i in range(length // 4):
            cython.cast(cython.pointer[int32_t], target)[i] = image.value


@cython.cfunc
@cython.inline
@cython.nogil
def copy_bytes(
    target: cython.pointer[uint8_t], source: cython.pointer[uint8_t], length: cython.Py_ssize_t
) -> cython.void:
    if VECTOR_BYTES <= length <= 2 * VECTOR_BYTES:  # two vectors, which may overlap, spare a call
        vst1q_u8(target, vld1q_u8(source))
        vst1q_u8(target + length - VECTOR_BYTES, vld1q_u8(source + length - VECTOR_BYTES))
    else:
        memcpy(target, source, length)


@cython.cfunc
@cython.inline
@cython.nogil
def copy_border_byte(
    image: Image,
    rows: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
    channel: cython.Py_ssize_t,
    patch: cython.pointer[uint8_t],
    pitch: cython.Py_ssize_t,
) -> cython.void:
    """Fill one byte of each row of the patch, for a pixel `x` that lies outside the image."""
    if image.border == CONSTANT:
        for y in range(count):
            patch[y * pitch] = cython.cast(uint8_t, image.value)
    else:
        source = nearest_inside(x, image.width, image.border) * image.pixel_bytes + channel
        for y in range(count):
            patch[y * pitch] = rows[y][source]


@cython.cfunc
@cython.nogil
def fill_patch(
    image: Image,
    rows: cython.pointer[cython.pointer[uint8_t]],
    count: cython.Py_ssize_t,
    begin: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    patch: cython.pointer[uint8_t],
    pitch: cython.Py_ssize_t,
) -> cython.void:
    """Copy bytes `begin` to `end` of each row, either of which may lie in its border."""
    size, row_bytes = image.pixel_bytes, image.width * image.pixel_bytes
    first, last = max(begin, 0), min(end, row_bytes)
    if first < last:
        for y in range(count):
            copy_bytes(patch + y * pitch + first - begin, rows[y] + first, last - first)
    for at in range(begin, min(end, 0)):
        back = (size - 1 - at) // size
        copy_border_byte(image, rows, count, -back, at + back * size, patch + at - begin, pitch)
    for at in range(max(begin, row_bytes), end):
        copy_border_byte(image, rows, count, at // size, at % size, patch + at - begin, pitch)
