"""Multiply without losing bits.

`a` and `b` each hold sixteen `uint8`. Their products need 16 bits, so `out` is sixteen `uint16`:
two registers' worth.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, distinct


def cases(rng):
    yield {name: distinct(rng, np.uint8, 16) for name in "ab"}
    for _ in range(3):
        yield {name: anything(rng, np.uint8, 16) for name in "ab"}


def spec(a, b):
    return a.astype(np.uint16) * b


def stub(a, b, out):
    va, vb = neon.vld1q_u8(a), neon.vld1q_u8(b)
    neon.vst1q_u16(out, ...)  # lanes 0 to 7
    neon.vst1q_u16(out[8:], ...)  # lanes 8 to 15


def solution(a, b, out):
    va, vb = neon.vld1q_u8(a), neon.vld1q_u8(b)
    neon.vst1q_u16(out, neon.vmull_u8(neon.vget_low_u8(va), neon.vget_low_u8(vb)))
    neon.vst1q_u16(out[8:], neon.vmull_high_u8(va, vb))


PAR = 6
HINTS = (
    "An `l` (long) after the operation doubles the lanes' width: `vmull_u8`.",
    "`vmull_u8` takes 64-bit halves, which `vget_low_u8` gives.",
    "`vmull_high_u8` takes whole registers, and multiplies their upper halves.",
)
TAKEAWAY = "Widening turns one register into two, so long instructions come as low and high pairs."
