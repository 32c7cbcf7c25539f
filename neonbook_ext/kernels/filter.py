"""Image convolution, in two passes over a column one vector wide and a band of rows tall.

    taps           across each row, into scratch         down the scratch, into the output
    any            zip four neighbours into each lane    byte dot products
    separable      sum the row, in 16 or 32 bits         sum the column, in 16, 32 or more

neonbook/operators/filter_plans.py chooses the passes, and proves that nothing overflows.
"""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for, side_of, step_of
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.filter_across import (
    MAX_LINES,
    MAX_SIDE,
    PLANE_BYTES,
    Across,
    pass_across,
)
from neonbook_ext.kernels.filter_borders import (
    CONSTANT,
    Image,
    fill_constant,
    fill_patch,
    nearest_inside,
)
from neonbook_ext.kernels.filter_down import Down, pass_down
from neonbook_ext.kernels.filter_results import Result
from neonbook_ext.kernels.filter_steps import BAND_ROWS, TILE_ROWS

# Scratch holds three planes of lines, and the patch.
PATCH_PITCH = MAX_SIDE * VECTOR_BYTES
SCRATCH_BYTES = 3 * PLANE_BYTES + MAX_LINES * PATCH_PITCH

Job = cython.struct(
    image=Image,
    across=Across,
    down=Down,
    out=cython.pointer[uint8_t],
    out_stride=cython.Py_ssize_t,
    out_height=cython.Py_ssize_t,
    length=cython.Py_ssize_t,  # the numbers in an output row
    above=cython.Py_ssize_t,  # how many rows a window starts above its result,
    before=cython.Py_ssize_t,  # and how many bytes before
    band_rows=cython.Py_ssize_t,
    columns=cython.Py_ssize_t,
)


@cython.cfunc
@cython.inline
@cython.nogil
def patch_column(
    job: cython.pointer[Job],
    rows: cython.pointer[cython.pointer[uint8_t]],
    top: cython.Py_ssize_t,
    count: cython.Py_ssize_t,
    begin: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    patch: cython.pointer[uint8_t],
) -> cython.Py_ssize_t:
    """Copy a column's windows, borders and all, and give the step from one tap to the next."""
    image = job.image
    step = min(image.pixel_bytes, VECTOR_BYTES)
    if step == image.pixel_bytes or job.across.cols == 1:
        fill_patch(image, rows, count, begin, end, patch, PATCH_PITCH)
    else:  # with so many channels, the taps' vectors do not meet: leave out what lies between
        for j in range(job.across.cols):
            first = begin + j * image.pixel_bytes
            fill_patch(image, rows, count, first, first + step, patch + j * step, PATCH_PITCH)
    if image.border == CONSTANT:
        for y in range(count):
            if not 0 <= top + y < image.height:
                fill_constant(image, patch + y * PATCH_PITCH, PATCH_PITCH)
    return step


@cython.cfunc
@cython.nogil
def filter_band(
    job: cython.pointer[Job],
    top: cython.Py_ssize_t,
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
) -> cython.void:
    """Make the columns from `first` to `last` of the band that starts at output row `top`."""
    image, size = job.image, job.down.result.size
    across, down = cython.address(job.across), cython.address(job.down)
    patch = scratch + 3 * PLANE_BYTES
    height = min(job.band_rows, job.out_height - top)
    count, source_top = height + job.down.rows - 1, top - job.above

    # The passes find every row through a table, so the top and bottom borders cost nothing.
    rows = cython.declare(cython.pointer[uint8_t][MAX_LINES])
    patch_rows = cython.declare(cython.pointer[uint8_t][MAX_LINES])
    out_rows = cython.declare(cython.pointer[uint8_t][MAX_LINES])
    for y in range(count + 1):  # rows are summed two at a time
        rows[y] = (
            image.pixels + nearest_inside(source_top + y, image.height, image.border) * image.stride
        )
    for y in range(count + TILE_ROWS - 1):
        patch_rows[y] = patch + y * PATCH_PITCH
    for y in range(height):
        out_rows[y] = job.out + (top + y) * job.out_stride
    constant_rows: cython.bint = (
        image.border == CONSTANT and not 0 <= source_top <= image.height - count
    )

    width = min(job.length, VECTOR_BYTES)
    reach = width * image.itemsize + (job.across.cols - 1) * image.pixel_bytes
    for column in range(first, last):
        x = min(column * VECTOR_BYTES, job.length - width)  # the last overlaps the one before
        begin = x * image.itemsize - job.before
        outside: cython.bint = begin < 0 or begin + reach > image.width * image.pixel_bytes
        if outside or constant_rows or width < VECTOR_BYTES:
            step = patch_column(job, rows, source_top, count, begin, begin + reach, patch)
            pass_across(across, patch_rows, count, 0, step, scratch)
        else:
            pass_across(across, rows, count, begin, image.pixel_bytes, scratch)
        # Rows beyond the band, and rows shorter than a vector, are stored in the spent patch.
        if width == VECTOR_BYTES:
            for y in range(height, height + TILE_ROWS - 1):
                out_rows[y] = patch - x * size
            pass_down(down, scratch, out_rows, height, x * size)
        else:
            pass_down(down, scratch, patch_rows, height, 0)
            for y in range(height):
                memcpy(out_rows[y], patch_rows[y], width * size)


@cython.cfunc
@cython.nogil
def filter_task(
    shared: cython.p_void,
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
) -> cython.void:
    """A unit of work is one column of one band."""
    job = cython.cast(cython.pointer[Job], shared)
    while first < last:
        column = first % job.columns
        count = min(job.columns - column, last - first)
        filter_band(job, first // job.columns * job.band_rows, column, column + count, scratch)
        first += count


@cython.cfunc
def down_from(planned: object) -> Down:
    kind, rows, taps, start, planes, digits, result = cython.cast(tuple, planned)
    multiplier, shift, reciprocal, negative, halved, in_range, size = cython.cast(tuple, result)
    return Down(
        kind=kind,
        rows=rows,
        taps=cython.cast(cython.pointer[int32_t], address_of(taps)),
        start=start,
        planes=planes,
        digits=digits,
        result=Result(
            multiplier=multiplier,
            shift=shift,
            reciprocal=reciprocal,
            negative=negative,
            halved=halved,
            in_range=in_range,
            size=size,
        ),
    )


@cython.cfunc
def across_from(planned: object) -> Across:
    kind, cols, is_signed, taps, digits, start = cython.cast(tuple, planned)
    return Across(
        kind=kind,
        cols=cols,
        is_signed=is_signed,
        taps=cython.cast(cython.pointer[int8_t], address_of(taps)),
        digits=digits,
        start=start,
    )


def run(plan: object, image: object, out: object, border: cython.int, value: int32_t) -> None:
    """Filter `image` into `out`, which is not empty; both have contiguous rows."""
    across, down, nanoseconds = cython.cast(tuple, plan)  # a plain tuple unpacks much faster
    job = cython.declare(Job)
    job.across, job.down = across_from(across), down_from(down)

    row_axis: cython.int = -image.ndim
    channels: cython.Py_ssize_t = side_of(image, -1) if row_axis == -3 else 1
    itemsize: cython.Py_ssize_t = image.itemsize
    job.image = Image(
        pixels=cython.cast(cython.pointer[uint8_t], address_of(image)),
        stride=step_of(image, row_axis),
        height=side_of(image, row_axis),
        width=side_of(image, row_axis + 1),
        pixel_bytes=channels * itemsize,
        itemsize=itemsize,
        border=border,
        value=value,
    )
    job.out, job.out_stride = (
        cython.cast(cython.pointer[uint8_t], address_of(out)),
        step_of(out, row_axis),
    )
    job.out_height = side_of(out, row_axis)
    out_width: cython.Py_ssize_t = side_of(out, row_axis + 1)
    job.length = out_width * channels
    # Without a border, the output is smaller than the image and no window reaches outside.
    job.above = (job.out_height + job.down.rows - 1 - job.image.height) // 2
    job.before = (out_width + job.across.cols - 1 - job.image.width) // 2 * job.image.pixel_bytes

    bands = (job.out_height + BAND_ROWS - 1) // BAND_ROWS  # as equal as whole tiles allow
    job.band_rows = (job.out_height + bands * TILE_ROWS - 1) // (bands * TILE_ROWS) * TILE_ROWS
    bands = (job.out_height + job.band_rows - 1) // job.band_rows
    job.columns = (job.length + VECTOR_BYTES - 1) // VECTOR_BYTES
    work = job.out_height * job.columns * cython.cast(cython.double, nanoseconds)
    parallel_for(filter_task, cython.address(job), bands * job.columns, work, SCRATCH_BYTES)
