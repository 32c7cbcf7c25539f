"""Bring a strip of image rows into a line of scratch, in the form that a tile reads, with borders.

So the tiles never meet an edge, and the image is never padded.
"""

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.neon import *
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.filter_steps import PIXEL_OFFSET, widen_pixels, zip_pixels

# Borders, in the order of neonbook.operators.filter_taps.BORDERS.
REPLICATE = 0
CONSTANT = 1
REFLECT = 2
MAX_SIDE = 9
ZIP_BYTES = 4 * VECTOR_BYTES

Image = cython.struct(
    pixels=cython.pointer[uint8_t],
    stride=cython.Py_ssize_t,
    height=cython.Py_ssize_t,
    width=cython.Py_ssize_t,
    channels=cython.Py_ssize_t,
    itemsize=cython.Py_ssize_t,
    border=cython.int,
    value=int32_t,  # of a constant border
)

# The image columns that a line holds: `before` of border, `inside` real ones from `first`, and
# `after` of border.
Strip = cython.struct(
    first=cython.Py_ssize_t,
    before=cython.Py_ssize_t,
    inside=cython.Py_ssize_t,
    after=cython.Py_ssize_t,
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
def fill(
    target: cython.pointer[uint8_t],
    count: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
    value: int32_t,
) -> cython.void:
    if size == 1:
        memset(target, value, count)
    elif size == 2:
        for i in range(count):
            cython.cast(cython.pointer[int16_t], target)[i] = cython.cast(int16_t, value)
    else:
        for i in range(count):
            cython.cast(cython.pointer[int32_t], target)[i] = value


@cython.cfunc
@cython.inline
@cython.nogil
def row_of(
    image: Image, strip: Strip, y: cython.Py_ssize_t, constant_row: cython.pointer[uint8_t]
) -> cython.pointer[uint8_t]:
    if y < 0 or y >= image.height:
        if image.border == CONSTANT:
            return constant_row
        y = nearest_inside(y, image.height, image.border)
    return image.pixels + y * image.stride + strip.first * image.channels * image.itemsize


@cython.cfunc
@cython.inline
@cython.nogil
def add_borders(
    image: Image,
    strip: Strip,
    inside: cython.pointer[uint8_t],
    size: cython.Py_ssize_t,
    constant: int32_t,
) -> cython.void:
    """Fill the columns on each side of `inside`, whose elements have `size` bytes: 2 or 4."""
    pixel_bytes = image.channels * size
    for i in range(strip.before + strip.after):
        x = i - strip.before if i < strip.before else i - strip.before + strip.inside
        target = inside + x * pixel_bytes
        if image.border == CONSTANT:
            fill(target, image.channels, size, constant)
        else:
            source = nearest_inside(strip.first + x, image.width, image.border) - strip.first
            for channel in range(image.channels):
                memcpy(
                    target + channel * size, inside + source * pixel_bytes + channel * size, size
                )


@cython.cfunc
@cython.inline
@cython.nogil
def widen_line(
    image: Image, strip: Strip, row: cython.pointer[uint8_t], line: cython.pointer[uint8_t]
) -> cython.void:
    count = strip.inside * image.channels
    inside = line + 2 * strip.before * image.channels
    shorts = cython.cast(cython.pointer[uint16_t], inside)
    if count < VECTOR_BYTES:  # a whole vector would read past the row
        spare = cython.declare(uint8_t[VECTOR_BYTES])
        memcpy(spare, row, count)
        widen_pixels(shorts, spare)
    else:
        last = count - VECTOR_BYTES  # the last vector overlaps the one before
        for i in range((count - 1) // VECTOR_BYTES):
            widen_pixels(shorts + i * VECTOR_BYTES, row + i * VECTOR_BYTES)
        widen_pixels(shorts + last, row + last)
    add_borders(image, strip, inside, 2, image.value)


@cython.cfunc
@cython.inline
@cython.nogil
def zip_vector(
    line: cython.pointer[uint8_t],
    rows: cython.pointer[cython.pointer[uint8_t]],
    x: cython.Py_ssize_t,
) -> cython.void:
    vectors = cython.declare(uint8x16x4_t)
    for i in range(4):
        vectors.val[i] = vld1q_u8(rows[i] + x)
    zip_pixels(line + 4 * x, vectors)


@cython.cfunc
@cython.inline
@cython.nogil
def zip_line(
    image: Image,
    strip: Strip,
    y: cython.Py_ssize_t,
    constant_row: cython.pointer[uint8_t],
    line: cython.pointer[uint8_t],
) -> cython.void:
    """Zip the four rows from `y` down."""
    count = strip.inside * image.channels
    inside = line + 4 * strip.before * image.channels
    rows = cython.declare(cython.pointer[uint8_t][4])
    spare = cython.declare(uint8_t[ZIP_BYTES])
    for i in range(4):
        rows[i] = row_of(image, strip, y + i, constant_row)
        if count < VECTOR_BYTES:
            memcpy(cython.address(spare[i * VECTOR_BYTES]), rows[i], count)
            rows[i] = cython.address(spare[i * VECTOR_BYTES])
    for i in range((count - 1) // VECTOR_BYTES):
        zip_vector(inside, rows, i * VECTOR_BYTES)
    zip_vector(inside, rows, max(count - VECTOR_BYTES, 0))
    four_times = cython.cast(uint32_t, image.value ^ PIXEL_OFFSET) * 0x01010101
    add_borders(image, strip, inside, 4, cython.cast(int32_t, four_times))
