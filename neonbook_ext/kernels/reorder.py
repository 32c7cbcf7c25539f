"""Weight packing, which is transposing in disguise.

Call `block_by` neighbours in a row a cell. Packing a block of `interleave_by` rows transposes it,
cell for element. Where padding is needed, the rows first go to scratch that holds zeros.
Unpacking makes the same moves backwards.
"""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for, step_of
from cython.cimports.width import BLOCKS  # noqa: F401  (asks for the wide builds)

from neonbook_ext.kernels.transpose_routes import transpose_matrices
from neonbook_ext.kernels.transpose_shapes import Matrices, pieces, undone

SCRATCH_BYTES = 16384  # well inside the first-level cache

Job = cython.struct(
    plain=cython.pointer[uint8_t],
    packed=cython.pointer[uint8_t],
    stride=cython.Py_ssize_t,  # bytes between the rows of `plain`, as it is stored
    step=cython.Py_ssize_t,  # bytes between the row blocks of `packed`
    rows=cython.Py_ssize_t,
    groups=cython.Py_ssize_t,  # in each row, and each padded to whole cells: a kernel's H × W
    columns=cython.Py_ssize_t,  # in each group
    size=cython.Py_ssize_t,
    interleave_by=cython.Py_ssize_t,
    block_by=cython.Py_ssize_t,
    tile=cython.Py_ssize_t,  # bytes in one cell of every row of a block
    room=cython.Py_ssize_t,  # how many tiles scratch holds
    backwards=cython.bint,
)


@cython.cfunc
@cython.nogil
def move(job: Job, m: Matrices) -> cython.void:
    transpose_matrices(undone(m) if job.backwards else m)


@cython.cfunc
@cython.nogil
def move_through_scratch(job: Job, gather: Matrices, pack: Matrices) -> cython.void:
    if job.backwards:
        move(job, pack)
        move(job, gather)
    else:
        memset(pack.source, 0, pack.rows * pack.lds)
        move(job, gather)
        move(job, pack)


@cython.cfunc
@cython.nogil
def pack_padded_block(
    job: Job, block: cython.Py_ssize_t, scratch: cython.pointer[uint8_t]
) -> cython.void:
    top = block * job.interleave_by
    filled = min(job.interleave_by, job.rows - top)
    cell = job.block_by * job.size
    cells = pieces(job.columns, job.block_by)
    # Scratch takes several short groups, or a span of a long one.
    span = min(cells, job.room)
    bundle = job.room // span
    for g in range(pieces(job.groups, bundle)):
        groups = min(bundle, job.groups - g * bundle)
        for s in range(pieces(cells, span)):
            width = min(span, cells - s * span)
            left = s * span * job.block_by
            run = min(width * job.block_by, job.columns - left) * job.size
            pitch = groups * width * cell
            plain = job.plain + top * job.stride + (g * bundle * job.columns + left) * job.size
            packed = job.packed + block * job.step + (g * bundle * cells + s * span) * job.tile
            # Transposing one row only spaces its elements out. Here an element is a group's run.
            gather = Matrices(
                plain, scratch, 0, width * cell, 1, groups, run, filled, job.stride, pitch
            )
            pack = Matrices(
                scratch, packed, pitch, job.tile, job.interleave_by, groups * width, cell, 1, 0, 0
            )
            move_through_scratch(job, gather, pack)


@cython.cfunc
@cython.nogil
def pack_blocks(
    shared: cython.p_void,
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
) -> cython.void:
    job = cython.cast(cython.pointer[Job], shared)[0]
    whole = 0 if job.columns % job.block_by else min(last, job.rows // job.interleave_by)
    if first < whole:
        blocks = Matrices(
            source=job.plain + first * job.interleave_by * job.stride,
            target=job.packed + first * job.step,
            lds=job.stride,
            ldd=job.tile,
            rows=job.interleave_by,
            columns=job.groups * job.columns // job.block_by,
            size=job.block_by * job.size,
            count=whole - first,
            source_step=job.interleave_by * job.stride,
            target_step=job.step,
        )
        move(job, blocks)
    for block in range(max(first, whole), last):
        pack_padded_block(job, block, scratch)


@cython.cfunc
@cython.nogil
def pack_transposed_panel(
    job: Job, first: cython.Py_ssize_t, blocks: cython.Py_ssize_t, scratch: cython.pointer[uint8_t]
) -> cython.void:
    """Zip each `block_by` stored rows into a run of tiles, and then deal those to their blocks."""
    top = first * job.interleave_by
    filled = min(blocks * job.interleave_by, job.rows - top)
    cell = job.block_by * job.size
    pitch = blocks * job.tile
    left: cython.Py_ssize_t = 0
    while left < job.columns:
        # A last cell that needs padding goes by itself.
        depth = min(job.block_by, job.columns - left)
        cells = min(job.room // blocks, (job.columns - left) // depth)
        plain = job.plain + left * job.stride + top * job.size
        packed = job.packed + first * job.step + left // job.block_by * job.tile
        below = depth * job.stride
        gather = Matrices(
            plain, scratch, job.stride, cell, depth, filled, job.size, cells, below, pitch
        )
        pack = Matrices(scratch, packed, pitch, job.step, cells, blocks, job.tile, 1, 0, 0)
        move_through_scratch(job, gather, pack)
        left += cells * depth


@cython.cfunc
@cython.nogil
def pack_transposed_blocks(
    shared: cython.p_void,
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
) -> cython.void:
    job = cython.cast(cython.pointer[Job], shared)[0]
    whole = min(last, job.rows // job.interleave_by) if job.block_by == 1 else 0
    if first < whole:  # each tile already lies in one piece
        plain, packed = job.plain + first * job.tile, job.packed + first * job.step
        blocks = whole - first
        move(
            job,
            Matrices(plain, packed, job.stride, job.step, job.columns, blocks, job.tile, 1, 0, 0),
        )
        first = whole
    while first < last:
        blocks = min(pieces(job.room, 16), last - first)
        pack_transposed_panel(job, first, blocks, scratch)
        first += blocks


def interleave(
    plain: object,
    packed: object,
    rows: cython.Py_ssize_t,
    groups: cython.Py_ssize_t,
    columns: cython.Py_ssize_t,
    interleave_by: cython.Py_ssize_t,
    block_by: cython.Py_ssize_t,
    transposed: cython.bint,
    backwards: cython.bint,
) -> None:
    size: cython.Py_ssize_t = plain.itemsize
    tile = interleave_by * block_by * size
    job = Job(
        plain=cython.cast(cython.pointer[uint8_t], address_of(plain)),
        packed=cython.cast(cython.pointer[uint8_t], address_of(packed)),
        stride=step_of(plain, -plain.ndim),
        step=step_of(packed, -packed.ndim),
        rows=rows,
        groups=groups,
        columns=columns,
        size=size,
        interleave_by=interleave_by,
        block_by=block_by,
        tile=tile,
        room=max(1, SCRATCH_BYTES // tile),
        backwards=backwards,
    )
    blocks = pieces(rows, interleave_by)
    nanoseconds = 0.05 * rows * groups * columns * size
    scratch = job.room * tile
    if transposed:
        parallel_for(pack_transposed_blocks, cython.address(job), blocks, nanoseconds, scratch)
    else:
        parallel_for(pack_blocks, cython.address(job), blocks, nanoseconds, scratch)
