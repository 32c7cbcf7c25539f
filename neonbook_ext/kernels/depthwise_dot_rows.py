"""Where the dot-product depthwise kernel finds a band's input rows."""

import cython
from cython.cimports.neon import *

from neonbook_ext.kernels.depthwise_dot_parts import *

# An input row of one strip. A row of padding is one register, which a step of 0 reads again.
Row = cython.struct(pixels=Bytes, step=Size)


@cython.cfunc
@cython.inline
@cython.nogil
def next_pixels(
    rows: cython.pointer[Row], k: Size, flip: cython.bint, top_bits: uint8x16_t
) -> uint8x16_t:
    """Load a column of row k, and move on. Flipping the top bit swaps uint8 and int8 codes."""
    pixels = vld1q_u8(rows[k].pixels)
    rows[k].pixels += rows[k].step
    if flip:
        return veorq_u8(pixels, top_bits)
    return pixels


@cython.cfunc
@cython.inline
@cython.nogil
def image_row(job: cython.pointer[Job], band: cython.pointer[Band], row: Size) -> Row:
    if 0 <= row < job.layer.x.rows:
        return Row(pixels=band.corner + row * job.layer.x.row_step, step=job.layer.x.channels)
    return Row(pixels=band.padding, step=0)


@cython.cfunc
@cython.nogil
def gather_row(
    job: cython.pointer[Job], band: cython.pointer[Band], row: Size, line: Bytes
) -> cython.void:
    """Fill a line with a narrow strip's row, and with the same row of the other parts."""
    strip, count = band.strip, band.inside
    for part in range(band.parts):
        found: Row = image_row(job, band, row)
        move_parts(line + part * strip.width, CHUNK, found.pixels, found.step, count, strip.span)
        row += band.part_rows * job.layer.down.stride
    if job.layer.y.channels > job.layer.x.channels:
        # Under a depth multiplier, several lanes read each input channel.
        indices = vld1q_u8(band.table)
        for col in range(count):
            vst1q_u8(line + col * CHUNK, vqtbl1q_u8(vld1q_u8(line + col * CHUNK), indices))


@cython.cfunc
@cython.inline
@cython.nogil
def input_row(job: cython.pointer[Job], band: cython.pointer[Band], row: Size, slot: Size) -> Row:
    """Find a row, counted from the band's top. Up to four may be in use, each in its own slot."""
    row += band.top
    if band.strip.span == CHUNK:
        return image_row(job, band, row)
    if job.plan.keeps_lines:
        slot = row & 3  # where the band above may have left it
    line = band.lines + slot * band.inside * CHUNK
    if band.gathered[slot] != row:
        gather_row(job, band, row, line)
        band.gathered[slot] = row
    return Row(pixels=line, step=CHUNK)
