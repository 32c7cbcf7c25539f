"""The original's transpose: a zip network for each square, and the squares visited in blocks.

`lds` and `ldd`, the leading dimensions, are the distances between rows of source and target.
Rows are lettered and columns numbered, so C1 is row 2, column 1.
"""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import address_of, parallel_for


@cython.cfunc
@cython.inline
@cython.nogil
def transpose_4x4(
    source: cython.pointer[float32_t],
    lds: cython.Py_ssize_t,
    target: cython.pointer[float32_t],
    ldd: cython.Py_ssize_t,
) -> cython.void:
    a = vld1q_f32(source)  # A0 A1 A2 A3
    b = vld1q_f32(source + lds)  # B0 B1 B2 B3
    c = vld1q_f32(source + 2 * lds)  # C0 C1 C2 C3
    d = vld1q_f32(source + 3 * lds)  # D0 D1 D2 D3

    ac = vzipq_f32(a, c)  # A0 C0 A1 C1 | A2 C2 A3 C3
    bd = vzipq_f32(b, d)  # B0 D0 B1 D1 | B2 D2 B3 D3

    columns01 = vzipq_f32(ac.val[0], bd.val[0])  # A0 B0 C0 D0 | A1 B1 C1 D1
    columns23 = vzipq_f32(ac.val[1], bd.val[1])  # A2 B2 C2 D2 | A3 B3 C3 D3

    vst1q_f32(target, columns01.val[0])
    vst1q_f32(target + ldd, columns01.val[1])
    vst1q_f32(target + 2 * ldd, columns23.val[0])
    vst1q_f32(target + 3 * ldd, columns23.val[1])


@cython.cfunc
@cython.inline
@cython.nogil
def transpose_8x8(
    source: cython.pointer[float16_t],
    lds: cython.Py_ssize_t,
    target: cython.pointer[float16_t],
    ldd: cython.Py_ssize_t,
) -> cython.void:
    a = vld1q_f16(source)
    b = vld1q_f16(source + lds)
    c = vld1q_f16(source + 2 * lds)
    d = vld1q_f16(source + 3 * lds)
    e = vld1q_f16(source + 4 * lds)
    f = vld1q_f16(source + 5 * lds)
    g = vld1q_f16(source + 6 * lds)
    h = vld1q_f16(source + 7 * lds)

    # Rows four apart: each result holds four columns of two rows.
    ae = vzipq_f16(a, e)
    bf = vzipq_f16(b, f)
    cg = vzipq_f16(c, g)
    dh = vzipq_f16(d, h)

    # Rows two apart: two columns of four rows.
    aceg0123 = vzipq_f16(ae.val[0], cg.val[0])
    aceg4567 = vzipq_f16(ae.val[1], cg.val[1])
    bdfh0123 = vzipq_f16(bf.val[0], dh.val[0])
    bdfh4567 = vzipq_f16(bf.val[1], dh.val[1])

    # Neighbouring rows: one column of all eight.
    columns01 = vzipq_f16(aceg0123.val[0], bdfh0123.val[0])
    columns23 = vzipq_f16(aceg0123.val[1], bdfh0123.val[1])
    columns45 = vzipq_f16(aceg4567.val[0], bdfh4567.val[0])
    columns67 = vzipq_f16(aceg4567.val[1], bdfh4567.val[1])

    vst1q_f16(target, columns01.val[0])
    vst1q_f16(target + ldd, columns01.val[1])
    vst1q_f16(target + 2 * ldd, columns23.val[0])
    vst1q_f16(target + 3 * ldd, columns23.val[1])
    vst1q_f16(target + 4 * ldd, columns45.val[0])
    vst1q_f16(target + 5 * ldd, columns45.val[1])
    vst1q_f16(target + 6 * ldd, columns67.val[0])
    vst1q_f16(target + 7 * ldd, columns67.val[1])


@cython.cfunc
@cython.inline
@cython.nogil
def transpose_16x16(
    source: cython.pointer[uint8_t],
    lds: cython.Py_ssize_t,
    target: cython.pointer[uint8_t],
    ldd: cython.Py_ssize_t,
) -> cython.void:
    rows = cython.declare(uint8x16_t[16])
    zipped = cython.declare(uint8x16x2_t[8])
    for i in range(16):
        rows[i] = vld1q_u8(source + i * lds)
    # Every round is the same: zip the top half of the registers with the bottom half.
    for _ in range(4):
        for i in range(8):
            zipped[i] = vzipq_u8(rows[i], rows[i + 8])
        for i in range(16):
            rows[i] = zipped[i // 2].val[i % 2]
    for i in range(16):
        vst1q_u8(target + i * ldd, rows[i])


@cython.cfunc
@cython.inline
@cython.nogil
def transpose_2x2(
    source: cython.pointer[uint64_t],
    lds: cython.Py_ssize_t,
    target: cython.pointer[uint64_t],
    ldd: cython.Py_ssize_t,
) -> cython.void:
    a = vld1q_u64(source)  # A0 A1
    b = vld1q_u64(source + lds)  # B0 B1
    vst1q_u64(target, vzip1q_u64(a, b))  # A0 B0
    vst1q_u64(target + ldd, vzip2q_u64(a, b))  # A1 B1


Job = cython.struct(
    source=cython.pointer[uint8_t],
    target=cython.pointer[uint8_t],
    lds=cython.Py_ssize_t,
    ldd=cython.Py_ssize_t,
    rows=cython.Py_ssize_t,
    columns=cython.Py_ssize_t,
    size=cython.Py_ssize_t,
    block=cython.Py_ssize_t,
)


@cython.cfunc
@cython.inline
@cython.nogil
def transpose_square(
    source: cython.pointer[uint8_t],
    lds: cython.Py_ssize_t,
    target: cython.pointer[uint8_t],
    ldd: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
) -> cython.void:
    """A zip only moves bits, so one network serves every type of its size."""
    if size == 1:
        transpose_16x16(source, lds, target, ldd)
    elif size == 2:
        halves = cython.cast(cython.pointer[float16_t], source)
        transpose_8x8(halves, lds, cython.cast(cython.pointer[float16_t], target), ldd)
    elif size == 4:
        singles = cython.cast(cython.pointer[float32_t], source)
        transpose_4x4(singles, lds, cython.cast(cython.pointer[float32_t], target), ldd)
    else:
        doubles = cython.cast(cython.pointer[uint64_t], source)
        transpose_2x2(doubles, lds, cython.cast(cython.pointer[uint64_t], target), ldd)


@cython.cfunc
@cython.inline
@cython.nogil
def transpose_block(
    job: Job, top: cython.Py_ssize_t, left: cython.Py_ssize_t, size: cython.Py_ssize_t
) -> cython.void:
    lanes = 16 // size
    bottom = min(top + job.block, job.rows)
    right = min(left + job.block, job.columns)
    column = left
    while column < right:
        row = top
        while row < bottom:
            source = job.source + (row * job.lds + column) * size
            target = job.target + (column * job.ldd + row) * size
            if row + lanes <= bottom and column + lanes <= right:
                transpose_square(source, job.lds, target, job.ldd, size)
            else:  # An edge, too narrow for a square: one element at a time.
                for j in range(min(lanes, right - column)):
                    for i in range(min(lanes, bottom - row)):
                        element = source + (i * job.lds + j) * size
                        memcpy(target + (j * job.ldd + i) * size, element, size)
            row += lanes
        column += lanes


@cython.cfunc
@cython.nogil
def transpose_blocks(
    shared: cython.p_void,
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    scratch: cython.pointer[uint8_t],
) -> cython.void:
    job = cython.cast(cython.pointer[Job], shared)[0]
    for band in range(first, last):
        left = band * job.block
        for down in range((job.rows + job.block - 1) // job.block):
            top = down * job.block
            # A literal size lets the compiler make a version for each.
            if job.size == 1:
                transpose_block(job, top, left, 1)
            elif job.size == 2:
                transpose_block(job, top, left, 2)
            elif job.size == 4:
                transpose_block(job, top, left, 4)
            else:
                transpose_block(job, top, left, 8)


def transpose(source: object, target: object, block: cython.Py_ssize_t) -> None:
    size = cython.declare(cython.Py_ssize_t, source.itemsize)
    job = Job(
        source=cython.cast(cython.pointer[uint8_t], address_of(source)),
        target=cython.cast(cython.pointer[uint8_t], address_of(target)),
        lds=source.strides[0] // size,
        ldd=target.strides[0] // size,
        rows=len(source),
        columns=len(target),
        size=size,
        block=block,
    )
    bands = (job.columns + block - 1) // block
    parallel_for(transpose_blocks, cython.address(job), bands, 0.4 * job.rows * job.columns, 0)
