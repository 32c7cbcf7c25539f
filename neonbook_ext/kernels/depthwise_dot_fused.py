"""Passes 1 and 2 in one, for 3×3 at stride 2, where too few outputs share a zip to store it.

Each output loads two new columns, 1 and 2, of the rows a, b and c. Column 2 is also the next
output's column 0. Row c's two columns go into both lanes, which saves a zip:

    lane      a1  b1  c1  c2      a2  b2  c1  c2
    weights   w01 w11 w21 w22     w02 w12 0   0       for this output
                                  w00 w10 0   w20     for the next
"""

import cython
from cython.cimports.neon import *

from neonbook_ext.kernels.depthwise_dot_rows import *
from neonbook_ext.kernels.row_zips import *

GROUPS = (2 + TAPS_PER_LANE) // TAPS_PER_LANE  # lanes for a column of three taps
QUARTERS = 4 * GROUPS
WEIGHTS = 3 * QUARTERS

# What stays in registers along the row.
Slide = cython.struct(
    rows=Row[3],
    biases=cython.pointer[int32_t],
    weights=int8x16_t[WEIGHTS],
    acc=int32x4_t[4],
    padding=uint8x16_t,
    top_bits=uint8x16_t,
)


@cython.cfunc
@cython.inline
@cython.nogil
def load_row(
    slide: cython.pointer[Slide], k: Size, inside: cython.bint, flip: uint8_t
) -> uint8x16_t:
    if inside:
        return next_pixels(slide.rows, k, flip, slide.top_bits)
    return slide.padding


@cython.cfunc
@cython.inline
@cython.nogil
def zip_column(pixels: cython.pointer[uint8x16_t], lanes: cython.pointer[int8x16_t]) -> cython.void:
    for group in range(GROUPS):
        zip_rows(pixels + group * TAPS_PER_LANE, lanes + 4 * group)


@cython.cfunc
@cython.inline
@cython.nogil
def add_column(
    slide: cython.pointer[Slide], lanes: cython.pointer[int8x16_t], col: Size
) -> cython.void:
    for k in range(4):
        if col == 0:
            slide.acc[k] = vld1q_s32(slide.biases + k * LANES)
        for group in range(1 if col == 2 else GROUPS):
            weights = slide.weights[(k * GROUPS + group) * 3 + col]
            slide.acc[k] = dot(slide.acc[k], lanes[4 * group + k], weights)


@cython.cfunc
@cython.inline
@cython.nogil
def slide_once(
    slide: cython.pointer[Slide],
    sums: cython.pointer[int32_t],
    first_inside: cython.bint,
    second_inside: cython.bint,
    flip: uint8_t,
) -> cython.void:
    pixels = cython.declare(uint8x16_t[4])
    lanes = cython.declare(int8x16_t[QUARTERS])
    for k in range(3):
        pixels[k] = load_row(slide, k, first_inside, flip)
    pixels[3] = load_row(slide, 2, second_inside, flip)
    zip_column(pixels, lanes)
    add_column(slide, lanes, 1)
    for k in range(2):
        pixels[k] = load_row(slide, k, second_inside, flip)
    zip_column(pixels, lanes)
    add_column(slide, lanes, 2)
    for k in range(4):
        vst1q_s32(sums + k * LANES, slide.acc[k])
    add_column(slide, lanes, 0)


@cython.cfunc
@cython.inline
@cython.nogil
def slide_along(job: cython.pointer[Job], band: cython.pointer[Band], flip: uint8_t) -> cython.void:
    state = cython.declare(Slide)
    slide = cython.address(state)
    for k in range(3):
        row: Row = input_row(job, band, job.rows[k], k)
        slide.rows[k].pixels, slide.rows[k].step = row.pixels, row.step
    slide.padding = vdupq_n_u8(job.plan.padding_byte ^ flip)
    if flip:
        slide.top_bits = vdupq_n_u8(flip)
    slide.biases = band.biases
    for tap in range(WEIGHTS):
        slide.weights[tap] = vld1q_s8(band.weights + tap * VECTOR_BYTES)

    first, end, cols, sums = band.before, band.before + band.inside, band.cols, band.sums
    lanes = cython.declare(int8x16_t[QUARTERS])
    pixels = cython.declare(uint8x16_t[4])
    for k in range(3):
        pixels[k] = load_row(slide, k, first <= 0 < end, flip)
    pixels[3] = pixels[2]
    zip_column(pixels, lanes)
    add_column(slide, lanes, 0)
    col: Size = 1
    while col < 2 * cols:
        unpadded = (end - col) // 2 if first <= col < end else 0
        stop = sums + unpadded * 2 * CHUNK
        while sums < stop:
            slide_once(slide, sums, True, True, flip)
            sums += 2 * CHUNK
        col += 2 * unpadded
        if col < 2 * cols:
            slide_once(slide, sums, first <= col < end, first <= col + 1 < end, flip)
            sums += 2 * CHUNK
            col += 2


@cython.cfunc
@cython.nogil
def zip_and_sum(job: cython.pointer[Job], band: cython.pointer[Band]) -> cython.void:
    if job.plan.input_flip:
        slide_along(job, band, 128)
    else:
        slide_along(job, band, 0)
