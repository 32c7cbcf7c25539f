"""Reverse sixteen bytes.

Mirror a row of sixteen `uint8`. No one instruction reverses a whole register, but there are two
ways to do it in two.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, distinct


def cases(rng):
    yield {"a": distinct(rng, np.uint8, 16)}
    yield {"a": anything(rng, np.uint8, 16)}


def spec(a):
    return a[::-1]


def stub(a, out):
    v = neon.vld1q_u8(a)
    neon.vst1q_u8(out, ...)


def solution(a, out):
    v = neon.vld1q_u8(a)
    indices = neon.vld1q_u8([15 - lane for lane in range(16)])
    neon.vst1q_u8(out, neon.vqtbl1q_u8(v, indices))


PAR = 4
HINTS = (
    "`vqtbl1q_u8(table, indices)` is NumPy's `table[indices]`.",
    "A load also takes a list, so `vld1q_u8([15, 14, ...])` makes the indices.",
)
TAKEAWAY = "`tbl` does any permute of bytes. The other way is `vrev64q_u8`, then `vextq_u8` by 8."
