"""Image convolution: walk down a strip of the image, keeping the last few lines in a ring.

    direct      image row -> widen -----------------------> ring -> all the taps    -> output row
    separable   image row -> widen -> the row of taps ----> ring -> the column      -> output row
    dot         four image rows -> zip -------------------> ring -> byte dots -> two output rows

Strips are narrow enough for the ring to stay in the first-level cache.
"""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for

from neonbook_ext.kernels.filter_lines import (
    CONSTANT,
    MAX_SIDE,
    Image,
    Strip,
    fill,
    row_of,
    widen_line,
    zip_line,
)
from neonbook_ext.kernels.filter_steps import LONG_SUMS, SHORT_SUMS
from neonbook_ext.kernels.filter_tiles import (
    LONG_LANES,
    SHORT_LANES,
    Stage,
    dot_tile,
    exact_tile,
    long_tile,
    short_tile,
    widening_tile,
)

# The kinds of stage, and how many results a tile of each gives in a row.
ABSENT = 0
DOT = 1
SHORT = 2
WIDENING = 3
LONG = 4
EXACT = 5
DOT_TILE = LONG_SUMS // 2 * LONG_LANES
SHORT_TILE = SHORT_SUMS * SHORT_LANES
LONG_TILE = LONG_SUMS * LONG_LANES
EXACT_TILE = 4 * LONG_LANES
WIDEST_TILE = 128
TILE_BYTES = 4 * WIDEST_TILE

RING_BYTES = 30000
MAX_TERMS = MAX_SIDE * MAX_SIDE

Job = cython.struct(
    image=Image,
    out=cython.pointer[uint8_t],
    out_stride=cython.Py_ssize_t,
    out_height=cython.Py_ssize_t,
    out_width=cython.Py_ssize_t,
    rows=cython.Py_ssize_t,  # the kernel's
    cols=cython.Py_ssize_t,
    first=Stage,  # from a line to the ring, on the separable route
    last=Stage,  # from the ring to the output
    depth=cython.Py_ssize_t,  # lines in the ring
    pitch=cython.Py_ssize_t,  # bytes from one to the next
    strip_width=cython.Py_ssize_t,
)


@cython.cfunc
@cython.inline
@cython.nogil
def element_bytes(kind: cython.int) -> cython.Py_ssize_t:
    """The size of an element in the lines that a stage reads."""
    return 2 if kind in (SHORT, WIDENING) else 4


@cython.cfunc
@cython.inline
@cython.nogil
def run_tiles(
    stage: Stage,
    kind: cython.int,
    width: cython.Py_ssize_t,
    lines: cython.pointer[uint8_t],
    offsets: cython.pointer[cython.Py_ssize_t],
    target: cython.pointer[uint8_t],
    lower: cython.pointer[uint8_t],
    count: cython.Py_ssize_t,
) -> cython.void:
    """Make `count` results, `width` at a time. A last, partial tile goes through `spare`."""
    spare = cython.declare(uint8_t[TILE_BYTES])
    while count > 0:
        here, below = target, lower
        if count < width:
            here, below = cython.address(spare[0]), cython.address(spare[TILE_BYTES // 2])
        if kind == DOT:
            dot_tile(stage, lines, offsets, here, below)
        elif kind == SHORT:
            short_tile(stage, lines, offsets, here)
        elif kind == WIDENING:
            widening_tile(stage, lines, offsets, here)
        elif kind == LONG:
            long_tile(stage, lines, offsets, here)
        else:
            exact_tile(stage, lines, offsets, here)
        if count < width:
            memcpy(target, here, count * stage.result_bytes)
            if kind == DOT:
                memcpy(lower, below, count * stage.result_bytes)
            return
        lines += width * element_bytes(kind)
        target += width * stage.result_bytes
        lower += width * stage.result_bytes
        count -= width


@cython.cfunc
@cython.nogil
def run_stage(
    stage: cython.pointer[Stage],
    lines: cython.pointer[uint8_t],
    offsets: cython.pointer[cython.Py_ssize_t],
    target: cython.pointer[uint8_t],
    lower: cython.pointer[uint8_t],
    count: cython.Py_ssize_t,
) -> cython.void:
    """Constant arguments give each kind of tile a loop of its own."""
    if stage.kind == DOT:
        run_tiles(stage[0], DOT, DOT_TILE, lines, offsets, target, lower, count)
    elif stage.kind == SHORT:
        run_tiles(stage[0], SHORT, SHORT_TILE, lines, offsets, target, lower, count)
    elif stage.kind == WIDENING:
        run_tiles(stage[0], WIDENING, LONG_TILE, lines, offsets, target, lower, count)
    elif stage.kind == LONG:
        run_tiles(stage[0], LONG, LONG_TILE, lines, offsets, target, lower, count)
    else:
        run_tiles(stage[0], EXACT, EXACT_TILE, lines, offsets, target, lower, count)


@cython.cfunc
@cython.inline
@cython.nogil
def locate_terms(
    job: cython.pointer[Job],
    stage: Stage,
    oldest: cython.Py_ssize_t,
    offsets: cython.pointer[cython.Py_ssize_t],
) -> cython.void:
    """Find where each term starts to read, when the ring's top line is number `oldest`."""
    depth, pitch = job.depth, job.pitch
    pixel_bytes = job.image.channels * element_bytes(stage.kind)
    for term in range(stage.count):
        line = oldest + stage.places[2 * term]
        line = line - depth if line >= depth else line
        offsets[term] = line * pitch + stage.places[2 * term + 1] * pixel_bytes


@cython.cfunc
@cython.nogil
def filter_strip(
    job: cython.pointer[Job],
    left: cython.Py_ssize_t,
    top: cython.Py_ssize_t,
    bottom: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
) -> cython.void:
    """Make the output rows from `top` to `bottom` of the strip that starts at column `left`."""
    image = job.image
    constant_row, line, ring = scratch, scratch + job.pitch, scratch + 2 * job.pitch
    width = min(job.strip_width, job.out_width - left)
    count = width * image.channels
    # Without a border, the output is smaller than the image and no window reaches outside.
    above = (job.out_height + job.rows - 1 - image.height) // 2
    begin = left - (job.out_width + job.cols - 1 - image.width) // 2
    end = begin + width + job.cols - 1
    before, after = max(-begin, 0), max(end - image.width, 0)
    strip = Strip(
        first=begin + before, before=before, inside=end - begin - before - after, after=after
    )
    if image.border == CONSTANT:
        fill(constant_row, strip.inside * image.channels, image.itemsize, image.value)

    row_offsets = cython.declare(cython.Py_ssize_t[MAX_SIDE])
    ring_offsets = cython.declare(cython.Py_ssize_t[MAX_TERMS])
    locate_terms(job, job.first, 0, row_offsets)
    whole_tiles = (count + WIDEST_TILE - 1) // WIDEST_TILE * WIDEST_TILE
    step = 2 if job.last.kind == DOT else 1
    lead = (job.depth - 1) * step  # how far the newest line is below the output row
    slot: cython.Py_ssize_t = 0
    y = top - lead
    while y < bottom:
        newest = ring + slot * job.pitch
        slot = slot + 1 if slot + 1 < job.depth else 0
        if job.last.kind == DOT:
            zip_line(image, strip, y + lead - above, constant_row, newest)
        else:
            row = row_of(image, strip, y + lead - above, constant_row)
            loaded = newest if job.first.kind == ABSENT else line
            if image.itemsize == 1:
                widen_line(image, strip, row, loaded)
            else:  # the vertical pass alone, whose input is wide already
                memcpy(loaded, row, count * image.itemsize)
            if job.first.kind != ABSENT:
                run_stage(cython.address(job.first), line, row_offsets, newest, newest, whole_tiles)
        if y >= top:
            target = job.out + y * job.out_stride + left * image.channels * job.last.result_bytes
            lower = target + job.out_stride if y + 1 < bottom else line
            locate_terms(job, job.last, slot, ring_offsets)
            run_stage(cython.address(job.last), ring, ring_offsets, target, lower, count)
        y += step


@cython.cfunc
@cython.nogil
def filter_task(
    shared: cython.p_void,
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
) -> cython.void:
    """A unit of work is one output row of one strip."""
    job = cython.cast(cython.pointer[Job], shared)
    while first < last:
        top = first % job.out_height
        bottom = min(job.out_height, top + last - first)
        filter_strip(job, first // job.out_height * job.strip_width, top, bottom, scratch)
        first += bottom - top


@cython.cfunc
def stage_from(planned: object) -> Stage:
    kind, count, leading, places, taps, start, multiplier, shift, reciprocal, negative, size = (
        planned
    )
    return Stage(
        kind=kind,
        count=count,
        leading=leading,
        places=cython.cast(cython.pointer[int32_t], address_of(places)),
        taps=cython.cast(cython.pointer[int32_t], address_of(taps)),
        start=start,
        multiplier=multiplier,
        shift=shift,
        reciprocal=reciprocal,
        negative=negative,
        result_bytes=size,
    )


def run(plan: object, image: object, out: object, border: cython.int, value: int32_t) -> None:
    """Filter `image` into `out`, which is not empty; both have contiguous rows."""
    first, last, rows, cols, depth, nanoseconds = plan
    shape, out_shape = image.shape, out.shape
    job = cython.declare(Job)
    job.image = Image(
        pixels=cython.cast(cython.pointer[uint8_t], address_of(image)),
        stride=image.strides[0],
        height=shape[0],
        width=shape[1],
        channels=shape[2] if len(shape) == 3 else 1,
        itemsize=image.itemsize,
        border=border,
        value=value,
    )
    job.out = cython.cast(cython.pointer[uint8_t], address_of(out))
    job.out_stride, job.out_height, job.out_width = out.strides[0], out_shape[0], out_shape[1]
    job.rows, job.cols, job.depth = rows, cols, depth
    job.first, job.last = stage_from(first), stage_from(last)

    channels, size = job.image.channels, element_bytes(job.last.kind)
    # Strips are as equal as whole tiles allow.
    strips = 1 + job.out_width * channels * size * (job.depth + 1) // RING_BYTES
    job.strip_width = (job.out_width + strips - 1) // strips
    if job.strip_width > WIDEST_TILE:
        job.strip_width += (WIDEST_TILE - job.strip_width % WIDEST_TILE) % WIDEST_TILE
    strips = (job.out_width + job.strip_width - 1) // job.strip_width
    # A line has room for its borders and a whole last tile, and starts on a cache line.
    job.pitch = (((job.strip_width + job.cols) * channels + WIDEST_TILE) * size // 64 + 1) * 64
    work = job.out_height * job.out_width * channels * cython.cast(cython.double, nanoseconds)
    units = strips * job.out_height
    parallel_for(filter_task, cython.address(job), units, work, (job.depth + 2) * job.pitch)
