"""One zip network for every element size.

Think of the registers as a pack of cards. A round cuts the pack in half and riffles the halves
together. After log2(count) rounds, `count` rows are interleaved lane by lane; if `count` is also
the number of lanes, each register holds one column, which is a transpose.
"""

import cython
from cython.cimports.neon import *


@cython.cfunc
@cython.inline
@cython.nogil
def zip_into(
    pair: cython.pointer[uint8x16_t], a: uint8x16_t, b: uint8x16_t, size: cython.Py_ssize_t
) -> cython.void:
    """Zip lanes of `size` bytes. A reinterpretation costs no instruction."""
    if size == 1:
        pair[0] = vzip1q_u8(a, b)
        pair[1] = vzip2q_u8(a, b)
    elif size == 2:
        a16, b16 = vreinterpretq_u16_u8(a), vreinterpretq_u16_u8(b)
        pair[0] = vreinterpretq_u8_u16(vzip1q_u16(a16, b16))
        pair[1] = vreinterpretq_u8_u16(vzip2q_u16(a16, b16))
    elif size == 4:
        a32, b32 = vreinterpretq_u32_u8(a), vreinterpretq_u32_u8(b)
        pair[0] = vreinterpretq_u8_u32(vzip1q_u32(a32, b32))
        pair[1] = vreinterpretq_u8_u32(vzip2q_u32(a32, b32))
    else:
        a64, b64 = vreinterpretq_u64_u8(a), vreinterpretq_u64_u8(b)
        pair[0] = vreinterpretq_u8_u64(vzip1q_u64(a64, b64))
        pair[1] = vreinterpretq_u8_u64(vzip2q_u64(a64, b64))


@cython.cfunc
@cython.inline
@cython.nogil
def zip_network(
    rows: cython.pointer[uint8x16_t], count: cython.Py_ssize_t, size: cython.Py_ssize_t
) -> cython.void:
    """Interleave `count` registers, a power of two, in place."""
    before = cython.declare(uint8x16_t[16])
    for level in range(4):
        if 1 << level < count:
            for i in range(count):
                before[i] = rows[i]
            for i in range(count // 2):
                zip_into(rows + 2 * i, before[i], before[i + count // 2], size)
